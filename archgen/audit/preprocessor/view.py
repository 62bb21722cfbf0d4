"""One file as a translation unit sees it: which passes reach each part, and with which macros."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from . import macros
from .macros import Lookup, Macro, Meanings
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

    def is_macro(self, name: str) -> bool:
        return name in self.history or name in self.inherited

    def lookup_at(self, offset: int) -> Lookup:
        def lookup(name: str) -> Meanings:
            if changes := self.history.get(name):
                return changes[bisect_left(changes, offset, key=lambda each: each[0]) - 1][1]
            return self.inherited.get(name) or self.predefined(name)

        return lookup

    def values(self, text: str, offset: int, among: Mask) -> dict[int | None, Mask]:
        try:
            return macros.values(self.lookup_at(offset), text, among)
        except (macros.TooLarge, RecursionError):
            return {None: among}

    def expansions(self, text: str, offset: int, among: Mask) -> list[tuple[list[str], Mask]]:
        try:
            return list(macros.expansions(self.lookup_at(offset), text, among))
        except (macros.TooLarge, RecursionError):
            return []
