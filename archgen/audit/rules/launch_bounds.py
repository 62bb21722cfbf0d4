"""Finds constant launch bounds that an SM of some target cannot hold.

ptxas warns and ignores the bound, so the kernel may take more registers than was planned:

    __launch_bounds__(1024, 2)  // an sm_86 holds 1,536 threads

Use `ARCHGEN_LAUNCH_BOUNDS(1024, 2)`, which lowers the bound where it must.
"""

from collections.abc import Iterator

from ...model.occupancy import round_up
from ..analysis.compiled import Compiled
from ..analysis.file import File
from ..analysis.unit import Cause, Hit, Rule, Unit, asking_alike
from ..preprocessor.targets import Mask

_BOUNDS = "__launch_bounds__"


def check(unit: Unit) -> Iterator[Hit]:
    # HIP's second argument counts waves, and clang lowers it without a word.
    for file in (x for x in unit.audited if _BOUNDS in x.names and not unit.targets.is_hip):
        for position in file.code.find(_BOUNDS):
            spans = file.code.arguments(position + len(_BOUNDS))
            sure = file.code.reach(position).sure & unit.wanted
            ignored = 0
            described: dict[str, None] = {}
            for threads, mask in unit.values.of(file, spans[0], sure).items() if spans else ():
                by_blocks = unit.values.of(file, spans[1], mask) if len(spans) > 1 else {1: mask}
                for blocks, part in by_blocks.items():
                    if threads and blocks and (over := part & _too_small(unit, threads, blocks)):
                        ignored |= over
                        described[f"{blocks} x {threads} threads"] = None
            if ignored:
                asked = " or ".join(described)
                problem = f"ptxas ignores this bound: an SM cannot hold {asked}"
                hit = _hit(unit, file, position, ignored, problem)
                if chip := unit.only_chip(ignored):
                    yield hit._replace(cause=Cause(f"that ask {chip} for {asked}"))
                else:
                    yield hit._replace(cause=asking_alike(hit, asked, hit.made_from))


def _hit(unit: Unit, file: File, position: int, targets: Mask, problem: str) -> Hit:
    fix = "ask for fewer blocks there; `archgen render` writes a macro that does"
    if macro := unit.advice.macro("LAUNCH_BOUNDS"):
        fix = f"use {macro}(threads, blocks), which lowers it to fit"
    spans = file.code.arguments(position + len(_BOUNDS))
    made_from = frozenset(x for span in spans for x in unit.names.spelled_behind(file, span))
    return unit.hit(file, position, targets, problem, fix)._replace(made_from=made_from)


def refuted(hit: Hit, compiled: Compiled) -> Mask:
    return compiled.built(hit.function)  # `check_compiled` reports what is left


def check_compiled(unit: Unit, compiled: Compiled) -> Iterator[Hit]:
    problem = "ptxas ignores this kernel's launch bounds: an SM cannot hold that much"
    for target, verdict in compiled.verdicts.items():
        for file, start, kernel in filter(None, map(compiled.line, verdict.ignored_bounds)):
            bounds = file.code.find(_BOUNDS, kernel.start, kernel.body.start_byte) if kernel else ()
            seen = (each for each in bounds if file.code.reach(each).maybe & target)
            yield _hit(unit, file, next(seen, file.code.position(start)), target, problem)


def _too_small(unit: Unit, threads: int, blocks: int) -> Mask:
    resident = round_up(threads, unit.targets.database.common.warp_size) * blocks
    return unit.targets.where(
        lambda info: (
            resident > info.architecture.max_threads_per_sm
            or blocks > info.architecture.max_blocks_per_sm
        )
    )


RULE = Rule(
    "launch-bounds",
    "Launch bounds that ptxas ignores",
    check_unit=check,
    check_compiled=check_compiled,
    refuted=refuted,
)
