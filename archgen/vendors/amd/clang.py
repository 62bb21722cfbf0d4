"""One clang: which AMD targets it has, and what it makes of a piece of HIP."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import ArchgenError, Place
from ...model.gpu import MAX_SIZE
from ...programs import Run, checked_timeout, run
from ..compiler import Verdict

# No ROCm is needed. Only assembly is proof: some builtins pass the front end of a target that
# lacks them.
_TO_ASSEMBLY = ("-xhip", "-nogpulib", "-nogpuinc", "--cuda-device-only", "-S", "-O1", "-w")
_REPORTING = ("-ferror-limit=0", "-fno-crash-diagnostics", "-fno-color-diagnostics")
_ANY = """struct Any {
  void* at;
  template <class T> __attribute__((device)) operator T() const { return *(T*)at; }
  template <class T> __attribute__((device)) void operator=(T value) { *(T*)at = value; }
};
__attribute__((global, amdgpu_flat_work_group_size(1, 256))) void probe(void* at) { Any x{at};
"""
_FIRST_LINE = _ANY.count("\n") + 1
_KEEP = 'asm volatile("" ::: "memory");'  # or the next statement's store would erase this one
_INLINE_ASSEMBLY = re.compile(r"\b_*asm")
_ERROR_AT_LINE = re.compile(r"probe\.hip:(\d+):\d+: error: (.*)")
_ERROR = re.compile(r"error: (.*)")
_LACKS = re.compile(r"needs target feature|Cannot select|not supported on this GPU")
# Any other error may come from a mistake in an earlier line.
_IS_ITS_OWN = re.compile(f"{_LACKS.pattern}|undeclared identifier")
_REGISTER_USE = (r"; NumVGPRsForWavesPerEU: (\d+)", r"\.sgpr_count: +(\d+)", r"; Occupancy: (\d+)")


class RegisterUse(NamedTuple):
    vgprs: int
    sgprs: int
    waves: int  # on one SIMD


@dataclass(frozen=True)
class Clang:
    path: str
    version: str
    targets: frozenset[str]
    timeout: float

    def compile(self, target: str, statements: list[str]) -> Run:
        """Compiles the statements in one kernel. The output is the assembly, or the errors."""
        lines = "".join(f"{{ {' '.join(each.split())} }} {_KEEP}\n" for each in statements)
        has_assembly = any(_INLINE_ASSEMBLY.search(each) for each in statements)
        as_object = ["-Xclang", "-emit-obj"] if has_assembly else []  # -S copies it unread
        return self._build(target, f"{_ANY}{lines}}}\n", *as_object)

    def _build(self, target: str, text: str, *more_options: str) -> Run:
        with tempfile.TemporaryDirectory(prefix="archgen-") as directory:
            source, code = Path(directory, "probe.hip"), Path(directory, "probe.s")
            source.write_text(text, "utf-8")
            options = [*_TO_ASSEMBLY, *_REPORTING, f"--offload-arch={target}", *more_options]
            answer = run([self.path, *options, "-o", str(code), str(source)], self.timeout)
            if answer.status == 0 and code.exists():
                return Run(0, code.read_text(errors="replace"))
        if answer.status == 0 or not _ERROR.search(answer.output):
            raise self.fault(f"on {target} it made no code and gave no reason", answer)
        return answer

    def fault(self, problem: str, answer: Run) -> ArchgenError:
        message = f"{problem}: it {answer.describe()}; check this installation"
        return ArchgenError(message, Place(self.path))

    def limits(self, target: str, target_features: list[str]) -> dict[str, Any]:
        """The measured facts, by name. `target_features` are those to try."""

        def stated(pattern: str, answer: Run) -> int:
            if not (found := re.search(pattern, answer.output)):
                raise self.fault(f"it states no limits for {target}", answer)
            return int(found[1])

        empty = self.compile(target, [])
        array = f"__attribute__((shared)) volatile char all[{MAX_SIZE + 1}]; all[(int)x] = 1;"
        return {
            "warp_size": stated(r"\.wavefront_size: +(\d+)", empty),
            "max_shared_memory_per_block": stated(
                r"exceeds limit \((\d+)\)", self.compile(target, [array])
            ),
            "max_waves_per_simd": stated(r"; Occupancy: (\d+)", empty),
            "target_features": tuple(
                each for each in target_features if not self.compile(f"{target}:{each}+", []).status
            ),
        }

    def register_use(self, target: str, kernels: Sequence[tuple[str, str]]) -> list[RegisterUse]:
        """Compiles a kernel of one wave for each pair of an attribute and a register to occupy."""
        text = "".join(
            f"__attribute__((global, amdgpu_flat_work_group_size(1, 1), {attribute})) "
            f'void probe{at}() {{ asm volatile("" ::: "{register}"); }}\n'
            for at, (attribute, register) in enumerate(kernels)
        )
        answer = self._build(target, text)
        columns = [re.findall(pattern, answer.output) for pattern in _REGISTER_USE]
        if any(len(column) != len(kernels) for column in columns):
            raise self.fault(f"it states no occupancy for {target}", answer)
        return [RegisterUse(*map(int, row)) for row in zip(*columns, strict=True)]

    def verdicts(self, target: str, statements: list[str]) -> Mapping[str, Verdict]:
        """Says of each statement whether it compiles.

        All go into one kernel. The back end names no line, so what it refuses is found by halving.
        """
        if not statements:
            return {}
        answer = self.compile(target, statements)
        if not answer.status:
            return dict.fromkeys(statements, Verdict("has"))
        by_line = {int(n): text for n, text in reversed(_ERROR_AT_LINE.findall(answer.output))}
        refused = {
            each: _refusal(by_line[line])
            for line, each in enumerate(statements, _FIRST_LINE)
            if line in by_line and (len(statements) == 1 or _IS_ITS_OWN.search(by_line[line]))
        }
        if refused:
            return {**refused, **self.verdicts(target, [x for x in statements if x not in refused])}
        if len(statements) == 1:
            return {statements[0]: _refusal(_ERROR.findall(answer.output)[0])}
        half = len(statements) // 2
        return {
            **self.verdicts(target, statements[:half]),
            **self.verdicts(target, statements[half:]),
        }


def _refusal(message: str) -> Verdict:
    return Verdict("lacks" if _LACKS.search(message) else "unclear", message)


def open_clang(path: str, timeout: float | None = None) -> Clang:
    timeout = checked_timeout(timeout)
    answer = run([path, "--target=amdgcn", "--print-supported-cpus"], timeout)
    version = re.search(r"clang version (\d+)", answer.output)
    targets = frozenset(re.findall(r"(?m)^\s*(gfx[\w-]+)", answer.output))
    if answer.status or not version or not targets:
        problem = f"it lists no AMD targets: it {answer.describe()}; name a clang that has them"
        raise ArchgenError(problem, Place(path))
    return Clang(path, version[1], targets, timeout)
