"""Runs ptxas on small kernels that make it reveal a target's features, limits and family."""

import re
import tempfile
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from ...errors import ArchgenError, Place
from ...model.versions import Version
from ...programs import Run, checked_timeout, run
from ..compiler import Verdict
from .facts import Common, CudaArchitecture, CudaFeature
from .targets import Target
from .toolkit import find_program, version_of

_SOURCE_NAME = "probe.ptx"
_HEADER_LINES = 3
SYNTAX_ERROR = "Parsing error"

_LISTED_TARGET = re.compile(r"'(sm_\d+[af]?)'")
_DIAGNOSIS = re.compile(r"\b(error|fatal)\s+:")
_INTERNAL_FAULT = re.compile(r"internal (compiler )?error|out of memory|allocation failure", re.I)
_IMPOSSIBLE_ISA = "99.9"
_KERNEL = """.visible .entry probe_{name}(.param .u64 pointer)
{directives}
{{
.reg .b64 g, d<4>; .reg .b32 s, bar, r<8>; .reg .f32 f<8>; .reg .b16 h; .reg .b8 q; .reg .pred p;
.shared .align 128 .b8 buffer[256];
ld.param.u64 g, [pointer]; mov.u32 s, buffer; add.u32 bar, s, 128;
{ptx}
ret;
}}
"""
_MESSAGE = re.compile(r"^(.*?)\b(error|fatal|warning)\s*: (.*)$", re.MULTILINE)
_LINE = re.compile(rf"{re.escape(_SOURCE_NAME)}, line (\d+);")
_LACKS = re.compile(r"not supported on \.target|requires \.target")
# Earlier versions answer with the limit that holds without opting in.
REVEALS_SHARED_MEMORY = Version(13, 0)
_OUT_OF_RANGE = re.compile(r"for entry (\w+) is out of range")
_SEARCH_UP_TO = 256  # warps, or blocks
_OVERSIZED_KERNEL = """.visible .entry oversized() {
  .reg .b32 r; .shared .align 4 .b8 buffer[33554432];
  mov.u32 r, %tid.x; st.volatile.shared.u32 [buffer], r; ret;
}
"""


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
            source, cubin = Path(directory, _SOURCE_NAME), Path(directory, "probe.cubin")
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


def measure_features(
    ptxas: Ptxas, target: Target, features: Sequence[CudaFeature]
) -> dict[str, Verdict]:
    """Assembles each feature's probe for the target.

    A feature passes only in a run with no message at all, since an error can hide a warning.
    """
    if not features:
        return {}
    kernels = [_KERNEL.format(**vars(feature)) for feature in features]
    answer = ptxas.assemble(target, "".join(kernels))
    messages = _MESSAGE.findall(answer.output)
    if not messages:
        return {feature.name: Verdict("has") for feature in features}
    if len(features) == 1:
        return {features[0].name: _verdict(messages)}

    starts = list(accumulate((kernel.count("\n") for kernel in kernels), initial=_HEADER_LINES + 1))
    blamed: dict[int, list[tuple[str, str, str]]] = {}
    for message in messages:
        if line := _LINE.search(message[0]):
            blamed.setdefault(bisect_right(starts, int(line[1])) - 1, []).append(message)

    is_parsed = SYNTAX_ERROR not in answer.output
    verdicts: dict[str, Verdict] = {}
    rest = []
    for index, feature in enumerate(features):
        if index not in blamed:
            rest.append(feature)
        elif (verdict := _verdict(blamed[index])).state == "lacks" or is_parsed:
            verdicts[feature.name] = verdict
        else:  # a neighbour's stray brace may be the cause, so it gets a file of its own
            verdicts |= measure_features(ptxas, target, [feature])
    half = len(rest) // 2
    for batch in [rest] if verdicts else [rest[:half], rest[half:]]:
        verdicts |= measure_features(ptxas, target, batch)
    return verdicts


def _verdict(messages: Sequence[tuple[str, str, str]]) -> Verdict:
    texts = [text for _, _, text in messages]
    if lacks := next(filter(_LACKS.search, texts), None):
        return Verdict("lacks", lacks)
    only_warns = all(severity == "warning" for _, severity, _ in messages)
    return Verdict("lacks" if only_warns else "unclear", texts[0])


class Limits(NamedTuple):
    max_threads_per_sm: int
    max_blocks_per_sm: int


class Bound(NamedTuple):
    threads: int
    blocks: int

    @property
    def entry(self) -> str:
        return f"bound_{self.threads}_{self.blocks}"


def ignored_bounds(ptxas: Ptxas, target: Target, bounds: Iterable[Bound]) -> set[Bound]:
    by_entry = {bound.entry: bound for bound in bounds}
    body = "".join(
        f".visible .entry {entry}() .maxntid {threads},1,1 .minnctapersm {blocks} {{ ret; }}\n"
        for entry, (threads, blocks) in by_entry.items()
    )
    answer = ptxas.assemble(target, body)
    if answer.status:
        raise ptxas.fault(f"on {target} it refused an empty kernel: it {answer.describe()}")
    return {by_entry[entry] for entry in _OUT_OF_RANGE.findall(answer.output)}


def measure_limits(ptxas: Ptxas, target: Target, common: Common, guess: CudaArchitecture) -> Limits:
    """Finds an SM's most threads and blocks: the last launch bounds that get no warning."""
    warp = common.warp_size
    warps, blocks = guess.max_threads_per_sm // warp, guess.max_blocks_per_sm
    everything = range(1, _SEARCH_UP_TO + 1)
    around_the_guess = (range(warps, warps + 2), range(blocks, blocks + 2))
    for warp_counts, block_counts in (around_the_guess, (everything, everything)):
        by_warps = [Bound(count * warp, 1) for count in warp_counts]
        by_blocks = [Bound(warp, count) for count in block_counts]
        ignored = ignored_bounds(ptxas, target, by_warps + by_blocks)
        widest, most = _last_accepted(by_warps, ignored), _last_accepted(by_blocks, ignored)
        if widest and most:
            return Limits(widest.threads, most.blocks)
    raise ptxas.fault(f"on {target} its warnings about launch bounds show no limit")


def _last_accepted(rising: list[Bound], ignored: set[Bound]) -> Bound | None:
    first_ignored = next((index for index, bound in enumerate(rising) if bound in ignored), 0)
    return rising[first_ignored - 1] if first_ignored else None


def measure_shared_memory(ptxas: Ptxas, target: Target) -> int | None:
    """The opt-in shared memory per block, where ptxas reveals it."""
    if target.variant != "a" or ptxas.version < REVEALS_SHARED_MEMORY:
        return None
    answer = ptxas.assemble(target, _OVERSIZED_KERNEL)
    limit = re.search(r"too much shared data \(.*, (0x[0-9a-f]+) max\)", answer.output)
    if limit is None:
        raise ptxas.fault(f"on {target} it states no shared memory limit: it {answer.describe()}")
    return int(limit[1], 16)


def measure_family(ptxas: Ptxas, target: Target) -> Target:
    """The first architecture whose `f` PTX builds for this `f` target."""
    earlier = (each for each in ptxas.targets if each.variant == "f" and each.major == target.major)
    for candidate in sorted(each for each in earlier if each < target):
        if ptxas.assemble(target, ".visible .entry empty() { ret; }\n", candidate).status == 0:
            return candidate.plain
    return target.plain
