"""Reports what nvcc or ptxas refuses on some target. It needs `--compile`.

Only the compiler can follow templates and overloads to the code that a target gets:

    __global__ void attention() { from_sm90<HopperBody>{}(); }  // wgmma, on sm_100a too

Guard the code for the targets that have what it uses, or do not build the file for the others.
"""

from collections.abc import Iterator, Sequence

from ..analysis.compiled import Compiled, Spot
from ..analysis.unit import Hit, Rule, Unit
from ..compiler.verdict import Error
from ..preprocessor.targets import Mask

_MEND = "guard it, or do not build this file for those targets"
_MEND_ON_THE_HOST = "make it compile for the host too, where __CUDA_ARCH__ is not defined"


def check(unit: Unit, compiled: Compiled) -> Iterator[Hit]:
    failing = sum(target for target, verdict in compiled.verdicts.items() if verdict.errors)
    passing = sum(compiled.verdicts) & ~failing
    if passing and not unit.are_targets_known:
        too_old = failing & ~unit.targets.successors(passing)
        failing &= ~too_old
        if too_old:
            names = ", ".join(unit.targets.names(too_old))
            compiled.note(f"it does not compile for {names}; say what it is built for")

    # What unsupported-instruction found in a function stands for the errors there.
    reported = _known_shortfalls(unit)
    passes = [(passing | failing, compiled.host_errors, "nvcc's host pass", _MEND_ON_THE_HOST)]
    passes += [(x & failing, each.errors, "nvcc", _MEND) for x, each in compiled.verdicts.items()]
    for targets, errors, who, mend in passes:
        by_function: dict[object, dict[Spot, Error]] = {}
        for spot, innermost, error in _spotted(unit, compiled, errors):
            if all(targets & ~reported.get(_key(each), 0) for each in (spot, innermost)):
                by_function.setdefault(_key(spot), {}).setdefault(spot, error)
        for key, own in by_function.items():
            reported[key] = reported.get(key, 0) | targets
            spot, error = next(iter(own.items()))
            problem = f"{who} stops here: {error.message}"
            if len(own) > 1:
                problem += f" ({len(own)} lines in this function)"
            yield Hit(spot.file.source, spot.start, targets, problem, mend, copies=len(own))


def _spotted(
    unit: Unit, compiled: Compiled, errors: Sequence[Error]
) -> Iterator[tuple[Spot, Spot, Error]]:
    """Yields each error with the line to report it at, and with its innermost line."""
    for position, error in enumerate(errors):
        spots = list(filter(None, map(compiled.spot, error.frames)))
        if spots or not position:  # gcc names the including file for a header's first error only
            own = _own_spot(unit, spots)
            yield own, next(iter(spots), own), error


def _key(spot: Spot) -> object:
    return spot.function or (spot.file, spot.file.source.line(spot.start))


def _known_shortfalls(unit: Unit) -> dict[object, Mask]:
    known: dict[object, Mask] = {}
    for each in unit.faulty_shortfalls:
        outline = each.file.outline
        for use, passes in each.lacking.items():
            function = outline.function_at(use.offset) or outline.function_headed_by(use.offset)
            key = _key(Spot(each.file, use.offset, function))
            known[key] = known.get(key, 0) | passes
    return known


def _own_spot(unit: Unit, spots: list[Spot]) -> Spot:
    """The innermost line that is not a library's."""
    beside = unit.root.folder
    own = (x for x in spots if x.file in unit.audited or x.file.source.folder == beside)
    root = next(file for file in unit.audited if file.source is unit.root)
    return next(own, Spot(root, 0, None))


RULE = Rule(
    "compile-error",
    "Code that the compiler refuses on some target",
    check_compiled=check,
    names_variants=True,
)
