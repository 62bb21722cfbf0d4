"""A source file after the preprocessor's first phases: lines joined, comments and strings blank."""

import re
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from string import punctuation
from typing import NamedTuple

_CONTINUATION = re.compile(r"\\[ \t]*\n")
# Each alternative starts with a literal, which lets the engine skip ahead, and none can fail
# after it has started, which keeps the scan linear.
_COMMENT_OR_LITERAL = re.compile(
    r"""
      /(?: /[^\n]* | \*.*?(?:\*/|\Z) )
    | "(?: (?: (?<=\bR") | (?<=\b[uUL]R") | (?<=\bu8R") )
           (?P<fence>[^\s()\\"]{0,16}) \( .*? (?: \)(?P=fence)" | \Z )
         | [^"\\\n]*+ (?:\\[^\n][^"\\\n]*+)*+ "? )
    | '(?<![0-9a-fA-F]')  [^'\\\n]*+ (?:\\[^\n][^'\\\n]*+)*+ '?
    | '(?<=u8')           [^'\\\n]*+ (?:\\[^\n][^'\\\n]*+)*+ '?
    """,
    re.VERBOSE | re.DOTALL,
)


# Starts at the newline before it, as a literal lets the engine skip ahead.
_DIRECTIVE = re.compile(r"\n[ \t\f\v]*+#[ \t]*+(\w*+)([^\n]*+)")
_PUNCTUATION = re.compile(r"[(),]")
_IN_A_NAME = re.compile(r"\w")
MAX_ARGUMENTS = 1 << 16  # characters
# Translating and splitting is several times quicker than a search for names.
_SEPARATORS = str.maketrans(dict.fromkeys(punctuation.replace("_", ""), " "))


class Directive(NamedTuple):
    start: int
    end: int
    keyword: str
    rest: str  # as in `code`


class Source:
    """A file's text, and its `code`: the same offsets, with comments and strings blanked."""

    def __init__(self, path: Path, written: str) -> None:
        self.path, self.folder = path, path.parent
        self.absolute_name = path.absolute().as_posix()
        pieces = _CONTINUATION.split(written)
        self.text = "".join(pieces)
        self._joins = list(accumulate(map(len, pieces[:-1])))
        self.code = blanked(self.text)
        self.directives = [
            Directive(found.start(), found.end() - 1, found[1], found[2])
            for found in _DIRECTIVE.finditer("\n" + self.code)
        ]

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(sys.intern(x) for x in words_in(self.code) if not x[0].isdigit())

    @cached_property
    def capitals(self) -> list[str]:
        """The names that are written as macros are."""
        return [name for name in self.names if len(name) > 3 and name.isupper()]

    @cached_property
    def is_included_once(self) -> bool:
        """Whether it has `#pragma once`, or a guard around all of it."""
        if any(x.keyword == "pragma" and x.rest.strip() == "once" for x in self.directives):
            return True
        if len(self.directives) < 3 or self.code[: self.directives[0].start].strip():
            return False
        first, second, *_, last = self.directives
        is_guard = first.keyword == "ifndef" and second.keyword == "define"
        depth = 0
        for each in self.directives[:-1]:
            if each.keyword.startswith("if"):
                depth += 1
            elif each.keyword == "endif":
                depth -= 1
            is_guard = is_guard and depth > 0 and (depth > 1 or not each.keyword.startswith("el"))
        is_same_name = first.rest.split()[:1] == second.rest.split()[:1]
        return is_guard and is_same_name and not self.code[last.end :].strip()

    def spelled(self, start: int, end: int) -> str:
        """The text between two offsets, with its strings and without its comments."""
        return without_comments(self.text[start:end])

    def directive_at(self, offset: int) -> Directive | None:
        index = bisect_right(self.directives, offset, key=lambda each: each.start) - 1
        is_inside = index >= 0 and offset < self.directives[index].end
        return self.directives[index] if is_inside else None

    @cached_property
    def _newlines(self) -> list[int]:
        return [found.start() for found in re.finditer("\n", self.text)]

    def line(self, offset: int) -> int:
        return 1 + bisect_left(self._newlines, offset) + bisect_right(self._joins, offset)

    def start_of(self, line: int) -> int:
        return bisect_left(range(len(self.text)), line, key=self.line)

    def line_text(self, offset: int) -> str:
        """The line that holds the offset, whatever its spacing and comments."""
        start, end = self.text.rfind("\n", 0, offset) + 1, self.text.find("\n", offset)
        return " ".join(self.spelled(start, len(self.text) if end < 0 else end).split())

    def comments(self) -> Iterator[re.Match[str]]:
        return (found for found in _COMMENT_OR_LITERAL.finditer(self.text) if found[0][0] == "/")


def words_in(text: str) -> set[str]:
    return set(text.translate(_SEPARATORS).split())


def blanked(text: str) -> str:
    """The text with spaces for its comments, and for what is in its strings."""
    return _COMMENT_OR_LITERAL.sub(_blank, text)


def without_comments(text: str) -> str:
    if "/" not in text:
        return text
    return _COMMENT_OR_LITERAL.sub(lambda found: " " if found[0][0] == "/" else found[0], text)


def _blank(found: re.Match[str]) -> str:
    token = found[0]
    if token[0] == "/" or len(token) < 2:
        return " " * len(token)
    return token[0] + " " * (len(token) - 2) + token[0]


def words(word: str, code: str, start: int = 0, end: int = sys.maxsize) -> Iterator[re.Match[str]]:
    """Matches of the pattern `word` that do not continue an identifier.

    Far faster than a leading word boundary, which stops the engine from skipping ahead.
    """
    for found in re.compile(word).finditer(code, start, end):
        before = code[found.start() - 1 : found.start()]
        if not (before.isalnum() or before == "_"):
            yield found


def occurrences(word: str, code: str, start: int = 0, end: int | None = None) -> Iterator[int]:
    """The offsets at which `word` stands as a whole identifier."""
    while word and (found := code.find(word, start, end)) >= 0:
        start = found + len(word)
        if not _IN_A_NAME.search(code[max(found - 1, 0) : found] + code[start : start + 1]):
            yield found


def argument_spans(code: str, start: int, limit: int = MAX_ARGUMENTS) -> list[tuple[int, int]]:
    """The span of each argument of the call whose arguments begin at `start`.

    There are none if the call does not end soon enough.
    """
    spans = []
    depth = 1
    for mark in _PUNCTUATION.finditer(code, start, start + limit):
        if mark[0] == "(":
            depth += 1
        elif mark[0] == ")":
            depth -= 1
        if depth == 0 or (depth == 1 and mark[0] == ","):
            spans.append((start, mark.start()))
            start = mark.end()
        if depth == 0:
            return spans
    return []
