"""Finds a kernel that is empty, or must trap, on a target that the host lets through.

An empty kernel launches without an error, and its output is never written:

    #if __CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1200  // the whole body
    ...
    if (device.major >= 9) twice<<<1, 32>>>(x);       // an RTX 5090 gets here

Widen the guard, or let the host check for the same targets.
"""

from collections.abc import Iterator
from typing import NamedTuple

from ..analysis.compiled import Compiled
from ..analysis.file import File, Function
from ..analysis.flow import varies
from ..analysis.splits import splits_by_function
from ..analysis.syntax import child, is_if_constexpr, parts
from ..analysis.unit import Hit, Rule, Unit
from ..preprocessor.targets import Mask, union
from ..preprocessor.view import Reach

_FIX = "widen its guard, or let the host launch it only where it has a body"


class _Gap(NamedTuple):
    function: Function
    offset: int  # of the #if that leaves those passes out
    idle: Mask
    working: Mask
    traps: bool


def _forks(file: File) -> Iterator[tuple[Function, dict[int, list[Reach]]]]:
    """The offsets at which a function may send passes different ways, with who takes each."""
    found: dict[Function, dict[int, list[Reach]]] = {}
    for function, splits in file.listed(splits_by_function):
        found[function] = {x.start: [each.reach for each in x.branches] for x in splits}
    for mark in file.code.find("__global__") if file.has_kernel else ():
        kernel = file.function_at(mark)
        for node in parts(kernel.body) if kernel else ():
            test = child(node, "condition") if node.type == "if_statement" else None
            if kernel and test and (is_if_constexpr(node) or varies(file, test)):
                found.setdefault(kernel, {})[file.code.offset(node.start_byte)] = []
    yield from found.items()


def _gaps(file: File, unit: Unit) -> Iterator[_Gap]:
    for function, forks in file.listed(_forks):
        body = unit.bodies.of(function)
        working = body.working & ~body.trapping if function.space != "host" else 0
        empty = function.reach.sure & unit.targets.everything & ~body.working & ~body.trapping
        empty &= ~union(body.constants.values())
        for idle, traps in ((body.trapping, True), (empty, False)) if working else ():
            for offset, ways in forks.items():
                left_out = union(x.sure for x in ways if not x.maybe & working) if ways else idle
                if idle & left_out:
                    yield _Gap(function, offset, idle & left_out, working, traps)
                    idle &= ~left_out


def check(unit: Unit) -> Iterator[Hit]:
    reported: dict[Function | None, Mask] = {}
    for file in unit.with_helpers():
        for function, offset, idle, working, traps in file.remembered(_gaps, unit):
            for kernel, passes in unit.kernels_above(function, idle).items():
                if not traps:  # an empty helper, such as a prefetch, may be just what was meant
                    passes &= ~unit.bodies.of(kernel).working
                if _is_misguarded(unit, function) or not (
                    passes := passes & ~reported.get(kernel, 0)
                ):
                    continue
                problem = f"{kernel.name} {'traps' if traps else 'is empty'}"
                problem += f" in {function.name}" if kernel is not function else ""
                problem += (
                    f" ({x} is guessed to)"
                    if (x := unit.bodies.of(function).guess) and traps
                    else ""
                )
                hit = Hit(file.source, offset, passes, problem, _FIX, is_refused=traps)
                if kernel is not function and len(unit.names.functions(function.name)) > 1:
                    hit = hit._replace(doubt=f"another {function.name} may be the one it calls")
                reported[kernel] = reported.get(kernel, 0) | passes
                yield from _judge(unit, hit._replace(function=kernel), kernel, working, traps)


def _is_misguarded(unit: Unit, function: Function) -> bool:
    """A guard that admits the wrong targets is one fault, which unsupported-instruction reports."""
    return any(
        x.function is function and not x.is_bare and unit.is_a_fault(x) for x in unit.shortfalls
    )


def _judge(unit: Unit, hit: Hit, kernel: Function, working: Mask, traps: bool) -> Iterator[Hit]:
    problem = f"{hit.problem} on these targets, and no host check stops its launch"
    hit = hit._replace(problem=problem)
    admitted = unit.host_checks.into(kernel)
    later = unit.targets.successors(working, in_family=not unit.are_targets_known)
    older = unit.targets.older_than(working)
    if admitted is None and working:
        # A launch in another file is likely to keep old GPUs away, but not those that came later.
        hit = hit._replace(targets=hit.targets & later, uncalled=kernel.identity)
    excuses = {
        "on older GPUs this is probably intended": older if traps or _complains(kernel) else 0
    }
    is_chosen_elsewhere = not admitted or (admitted.is_partial and not admitted.checked)
    if is_chosen_elsewhere and len(unit.targets.architectures(working)) == 1:
        others = ~unit.targets.successors(working, in_family=True)
        excuses["it is for one chip, so other code probably checks the GPU"] = others
    for each in unit.let_through(hit, admitted, later if working else unit.wanted, older):
        yield each._replace(targets=each.targets & ~union(excuses.values()))
        yield from (each._replace(targets=each.targets & x, doubt=y) for y, x in excuses.items())


def _complains(kernel: Function) -> bool:
    return any(kernel.file.code.find("printf", *kernel.body.byte_range))


def refuted(hit: Hit, compiled: Compiled) -> Mask:
    return compiled.built(hit.function, "works", *(() if hit.is_refused else ["may trap"]))


def check_compiled(unit: Unit, compiled: Compiled) -> Iterator[Hit]:
    told = list(check(unit))
    for (file, start, kernel), activities in compiled.kernels.items():
        working = activities.get("works", 0) | activities.get("may trap", 0)
        if kernel is None or _is_misguarded(unit, kernel):
            continue
        # One that works nowhere may be for a warm-up, or a greeting.
        has_guard = len(list(file.code.pieces_in(*kernel.body.byte_range))) > 1
        is_working = "only prints" not in activities and unit.bodies.of(kernel).working
        for activity, targets in activities.items() if working or has_guard or is_working else ():
            idle = targets & ~working & ~union(x.targets for x in told if x.function is kernel)
            source, offset = (file.source, start) if file in unit.audited else (unit.root.source, 0)
            hit = Hit(source, offset, idle, f"{kernel.name} {activity}", _FIX)
            # A check is not followed through a library's classes.
            is_checked = file not in unit.audited and "major" in unit.root.source.names
            judged = _judge(unit, hit, kernel, working, activity == "only traps")
            for each in (x for x in judged if not x.doubt and not is_checked):
                idle &= ~each.targets
                yield each
            if idle:
                names = ", ".join(unit.targets.names(idle))
                compiled.note(f"{hit.problem} on {names}; the host must not launch it there")


RULE = Rule(
    "empty-kernel",
    "A kernel that is empty or traps on a GPU that may launch it",
    check_unit=check,
    check_compiled=check_compiled,
    refuted=refuted,
    names_variants=True,
)
