"""Finds a test of the architecture that only the host pass gets to answer.

Host code is compiled once, with `__CUDA_ARCH__` undefined, so every GPU gets the same branch:

    void launch() {
    #if __CUDA_ARCH__ >= 900  // false on an H100, too

Ask at run time, with `cudaDeviceGetAttribute` or a tuning's `dispatch`.
"""

import re
from collections.abc import Iterator

from ..analysis.bodies import has_work
from ..analysis.file import File
from ..analysis.splits import Split, splits
from ..analysis.unit import Hit, Rule, Unit
from ..preprocessor.source import words
from ..preprocessor.targets import Mask

# NVRTC's sources, and a macro that we cannot see, make device functions with no mark.
_DEVICE_CODE = re.compile(r"\b(?:threadIdx|blockIdx|asm|atomic[A-Z]\w+|__(?!func__|[A-Z])\w+)\b")
_MAY_BE_A_QUALIFIER = re.compile(r"\b(?:constexpr|[A-Z][A-Z0-9_]+)\b(?=\s+[\w:])")
_MEND = "ask the device at run time, as with cudaDeviceGetAttribute"


def check(file: File, unit: Unit) -> Iterator[Hit]:
    for split in file.listed(splits):
        if (missed := _missed(file, split) & unit.wanted) and _is_host_code(file, split.start):
            assert split.function
            problem = f"{split.function.name} runs on the host, where this test is the same for all"
            yield Hit(file.source, split.start, missed, f"{problem} GPUs", _MEND)
    yield from _generated_macros(file, unit)
    if unit.root.path.suffix == ".cu":
        yield from _errors(file, unit)


def _missed(file: File, split: Split) -> Mask:
    """The targets for which another branch was written than the one that the host takes."""
    targets = file.targets
    taken = next((arm for arm in split.arms if arm.reach.sure & targets.host), None)
    if taken is None or not targets.with_the_hosts_toolkit & ~taken.reach.maybe:
        return 0
    # `#if !defined(__CUDA_ARCH__) || ...` only hides the code from old device passes.
    if re.search(r"!\s*\(?\s*defined[\s(]+__CUDA_ARCH__", taken.condition):
        return 0
    others = [arm for arm in split.arms if arm is not taken]
    is_skipped_by_the_host = any(has_work(file, arm.start, arm.end) for arm in others)
    is_taken_for_the_oldest = taken.reach.sure & targets.oldest
    if is_skipped_by_the_host or (is_taken_for_the_oldest and has_work(file, *taken[:2])):
        return sum(arm.reach.sure for arm in others)
    return 0


def _is_host_code(file: File, offset: int) -> bool:
    block = file.outline.block_at(offset)
    function = block.function
    if function is None or function.space != "host" or not function.name:
        return False
    qualifiers = re.sub(r"<[^<>]*>", "", function.heading).partition("(")[0]
    unseen = (x for x in _MAY_BE_A_QUALIFIER.findall(qualifiers) if not file.view.is_macro(x))
    if any(unseen) or any("__device__" in each.heading for each in block.lineage):
        return False
    code = file.outline.code[function.body : function.end]
    return "<<<" in code or not _DEVICE_CODE.search(code)


def _generated_macros(file: File, unit: Unit) -> Iterator[Hit]:
    code = file.source.code
    for prefix in (each for each in unit.prefixes if f"{each}_" in code):
        for found in words(rf"{prefix}_(?:HAS_\w+\b|HAS\s*\(\s*\w+\s*\)|ARCH\b)", code):
            offset = found.start()
            is_on_the_host = file.view.at(offset).sure & unit.targets.host
            if file.source.directive_at(offset) or not is_on_the_host:
                continue
            values = file.view.values(found[0], offset, unit.wanted)
            missed = sum(passes for value, passes in values.items() if value)
            if missed and _is_host_code(file, offset):
                problem = f"{found[0]} is 0 in a host function, whatever the GPU"
                has_target = unit.advice.macro("ARCH") and found[0] != f"{prefix}_ARCH"
                mend = "use has(loaded_target(), Feature::...)" if has_target else _MEND
                yield Hit(file.source, offset, missed, problem, mend)


def _errors(file: File, unit: Unit) -> Iterator[Hit]:
    targets = unit.targets
    for directive in (each for each in file.source.directives if each.keyword == "error"):
        sure, maybe = file.view.at(directive.start)
        is_by_target = maybe & targets.everything and targets.with_the_hosts_toolkit & ~maybe
        if sure & targets.host and is_by_target and unit.wanted:
            yield Hit(
                file.source,
                directive.start,
                unit.wanted,
                "the host pass has no __CUDA_ARCH__, so it stops at this #error for every target",
                "start its condition with defined(__CUDA_ARCH__) &&",
            )


RULE = Rule("host-arch-test", "A test of the architecture in host code", check)
