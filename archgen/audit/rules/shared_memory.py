"""Finds a kernel that asks for more shared memory than a block can have on some target.

A later GPU may have less than an earlier one, and the launch then fails:

    if (device.major >= 9)  // 12.0 allows a block 99 KiB
      cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 160 * 1024);

Compare the size with the device's `sharedMemPerBlockOptin`, or let a tuning choose what fits.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...vendors.nvidia.facts import CudaTargetInfo
from ..analysis.compiled import Compiled
from ..analysis.constants import size_of
from ..analysis.file import File
from ..analysis.launches import launches
from ..analysis.outline import Function
from ..analysis.unit import Hit, Rule, Unit
from ..preprocessor.source import argument_spans, words
from ..preprocessor.targets import Mask

_DECLARATION = r"__shared__([^;]{1,500});"
_ATTRIBUTES = re.compile(r"\b(?:static|__align__\s*\(\w+\)|alignas\s*\(\w+\))")
_ARRAY = re.compile(r"([\w\s:]+)\s\w+\s*((?:\[[^\]]+\]\s*)+)")
_OPT_IN = "cudaFuncAttributeMaxDynamicSharedMemorySize"


class _Array(NamedTuple):
    offset: int
    size: str  # an expression, in bytes


def check(unit: Unit) -> Iterator[Hit]:
    for file in unit.audited:
        for arrays in file.listed(_static_arrays):
            yield from _judge_static(unit, file, arrays)
        for offset, size in file.listed(_requests):
            yield from _judge_request(unit, file, offset, size)


def _static_arrays(file: File) -> Iterator[list[_Array]]:
    found: dict[Function, list[_Array]] = {}
    for each in words(_DECLARATION, file.source.code):
        array = _ARRAY.fullmatch(_ATTRIBUTES.sub("", each[1]))
        element = size_of(array[1]) if array else None
        function = file.outline.function_at(each.start()) if element else None
        if array and function and function.space == "kernel":
            size = f"{element}" + array[2].replace("[", " * (").replace("]", ")")
            found.setdefault(function, []).append(_Array(each.start(), size))
    yield from found.values()


def _judge_static(unit: Unit, file: File, arrays: list[_Array]) -> Iterator[Hit]:
    targets = unit.targets
    sizes: dict[int, dict[int, int]] = {}  # by target, then by array
    for offset, size in arrays:
        passes = file.certainty.passes_at(offset) & unit.wanted
        for value, mask in unit.constants.values(file, size, offset, passes).items():
            for index in targets.indices(mask) if value else ():
                sizes.setdefault(index, {})[offset] = value or 0
    totals = {index: sum(each.values()) for index, each in sizes.items()}
    # One size that only an `a` target allows says what the file is built for.
    if not unit.are_targets_known and len(set(totals.values())) == 1:
        return
    for index, total in totals.items():
        if total > (limit := _static_limit(unit, targets.infos[index])):
            largest = max(sizes[index], key=sizes[index].__getitem__)
            yield _overflow(file, largest, 1 << index, total, limit)


def check_compiled(unit: Unit, compiled: Compiled) -> Iterator[Hit]:
    known = {hit.offset for hit in check(unit)}
    for target, verdict in compiled.verdicts.items():
        for frame, size, limit in verdict.overflows:
            if spot := compiled.spot(frame):
                file, start, kernel = spot
                declared = words(_DECLARATION, file.outline.code, *kernel.span) if kernel else ()
                offsets = [
                    each.start() for each in declared if file.view.at(each.start()).maybe & target
                ]
                offset = min(known.intersection(offsets) or offsets, default=start)
                yield _overflow(file, offset, target, size, limit)
            else:
                compiled.note(f"{frame.file}:{frame.line} declares too much shared memory")


def _overflow(file: File, offset: int, targets: Mask, size: int, limit: int) -> Hit:
    problem = f"this kernel declares {size:,} bytes of shared memory; {limit:,} are allowed"
    mend = "make it smaller there, or make it extern and opt in"
    return Hit(file.source, offset, targets, problem, mend)


def _static_limit(unit: Unit, info: CudaTargetInfo) -> int:
    common = unit.targets.database.common
    if common.allows_large_static_shared(info.target):
        return info.architecture.max_shared_memory_per_block
    return common.default_shared_memory_per_block


def _requests(file: File) -> Iterator[tuple[int, str]]:
    code = file.source.code
    opting_in = set()
    for found in words(r"cudaFuncSetAttribute\s*\(", code):
        arguments = [code[a:b].strip() for a, b in argument_spans(code, found.end())]
        if arguments[-2:-1] == [_OPT_IN]:
            opting_in.add(file.outline.function_at(found.start()))
            # Code that tests the answer has a way out.
            if not re.search(r"\bif\b", file.outline.statement_before(found.start())[0]):
                yield found.start(), arguments[-1]
    for launch in file.listed(launches):
        if launch.shared_memory and file.outline.function_at(launch.offset) not in opting_in:
            yield launch.offset, launch.shared_memory


def _judge_request(unit: Unit, file: File, offset: int, size: str) -> Iterator[Hit]:
    (asked,) = unit.constants.values(file, size, offset, unit.targets.host)
    if asked is None:
        return
    too_small = unit.targets.where(lambda x: x.architecture.max_shared_memory_per_block < asked)
    if too_small and (exposed := too_small & unit.let_through(unit.host_checks.at(file, offset))):
        infos = (unit.targets.infos[index] for index in unit.targets.indices(exposed))
        most = max(each.architecture.max_shared_memory_per_block for each in infos)
        yield Hit(
            file.source,
            offset,
            exposed,
            f"this asks for {asked:,} bytes of shared memory, where a block gets at most {most:,}",
            'compare it with sharedMemPerBlockOptin, or let a table under "tunings" choose a size',
        )


RULE = Rule(
    "shared-memory",
    "More shared memory than a target has",
    check_unit=check,
    check_compiled=check_compiled,
)
