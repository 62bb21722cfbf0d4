"""One file as a translation unit sees it: which passes reach each part, and with which macros."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from . import macros
from .expression import tokenize
from .macros import Lookup, Macro, Meanings, State
from .source import Directive, Source
from .targets import Mask


class Reach(NamedTuple):
    """The passes that reach a line. `maybe` adds to `sure` those that an unknown macro decides."""

    sure: Mask
    maybe: Mask


class Branch(NamedTuple):
    directive: Directive
    reach: Reach


class Define(NamedTuple):
    directive: Directive
    name: str
    macro: Macro
    reach: Reach


class NotIncluded(NamedTuple):
    """A macro of arch.h that a condition reads before anything has included that header."""

    directive: Directive
    name: str
    is_certain: bool  # false if a header that was not found might include it


@dataclass
class Chain:
    """One `#if` with its `#elif`s and `#else`."""

    outer: Reach
    untaken: Reach
    branches: list[Branch] = field(default_factory=list)
    end: int = 0


@dataclass(eq=False)
class View:
    source: Source
    predefined: Lookup
    starts: list[int]
    reaches: list[Reach]  # from each of `starts` on
    chains: list[Chain] = field(default_factory=list)
    defines: list[Define] = field(default_factory=list)
    problems: list[tuple[int, str]] = field(default_factory=list)
    unevaluated: set[int] = field(default_factory=set)  # the guards that something unknown decides
    assumed: set[int] = field(default_factory=set)  # those that a missing header could change
    unexpanded: set[int] = field(default_factory=set)  # macros in code that grow past the limit
    not_included: list[NotIncluded] = field(default_factory=list)
    # The macros that the file changes, each from an offset on; and the others that it uses.
    history: dict[str, list[tuple[int, Meanings]]] = field(default_factory=dict)
    inherited: dict[str, Meanings] = field(default_factory=dict)

    def at(self, offset: int) -> Reach:
        return self.reaches[bisect_right(self.starts, offset) - 1]

    def pieces(self, start: int, end: int) -> Iterator[tuple[int, int, Reach]]:
        """The stretches between `start` and `end` that are not directives."""
        directives = self.source.directives
        index = bisect_left(directives, start, key=lambda each: each.start)
        while start < end:
            following = directives[index] if index < len(directives) else None
            yield start, min(following.start, end) if following else end, self.at(start)
            start, index = following.end if following else end, index + 1

    @cached_property
    def around_branches(self) -> dict[int, Mask]:
        """By the offset of each #if, #elif and #else: the passes that reach its chain."""
        return {each.directive.start: x.outer.maybe for x in self.chains for each in x.branches}

    def is_macro(self, name: str) -> bool:
        return name in self.history or name in self.inherited

    def lookup_at(self, offset: int) -> Lookup:
        def lookup(name: str) -> Meanings:
            if changes := self.history.get(name):
                return changes[bisect_left(changes, offset, key=lambda each: each[0]) - 1][1]
            return self.inherited.get(name) or self.predefined(name)

        return lookup

    def values(
        self, text: str, offset: int, among: Mask, unseen: State = State.UNSEEN
    ) -> dict[int | None, Mask]:
        """The values of an `#if` expression. `unseen` is what a name means that nothing defines."""
        as_read = self.lookup_at(offset)

        def lookup(name: str) -> Meanings:
            return tuple((unseen if x is State.UNSEEN else x, mask) for x, mask in as_read(name))

        try:
            return macros.values(lookup, text, among)
        except (macros.TooLarge, RecursionError):
            return {None: among}

    def expanded(self, text: str, offset: int, among: Mask) -> list[tuple[str, Mask]]:
        """C++ text with the project's macros expanded, for each group of passes that get the same.

        The compiler's own macros stay as they are.
        """
        as_read = self.lookup_at(offset)

        def lookup(name: str) -> Meanings:
            return as_read(name) if self.is_macro(name) else ((State.UNSEEN, among),)

        found: dict[str, Mask] = {}
        try:
            for tokens, passes in macros.expansions(lookup, text, among):
                joined = macros.joined(tokens)
                found[joined] = found.get(joined, 0) | passes
        except (macros.TooLarge, RecursionError):
            self.unexpanded.add(offset)
            return [(text, among)]
        return list(found.items())

    def takes_arguments(self, name: str, offset: int) -> bool:
        """Whether the macro has parameters, or stands for one that may have."""
        lookup = self.lookup_at(offset)
        meanings = (x for each in self.macros_behind(name, offset) for x, _ in lookup(each))
        return any(isinstance(each, Macro) and each.parameters is not None for each in meanings)

    def macros_behind(self, name: str, offset: int) -> list[str]:
        """The macro, and all that its definitions name."""
        lookup, found = self.lookup_at(offset), {name: None}
        for each in (names := [name]):
            bodies = (x.body for x, _ in lookup(each) if isinstance(x, Macro))
            new = {x: None for body in bodies for x in tokenize(body) if self.is_macro(x)}
            names += new.keys() - found.keys()
            found |= new
        return names

    def macro_bodies(self) -> Iterator[str]:
        """The definitions of the macros that the file takes from others."""
        meanings = (x for each in self.inherited.values() for x, _ in each)
        return (each.body for each in meanings if isinstance(each, Macro))
