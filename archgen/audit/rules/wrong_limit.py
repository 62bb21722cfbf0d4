"""Finds a per-SM limit, or AMD's wave size, that has another value than the database's.

Bounds and grid sizes that follow from it are then wrong on that GPU:

    #if __CUDA_ARCH__ >= 800
    #  define MAX_THREADS_PER_SM 2048  // 1536 on sm_86

Use the generated macro: `ARCHGEN_MAX_THREADS_PER_SM`.
"""

import re
from collections.abc import Iterator

from ..analysis.file import File
from ..analysis.limits import WAVE_MACRO, Setting, settings
from ..analysis.syntax import child, descendants, text_of
from ..analysis.unit import Cause, Hit, Rule, Unit
from ..preprocessor.targets import Mask, union


def check(file: File, unit: Unit) -> Iterator[Hit]:
    found = file.remembered(settings, unit.values)
    for setting in found:
        if wrong := setting.wrong_on(file) & unit.wanted:
            yield _hit(file, unit, setting, wrong)
    if unit.targets.is_hip:
        yield from _tests_of_the_wave_macro(file, unit, found)
        yield from _mixed_wave_sizes(file, unit)


def _hit(file: File, unit: Unit, setting: Setting, wrong: Mask) -> Hit:
    targets, field, scale = unit.targets, setting.field, setting.unit
    limits = dict.fromkeys(
        getattr(targets.infos[x].architecture, field) for x in targets.indices(wrong)
    )
    rights = "; ".join(
        f"{x // scale} on {', '.join(targets.architectures(wrong & targets.having(field, x)))}"
        for x in limits
    )
    problem = f"{setting.name} is {setting.value}, but the limit is {rights}"
    hit = Hit(file.source, setting.offset, wrong, problem, _fix(unit, field, scale))
    cause = Cause(
        f"wrong on {', '.join(targets.architectures(wrong))}", 2, file.source.path.as_posix()
    )
    made_from = setting.made_from | {f"{file.source.path}:{setting.name}"}
    return hit._replace(cause=cause, subjects=frozenset([setting.name]), made_from=made_from)


def _fix(unit: Unit, field: str, scale: int = 1) -> str:
    if macro := unit.advice.macro(field.upper()):
        return f"use {macro} / {scale}" if scale > 1 else f"use {macro}"
    return "correct it; `archgen render` writes a macro with every GPU's limit"


def _tests_of_the_wave_macro(file: File, unit: Unit, found: list[Setting]) -> Iterator[Hit]:
    """The targets that would take another branch, if clang still defined its macro."""
    for chain in file.view.chains:
        inside = [x for x in found if chain.branches[0].directive.start < x.offset < chain.end]
        right = union(x.targets & ~x.wrong_on(file) for x in inside)
        for test, reach in chain.branches:
            condition = re.sub(rf"defined\s*(\(\s*)?{WAVE_MACRO}(?(1)\s*\))", "1", test.rest)
            if test.keyword not in ("if", "elif") or not (
                macro := re.search(WAVE_MACRO, condition)
            ):
                continue
            wrong = 0
            for index in unit.targets.indices(chain.outer.sure & unit.wanted & ~right):
                size = str(unit.targets.infos[index].architecture.warp_size)
                (meant,) = file.view.values(
                    re.sub(WAVE_MACRO, size, condition), test.start, 1 << index
                )
                if meant is not None and bool(meant) != bool(reach.maybe >> index & 1):
                    wrong |= 1 << index
            problem = f"ROCm 7 and clang 22 do not define {macro[0]}, so this test takes it for 0"
            subjects = frozenset(f"{file.source.path}:{each.name}" for each in inside)
            yield Hit(
                file.source, test.start, wrong, problem, _fix(unit, "warp_size"), subjects=subjects
            )


def _mixed_wave_sizes(file: File, unit: Unit) -> Iterator[Hit]:
    """A function that uses `warpSize`, but finds its lane or wave with a fixed size."""
    mentions = file.mentions("warpSize") if "warpSize" in file.names else ()
    uses = [x for x in mentions if unit.names.is_built_in(file, x)]
    for function in filter(None, dict.fromkeys(file.function_at(x.start_byte) for x in uses)):
        for node in descendants(function.body, "binary_expression"):
            left, operator, right = (child(node, x) for x in ("left", "operator", "right"))
            if not left or not right or text_of(operator) not in ("/", "%"):
                continue
            declared = unit.names.resolve(file, left.start_byte, left)
            if "threadIdx.x" in (text_of(left), *(text_of(each.value) for each in declared)):
                among = file.code.reach(node.start_byte).sure & unit.wanted
                for size, passes in unit.values.of(file, file.span_of(right), among).items():
                    fitting = unit.targets.having("warp_size", size)
                    if fitting and passes & ~fitting:
                        problem = f"{function.name} uses warpSize, but counts {size} lanes here"
                        hit = unit.hit(
                            file, node.start_byte, passes & ~fitting, problem, "use one of the two"
                        )
                        yield hit._replace(cause=Cause(f"in {function.name}", 2))


RULE = Rule("wrong-limit", "A wrong per-SM limit or wave size", check)
