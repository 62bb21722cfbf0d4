"""Finds a kernel that asks for more shared memory than a block can have on some target.

A later GPU may have less than an earlier one, and the launch then fails:

    if (device.major >= 9)  // 12.0 allows a block 99 KiB
      cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 160 * 1024);

Compare the size with the device's `sharedMemPerBlockOptin`, or let a tuning choose what fits.
"""

from collections.abc import Iterator

from tree_sitter import Node

from ...model.gpu import TargetInfo
from ..analysis.compiled import Compiled
from ..analysis.file import File, Function
from ..analysis.launches import launches, opt_ins
from ..analysis.unit import Hit, Rule, Unit, asking_alike
from ..preprocessor.targets import Mask, union

_FIX = 'compare it with sharedMemPerBlockOptin, or let a table under "tunings" choose a size'


def check(unit: Unit) -> Iterator[Hit]:
    for file in unit.audited:
        for kernel, arrays in file.listed(_static_arrays):
            yield from _judge_static(unit, kernel, arrays)
        for position, size in file.listed(_requests):
            yield from _judge_request(unit, file, position, size)


def _static_arrays(file: File) -> Iterator[tuple[Function, list[Node]]]:
    """The `__shared__` of each declaration, by kernel."""
    found: dict[Function, list[Node]] = {}
    has_both = {"__shared__", "__global__"} <= file.names
    for each in file.mentions("__shared__") if has_both else ():
        if (function := file.function_at(each.start_byte)) and function.space == "kernel":
            found.setdefault(function, []).append(each)
    yield from found.items()


def _judge_static(unit: Unit, kernel: Function, arrays: list[Node]) -> Iterator[Hit]:
    file, targets = kernel.file, unit.targets
    sizes: dict[int, dict[int, int]] = {}  # by target, then by array
    for each in arrays:
        for size, passes in unit.values.bytes_declared(file, each, unit.wanted).items():
            passes &= unit.flow.compiles(file, each.start_byte).sure if size else 0
            for index in targets.indices(passes):
                sizes.setdefault(index, {})[each.start_byte] = size or 0
    # Of arrays in the branches of an `if constexpr`, only one may be there.
    optional = {
        at
        for at in {at for each in sizes.values() for at in each}
        if any(x.kind == "constexpr" for x in unit.flow.conditions(file, at))
    }
    totals = {
        index: sum(size for at, size in each.items() if at not in optional)
        + max((size for at, size in each.items() if at in optional), default=0)
        for index, each in sizes.items()
    }
    # One size that only an `a` target allows says what the file is built for.
    if not unit.are_targets_known and len(set(totals.values())) == 1:
        return
    for index, total in totals.items():
        if total > (limit := _static_limit(unit, targets.infos[index])):
            largest = max(sizes[index], key=sizes[index].__getitem__)
            yield _overflow(unit, file, largest, 1 << index, total, limit)


def refuted(hit: Hit, compiled: Compiled) -> Mask:
    return compiled.built(hit.function)  # `check_compiled` reports what is left


def check_compiled(unit: Unit, compiled: Compiled) -> Iterator[Hit]:
    known = {hit.offset for hit in check(unit)}
    for target, verdict in compiled.verdicts.items():
        for frame, size, limit in verdict.overflows:
            if line := compiled.line(frame):
                file, start, kernel = line
                declared = file.code.find("__shared__", *kernel.body.byte_range) if kernel else ()
                seen = [each for each in declared if file.code.reach(each).maybe & target]
                told = [each for each in seen if file.code.offset(each) in known]
                position = min(told or seen, default=file.code.position(start))
                yield _overflow(unit, file, position, target, size, limit)
            else:
                compiled.note(f"{frame.file}:{frame.line} declares too much shared memory")


def _overflow(unit: Unit, file: File, position: int, targets: Mask, size: int, limit: int) -> Hit:
    problem = f"this kernel declares {size:,} bytes of shared memory; {limit:,} are allowed"
    way_out = "" if unit.targets.is_hip else ", or make it extern and opt in"
    return unit.hit(file, position, targets, problem, f"make it smaller there{way_out}")


def _static_limit(unit: Unit, info: TargetInfo) -> int:
    common = unit.targets.database.common
    if unit.targets.is_hip or common.allows_large_static_shared(info.target):
        return info.architecture.max_shared_memory_per_block
    return common.default_shared_memory_per_block


def _requests(file: File) -> Iterator[tuple[int, Node]]:
    found = list(opt_ins(file))
    # Code that tests the answer has a way out.
    yield from ((position, size) for position, size, is_tested in found if not is_tested)
    opting_in = {file.function_at(position) for position, _, _ in found}
    for launch in file.listed(launches):
        if launch.shared_memory and file.function_at(launch.position) not in opting_in:
            yield launch.position, launch.shared_memory[0]


def _judge_request(unit: Unit, file: File, position: int, size: Node) -> Iterator[Hit]:
    (asked,) = unit.values.of(file, file.span_of(size), unit.targets.host)
    limits = [each.architecture.max_shared_memory_per_block for each in unit.targets.infos]
    if too_small := unit.wanted & union(1 << n for n, x in enumerate(limits) if x < (asked or 0)):
        hit = unit.hit(file, position, too_small, "", _FIX)
        names = unit.names.spelled_behind(file, file.span_of(size))
        hit = hit._replace(cause=asking_alike(hit, f"{asked:,} bytes", names))
        fitting = unit.wanted & ~too_small
        older = unit.targets.older_than(fitting) if fitting else 0
        for each in unit.let_through(hit, unit.host_checks.at(file, position), older=older):
            most = max((limits[index] for index in unit.targets.indices(each.targets)), default=0)
            problem = f"this asks for {asked:,} bytes of shared memory"
            yield each._replace(problem=f"{problem}, where a block gets at most {most:,}")


RULE = Rule(
    "shared-memory",
    "More shared memory than a target has",
    check_unit=check,
    check_compiled=check_compiled,
    refuted=refuted,
)
