"""Reports what nvcc or ptxas refuses on some target. It needs `--compile`.

Only the compiler can follow templates and overloads to the code that a target gets:

    __global__ void attention() { from_sm90<HopperBody>{}(); }  // wgmma, on sm_100a too

Guard the code for the targets that have what it uses, or do not build the file for the others.
"""

import re
from collections.abc import Iterator, Sequence

from ..analysis.compiled import Compiled, Line
from ..analysis.unit import Hit, Rule, Unit
from ..compiler.verdict import Error
from ..preprocessor.targets import Mask, union

_FIX = "guard it, or do not build this file for those targets"
_FIX_ON_THE_HOST = "make it compile for the host too, where __CUDA_ARCH__ is not defined"


def check(unit: Unit, compiled: Compiled) -> Iterator[Hit]:
    passing = compiled.passing
    failing = union(compiled.verdicts) & ~passing
    if passing and not unit.are_targets_known:
        too_old = failing & ~unit.targets.successors(passing)
        failing &= ~too_old
        if too_old:
            names = ", ".join(unit.targets.names(too_old))
            compiled.note(f"it does not compile for {names}; say what it is built for")
    failing &= unit.wanted if unit.one_chip else failing  # that is one finding already

    # What unsupported-instruction found in a function stands for the errors there.
    reported: dict[object, Mask] = {}
    for each in filter(unit.is_a_fault, unit.shortfalls):
        key = _key(Line(each.file, each.locations[-1].offset, each.function))
        reported[key] = reported.get(key, 0) | each.passes
    passes = [(passing | failing, compiled.host_errors, "nvcc's host pass", _FIX_ON_THE_HOST)]
    passes += [(x & failing, each.errors, "nvcc", _FIX) for x, each in compiled.verdicts.items()]
    for targets, errors, who, fix in passes:
        by_function: dict[object, dict[Line, Error]] = {}
        for line, innermost, error in _located(unit, compiled, errors):
            if all(targets & ~reported.get(_key(each), 0) for each in (line, innermost)):
                by_function.setdefault(_key(line), {}).setdefault(line, error)
        for key, own in by_function.items():
            reported[key] = reported.get(key, 0) | targets
            line, error = next(iter(own.items()))
            problem = f"{who} stops here: {error.message}"
            if len(own) > 1:
                problem += f" ({len(own)} lines in this function)"
            hit = Hit(line.file.source, line.start, targets, problem, fix, copies=len(own))
            yield hit._replace(made_from=frozenset(re.findall(r'#error|\w+(?=")', error.message)))


def _located(
    unit: Unit, compiled: Compiled, errors: Sequence[Error]
) -> Iterator[tuple[Line, Line, Error]]:
    """Yields each error with its innermost line that is not a library's, and with the innermost."""
    beside = unit.root.source.folder
    for index, error in enumerate(errors):
        lines = list(filter(None, map(compiled.line, error.frames)))
        if lines or not index:  # gcc names the including file for a header's first error only
            own = [x for x in lines if x.file in unit.audited or x.file.source.folder == beside]
            own.append(Line(unit.root, 0, None))
            yield own[0], (lines or own)[0], error


def _key(line: Line) -> object:
    return line.function or (line.file, line.file.source.line(line.start))


RULE = Rule(
    "compile-error",
    "Code that the compiler refuses on some target",
    check_compiled=check,
    names_variants=True,
)
