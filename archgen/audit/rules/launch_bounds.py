"""Finds constant launch bounds that an SM of some target cannot hold.

ptxas warns and ignores the bound, so the kernel may take more registers than was planned:

    __launch_bounds__(1024, 2)  // an sm_86 holds 1,536 threads

Use `ARCHGEN_LAUNCH_BOUNDS(1024, 2)`, which lowers the bound where it must.
"""

from collections.abc import Iterator

from ...model.occupancy import round_up
from ..analysis.compiled import Compiled
from ..analysis.file import MAX_EXPRESSION, File
from ..analysis.unit import Hit, Rule, Unit
from ..preprocessor.source import argument_spans, words


def check(file: File, unit: Unit) -> Iterator[Hit]:
    if "__launch_bounds__" not in file.source.names:
        return
    for found in words(r"__launch_bounds__\s*\(", file.source.code):
        spans = argument_spans(file.source.code, found.end(), MAX_EXPRESSION)
        sure = file.view.at(found.start()).sure & unit.wanted
        if not spans or not sure:
            continue
        ignored = 0
        described: dict[str, None] = {}
        for threads, mask in file.values(*spans[0], sure).items():
            by_blocks = file.values(*spans[1], mask) if len(spans) > 1 else {1: mask}
            for blocks, part in by_blocks.items():
                if threads and blocks and (over := part & _too_small(unit, threads, blocks)):
                    ignored |= over
                    described[f"{blocks} x {threads} threads"] = None
        if ignored:
            problem = f"ptxas ignores this bound: an SM cannot hold {' or '.join(described)}"
            chip = unit.only_chip(ignored)
            cause = f"ask {chip} for {' or '.join(described)}" if chip else ""
            yield Hit(file.source, found.start(), ignored, problem, _mend(unit), cause=cause)


def check_compiled(unit: Unit, compiled: Compiled) -> Iterator[Hit]:
    for target, verdict in compiled.verdicts.items():
        for file, start, kernel in filter(None, map(compiled.spot, verdict.ignored_bounds)):
            bound = (
                file.source.code.find("__launch_bounds__", kernel.start, kernel.body)
                if kernel
                else -1
            )
            problem = "ptxas ignores this kernel's launch bounds: an SM cannot hold that much"
            yield Hit(file.source, start if bound < 0 else bound, target, problem, _mend(unit))


def _mend(unit: Unit) -> str:
    if macro := unit.advice.macro("LAUNCH_BOUNDS"):
        return f"use {macro}(threads, blocks), which lowers it to fit"
    return "ask for fewer blocks there; `archgen render` writes a macro that does"


def _too_small(unit: Unit, threads: int, blocks: int) -> int:
    resident = round_up(threads, unit.targets.database.common.warp_size) * blocks
    return unit.targets.where(
        lambda info: (
            resident > info.architecture.max_threads_per_sm
            or blocks > info.architecture.max_blocks_per_sm
        )
    )


RULE = Rule(
    "launch-bounds", "Launch bounds that ptxas ignores", check, check_compiled=check_compiled
)
