"""Finds a test of the architecture that only the host pass gets to answer.

Host code is compiled once, with `__CUDA_ARCH__` undefined, so every GPU gets the same branch:

    void launch() {
    #if __CUDA_ARCH__ >= 900  // false on an H100, too

Ask at run time, with `cudaDeviceGetAttribute` or a tuning's `dispatch`.
"""

import re
from collections.abc import Iterator

from ...errors import abridged
from ..analysis.file import File, is_device_code
from ..analysis.splits import (
    COMPILER_MACROS,
    Split,
    branches_of,
    declared_in,
    function_around,
    splits,
)
from ..analysis.unit import Hit, Rule, Unit
from ..preprocessor.source import words
from ..preprocessor.targets import Mask, union

_DECLARES = re.compile(r"\b(?:__global__|constexpr|const|using|typedef|struct|class|enum)\b")
_CODE_LINE = re.compile(r"(?<!\\)\n[ \t]*[^#\s]")
_OPEN_TEST = re.compile(r"(?:if|while|switch)\b[^;{}]*+\Z")
_FIX = "ask the device at run time, as with cudaDeviceGetAttribute"


def check(file: File, unit: Unit) -> Iterator[Hit]:
    for split in file.listed(splits):
        text = file.source.code[split.start : split.end]
        if not _CODE_LINE.search(text) or is_device_code(text):  # most files need not be parsed
            continue
        function = function_around(file, split.start)
        is_on_the_host = function and function.runs_on_the_host(file.code.position(split.start))
        if function and is_on_the_host and (missed := _missed(file, unit, split) & unit.wanted):
            problem = f"{function.name} runs on the host, where this test is the same for all GPUs"
            yield Hit(file.source, split.start, missed, problem, _FIX)
    yield from _macros(file, unit)
    if unit.root.source.path.suffix in (".cu", ".hip") and unit.wanted:
        yield from _errors(file, unit)
        yield from _hidden(file, unit)


def _missed(file: File, unit: Unit, split: Split) -> Mask:
    """The targets for which another branch was written than the one that the host takes."""
    targets = file.targets
    taken = [each for each in split.branches if each.reach.maybe & targets.host]
    others = [each for each in split.branches if each not in taken]
    missed = union(each.reach.maybe for each in others) if len(taken) == 1 else 0
    # `#if !defined(__CUDA_ARCH__) || ...` only hides the code from old device passes.
    if not missed & targets.with_the_hosts_toolkit or re.search(
        r"!\s*\(?\s*defined[\s(]+__(?:CUDA_ARCH|HIP_DEVICE_COMPILE)__", taken[0].condition
    ):
        return 0
    judged = [*others, *(each for each in taken if each.reach.maybe & targets.oldest)]
    return missed if any(unit.bodies.has_work(file, *each[:2]) for each in judged) else 0


def _macros(file: File, unit: Unit) -> Iterator[Hit]:
    """A generated macro anywhere in host code, and any other per-pass macro in an `if` there."""
    view, code = file.view, file.source.code
    ours = [rf"{x}_(?:HAS_\w+\b|HAS\s*\(\s*\w+\s*\)|ARCH\b)" for x in unit.prefixes if x in code]
    known = (*COMPILER_MACROS, *view.history, *view.inherited)
    others = [
        x for x in file.source.names.intersection(known) if len(view.lookup_at(len(code))(x)) > 1
    ]
    for pattern in (*ours, *(rf"{each}\b" for each in others if not unit.targets.is_hip)):
        for found in words(pattern, code):
            offset = found.start()
            if file.source.directive_at(offset) or not view.at(offset).maybe & unit.targets.host:
                continue
            if pattern not in ours and not _OPEN_TEST.search(code, max(offset - 400, 0), offset):
                continue  # as for nearly every use, and far quicker to see than in the tree
            values = view.values(found[0], offset, unit.wanted | unit.targets.host)
            on_host = next(value for value, x in values.items() if x & unit.targets.host)
            missed = union(x for value, x in values.items() if value not in (None, on_host or 0))
            if not missed & unit.targets.with_the_hosts_toolkit:
                continue
            function, position = function_around(file, offset), file.code.position(offset)
            if not function or not function.runs_on_the_host(position):
                continue
            if pattern in ours or any(
                x.type == "condition_clause" for x in file.nodes_around(position + 1)
            ):
                problem = f"{found[0]} is {on_host or 0} in a host function, whatever the GPU"
                has_target = unit.advice.macro("ARCH") and "_HAS" in pattern and "_HAS" in found[0]
                fix = "use has(loaded_target(), Feature::...)" if has_target else _FIX
                yield Hit(file.source, offset, missed, problem, fix)


def _errors(file: File, unit: Unit) -> Iterator[Hit]:
    targets = unit.targets
    for directive in (each for each in file.source.directives if each.keyword == "error"):
        sure, maybe = file.view.at(directive.start)
        is_by_target = maybe & targets.everything and targets.with_the_hosts_toolkit & ~maybe
        if sure & targets.host and is_by_target:
            problem = (
                "the host pass has no architecture, so it stops at this #error for every target"
            )
            fix = f"start its condition with defined({targets.device_macro}) &&"
            hit = Hit(file.source, directive.start, unit.wanted, problem, fix)
            yield hit._replace(subjects=frozenset(["#error"]))


def _hidden(file: File, unit: Unit) -> Iterator[Hit]:
    """Kernels, types and constants that only device passes see, though host functions use them."""
    host = unit.targets.host
    for chain in (each for each in file.view.chains if each.outer.sure & host):
        start = chain.branches[0].directive.start
        branches = [x for x in branches_of(chain) if x.reach.sure and not x.reach.maybe & host]
        may_declare = branches and _DECLARES.search(file.source.code, start, chain.end)
        if not may_declare or function_around(file, start):
            continue
        declared = {name for each in branches for name in declared_in(file, each)}
        if needed := sorted(name for name in declared if _is_missed_by_the_host(unit, file, name)):
            problem = f"the host pass skips this code, but host functions use {abridged(needed)}"
            fix = "declare it for every pass, and guard only what is inside the kernel's body"
            yield Hit(file.source, start, unit.wanted, problem, fix, subjects=frozenset(needed))


def _is_missed_by_the_host(unit: Unit, own: File, name: str) -> bool:
    host = unit.targets.host
    # A device function of the project's may be an overload of one that the toolkit has.
    is_helper = any(each.space != "kernel" for each in unit.names.functions(name))
    if is_helper or any(
        x.is_global and x.reach.maybe & host for x in unit.names.declarations(name)
    ):
        return False
    return any(
        (function := file.function_at(use.start_byte))
        and function.space == "host"
        and any(each.is_global for each in unit.names.resolve(file, use.start_byte, use))
        for file in unit.names.files_to_search(name, own)
        for use in file.mentions(name)
        if file.code.reach(use.start_byte).sure & host
    )


RULE = Rule("host-arch-test", "A test of the architecture in host code", check)
