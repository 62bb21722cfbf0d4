"""One ptxas: what it says of itself, and what it says of a piece of PTX."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from ...errors import ArchgenError, Place
from ...model.versions import Version
from ...programs import Run, checked_timeout, run
from .targets import Target
from .toolkit import find_program, version_of

SOURCE_NAME = "probe.ptx"
HEADER_LINES = 3

_LISTED_TARGET = re.compile(r"'(sm_\d+[af]?)'")
_DIAGNOSIS = re.compile(r"\b(error|fatal)\s+:")
_INTERNAL_FAULT = re.compile(r"internal (compiler )?error|out of memory|allocation failure", re.I)
_IMPOSSIBLE_ISA = "99.9"


@dataclass(frozen=True)
class Ptxas:
    path: str
    version: Version
    targets: frozenset[Target]
    isa: str
    timeout: float

    def attempt(
        self, target: Target, body: str, written_for: Target | None = None
    ) -> tuple[Run, bool]:
        """Runs ptxas on the PTX. Returns the run, and whether it made a cubin."""
        header = f".version {self.isa}\n.target {written_for or target}\n.address_size 64\n"
        with tempfile.TemporaryDirectory(prefix="archgen-") as directory:
            source, cubin = Path(directory, SOURCE_NAME), Path(directory, "probe.cubin")
            source.write_text(header + body, "utf-8")
            answer = run(
                [self.path, f"-arch={target}", str(source), "-o", str(cubin)], self.timeout
            )
            return answer, answer.status == 0 and cubin.exists()

    def assemble(self, target: Target, body: str, written_for: Target | None = None) -> Run:
        """Runs ptxas on the PTX. Raises unless it either makes a cubin or gives a reason."""
        answer, succeeded = self.attempt(target, body, written_for)
        refused = answer.status > 0 and _DIAGNOSIS.search(answer.output)
        if not (succeeded or refused) or _INTERNAL_FAULT.search(answer.output):
            raise self.fault(
                f"on {target} it made no cubin and gave no reason: it {answer.describe()}"
            )
        return answer

    def fault(self, problem: str) -> ArchgenError:
        return ArchgenError(f"{problem}; check this installation", Place(self.path))


def open_ptxas(path: str | None, timeout: float | None = None) -> Ptxas:
    timeout = checked_timeout(timeout)
    path = find_program("ptxas", "--ptxas PATH") if path is None else path
    version = version_of(path, timeout)
    usage = run([path, "--help"], timeout)
    targets = frozenset(map(Target.parse, _LISTED_TARGET.findall(usage.output)))
    unversioned = Ptxas(path, version, targets, _IMPOSSIBLE_ISA, timeout)
    if usage.status or not targets:
        raise unversioned.fault(f"--help lists no targets: it {usage.describe()}")
    # ptxas 12.0 crashes once it has answered, so only the answer is looked at.
    refusal, _ = unversioned.attempt(min(targets), "")
    isa = re.search(r"current version is '(\d+\.\d+)'", refusal.output)
    if isa is None:
        raise unversioned.fault(f"it states no PTX version: it {refusal.describe()}")
    return Ptxas(path, version, targets, isa[1], timeout)
