"""A file's C++ after the preprocessor: what some pass reaches, with its macros expanded.

An *offset* counts in the source file, and a *position* in this text.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..preprocessor.predefined import passes_of_target_test
from ..preprocessor.source import Source, argument_spans, blanked, occurrences, without_comments
from ..preprocessor.targets import Mask, TargetSet
from ..preprocessor.view import Reach, View

Span = tuple[int, int]

_PARENTHESIS = re.compile(r"\s*\(")
_BY_TARGET = ("NV_IF_TARGET", "NV_IF_ELSE_TARGET", "NV_DISPATCH_TARGET")


class Piece(NamedTuple):
    """A stretch of the text that the same passes reach."""

    position: int
    offset: int
    end_offset: int
    reach: Reach
    macro: str = ""  # whose expansion it is


class Code:
    def __init__(self, view: View, targets: TargetSet, span: Span) -> None:
        self.view, self.targets = view, targets
        self.pieces = [Piece(0, span[0], span[0], view.at(span[0]))]
        self.alternatives: list[Span] = []  # further expansions of one macro, for other passes
        self._positions = [0]  # of the pieces
        self._parts: list[tuple[str, str]] = []  # as written, and blanked
        self._length = 0
        self._expansions: dict[tuple[str, Mask], list[tuple[str, Mask]]] = {}
        self._expand(*span)
        self._written = "".join(written for written, _ in self._parts)
        self.text = "".join(code for _, code in self._parts)  # with comments and strings blank
        del self._parts, self._expansions

    def find(self, word: str, start: int = 0, end: int | None = None) -> Iterator[int]:
        return occurrences(word, self.text, start, end)

    def arguments(self, position: int) -> list[Span]:
        """The arguments in the parentheses that come next, if any do."""
        opening = _PARENTHESIS.match(self.text, position)
        return argument_spans(self.text, opening.end()) if opening else []

    def piece_at(self, position: int) -> Piece:
        return self.pieces[self._index(position)]

    def offset(self, position: int) -> int:
        """Where that position lies in the source; in an expansion, where its macro is used."""
        piece = self.piece_at(position)
        return piece.offset if piece.macro else piece.offset + position - piece.position

    def position(self, offset: int) -> int:
        """Where that offset of the source lies in the text; if it is left out, what follows it."""
        index = max(bisect_right(self.pieces, offset, key=lambda each: each.offset) - 1, 0)
        piece = self.pieces[index]
        if offset >= piece.end_offset:
            return self._end_of(index)
        return piece.position if piece.macro else piece.position + offset - piece.offset

    def reach(self, position: int) -> Reach:
        """The passes that #if and NV_IF_TARGET let through."""
        sure, maybe = self.piece_at(position).reach
        for (start, end), admitted in self.target_blocks:
            if start <= position < end:
                sure &= admitted or 0
                maybe &= self.targets.passes if admitted is None else admitted
        return Reach(sure, maybe)

    def pieces_in(self, start: int, end: int) -> Iterator[tuple[Span, Piece]]:
        for index in range(self._index(start), self._index(max(end - 1, start)) + 1):
            piece = self.pieces[index]
            yield (max(start, piece.position), min(end, self._end_of(index))), piece

    def readings(self, start: int, end: int, among: Mask) -> dict[str, Mask]:
        """The text of a span as each pass sees it, without passes for which that is not known."""
        groups = {"": among}
        around = self.piece_at(max(start - 1, 0)).reach
        for span, (_, _, _, (sure, maybe), _) in self.pieces_in(start, end):
            if not self.text[slice(*span)].strip():
                continue
            addition = without_comments(self._written[slice(*span)])
            doubtful = maybe & ~sure & around.sure
            longer: dict[str, Mask] = {}
            for text, passes in groups.items():
                for reading, part in ((text + addition, maybe & ~doubtful), (text, ~maybe)):
                    if passes & part:
                        longer[reading] = longer.get(reading, 0) | passes & part
            groups = longer
        return groups

    def statement_ends(self, start: int, among: Mask) -> Iterator[tuple[int, Mask]]:
        """The next semicolon of each pass. Each branch of an #if may bring its own."""
        end = start - 1
        while among and (end := self.text.find(";", end + 1)) >= 0:
            if passes := among & self.reach(end).maybe:
                yield end, passes
                among &= ~passes

    @cached_property
    def target_calls(self) -> list[tuple[int, list[Span]]]:
        """Each use of NV_IF_TARGET and its like, with its arguments."""
        found = [(x, self.arguments(x + len(name))) for name in _BY_TARGET for x in self.find(name)]
        return [each for each in found if each[1]]

    @cached_property
    def target_blocks(self) -> list[tuple[Span, Mask | None]]:
        """Their branches, each with the passes that take it; None if that is not known."""
        blocks: list[tuple[Span, Mask | None]] = []
        for _, spans in self.target_calls:
            untaken: Mask | None = self.targets.passes
            while len(spans) > 1:
                test, body, *spans = spans
                passes = passes_of_target_test(self.targets, self.text[slice(*test)].strip())
                if passes is None or untaken is None:
                    passes = untaken = None
                else:
                    passes, untaken = untaken & passes, untaken & ~passes
                blocks.append((body, passes))
            blocks += [(otherwise, untaken) for otherwise in spans]
        return blocks

    def _index(self, position: int) -> int:
        return bisect_right(self._positions, position) - 1

    def _end_of(self, index: int) -> int:
        return self.pieces[index + 1].position if index + 1 < len(self.pieces) else self._length

    def _add(self, text: str, offset: int, end: int, reach: Reach, macro: str = "") -> None:
        self.pieces.append(Piece(self._length, offset, end, reach, macro))
        self._positions.append(self._length)
        self._parts.append((text, blanked(text) if macro else self.view.source.code[offset:end]))
        self._length += len(text)

    def _expand(self, start: int, end: int) -> None:
        source = self.view.source
        macros = source.names & {*self.view.history, *self.view.inherited} - {*_BY_TARGET}
        uses = [(at, name) for name in macros for at in occurrences(name, source.code, start, end)]
        uses.sort(reverse=True)
        for done, last, reach in (each for each in self.view.pieces(start, end) if each[2].maybe):
            while uses and uses[-1][0] < last:
                offset, name = uses.pop()
                if offset >= done and (after := self._end_of_use(name, offset, last)):
                    self._add(source.text[done:offset], done, offset, reach)
                    self._add_expansions(name, offset, after, reach)
                    done = after
            self._add(source.text[done:last], done, last, reach)

    def _end_of_use(self, name: str, offset: int, limit: int) -> int | None:
        """None for a macro that takes statements: it is read as a call, so they stay in place."""
        code, end = self.view.source.code, offset + len(name)
        opening = _PARENTHESIS.match(code, end, limit)
        if not opening or not self.view.takes_arguments(name, offset):
            return end
        spans = argument_spans(code, opening.end(), limit - opening.end())
        return spans[-1][1] + 1 if spans and ";" not in code[end : spans[-1][1]] else None

    def _add_expansions(self, name: str, offset: int, end: int, reach: Reach) -> None:
        source = self.view.source
        key = (source.spelled(offset, end), reach.maybe)
        if key not in self._expansions or name in self.view.history:
            self._expansions[key] = self.view.expanded(key[0], offset, reach.maybe)
        is_statement = source.code[end : end + 1] == ";" and _starts_a_statement(source, offset)
        for index, (text, passes) in enumerate(self._expansions[key]):
            start, text = self._length, f"; {text} " if index and is_statement else f" {text} "
            self._add(text, offset, end, Reach(reach.sure & passes, passes), name)
            if index and not is_statement:
                self.alternatives.append((start, self._length))


def _starts_a_statement(source: Source, offset: int) -> bool:
    return not source.code[source.code.rfind("\n", 0, offset) + 1 : offset].strip(" \t{};")
