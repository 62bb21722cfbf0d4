"""The `#if` chains that send different targets different ways."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..preprocessor.macros import Macro, State
from ..preprocessor.reach import CONDITIONS
from ..preprocessor.targets import Mask, union
from ..preprocessor.view import Chain, Reach
from .file import Declaration, File, Function
from .syntax import text_of

COMPILER_MACROS = ("__CUDA_ARCH__", "__CUDA_ARCH_SPECIFIC__", "__CUDA_ARCH_FAMILY_SPECIFIC__")


class Branch(NamedTuple):
    """A chain's branch, between two offsets. With no #else, the last is empty and has no test."""

    start: int
    end: int
    reach: Reach
    condition: str


class Split(NamedTuple):
    start: int  # the offset of its #if
    end: int
    branches: list[Branch]


def branches_of(chain: Chain) -> list[Branch]:
    ends = [*(each.directive.start for each in chain.branches[1:]), chain.end]
    branches = [
        Branch(directive.end, end, reach, directive.rest)
        for (directive, reach), end in zip(chain.branches, ends, strict=True)
    ]
    if chain.branches[-1].directive.keyword != "else":
        branches.append(Branch(chain.end, chain.end, chain.untaken, ""))
    return branches


def splits(file: File) -> Iterator[Split]:
    for chain in file.view.chains:
        entering = chain.outer.maybe & file.targets.everything
        if any(each.reach.maybe & entering not in (0, entering) for each in chain.branches):
            yield Split(chain.branches[0].directive.start, chain.end, branches_of(chain))


def function_around(file: File, offset: int) -> Function | None:
    """The function whose body holds a directive."""
    function = file.function_at(position := file.code.position(offset))
    return function if function and function.body.start_byte < position else None


def splits_by_function(file: File) -> Iterator[tuple[Function, list[Split]]]:
    found: dict[Function, list[Split]] = {}
    for split in file.listed(splits):
        if function := function_around(file, split.start):
            found.setdefault(function, []).append(split)
    yield from found.items()


def arch_names(file: File, prefixes: Collection[str]) -> frozenset[str]:
    """The compiler's macros for the architecture, and the project's aliases of them."""
    own = [(each.name, each.macro) for each in file.view.defines]
    inherited = [(name, x) for name, meanings in file.view.inherited.items() for x, _ in meanings]
    aliases = [
        name
        for name, macro in (*own, *inherited)
        if isinstance(macro, Macro) and macro.body.strip(" \t()") in COMPILER_MACROS
    ]
    generated = (f"{prefix}_ARCH" for prefix in prefixes)
    return file.source.names & {*COMPILER_MACROS, *aliases, *generated}


def declared_in(file: File, branch: Branch) -> dict[str, Declaration]:
    """What a branch declares for the code around it."""
    first, last = file.code.position(branch.start), file.code.position(branch.end)
    words = dict.fromkeys(re.findall(r"\w+", file.code.text[first:last]))
    found = (each for word in words for each in file.declarations(word, first, last))
    return {text_of(x.name): x for x in found if x.is_global or x.scope.start_byte < first}


def tested_in(file: File, offset: int) -> Mask:
    """The passes that may read the offset. An #elif is tested where its #if is."""
    directive = file.source.directive_at(offset)
    outer = file.view.around_branches.get(directive.start) if directive else None
    return file.view.at(offset).maybe if outer is None else outer


def once_switched_on(files: list[File], name: str) -> Mask:
    """Where a macro would be defined, if the build set the switches that guard it."""
    return union(each for file in files for each in file.listed(_definitions, name))


def _definitions(file: File, name: str) -> Iterator[Mask]:
    for directive in file.source.directives:
        if directive.keyword == "define" and directive.rest.split()[:1] == [name]:
            passes = file.targets.everything
            for chain in (each for each in file.view.chains if directive.start < each.end):
                if before := [x for x, _ in chain.branches if x.start < directive.start]:
                    condition = CONDITIONS[before[-1].keyword].format(before[-1].rest)
                    passes &= ~file.view.values(
                        condition, before[-1].start, passes, State.UNKNOWN
                    ).get(0, 0)
            yield passes
