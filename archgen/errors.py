"""The one error that users see, and where in their files it points."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple


class Place(NamedTuple):
    """A position in a user's file. `path` is the chain of keys that leads there."""

    file: str
    line: int = 0
    column: int = 0
    path: str = ""

    def under(self, path: str) -> "Place":
        return Place(self.file, self.line, self.column, path)

    def __str__(self) -> str:
        position = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        return f"{position}: {self.path}" if self.path else position


class ArchgenError(Exception):
    """Bad input or usage. The message says where, what, and how to fix it."""

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(f"{place}: {message}" if place else message)


class NotATarget(ArchgenError):
    """A vendor cannot read the text as a target. It may be another vendor's."""

    def __init__(self, text: str, fix: str, place: Place | None = None) -> None:
        super().__init__(f"{quoted(text)} is not a target; {fix}", place)
        self.text, self.place = text, place


@contextmanager
def pointing_to(place: Place | None) -> Iterator[None]:
    """Gives a place to an error from code that does not know where its text was written."""
    try:
        yield
    except ArchgenError as error:
        raise ArchgenError(str(error), place) from None


def quoted(text: str) -> str:
    """A user's text, made short and printable for a message."""
    shown = text if len(text) <= 60 else text[:57] + "..."
    return '"' + repr(shown)[1:-1] + '"'


def abridged(names: Sequence[str], most: int = 5, width: int = 100) -> str:
    shown = (name if len(name) <= width else f"{name[: width - 3]}..." for name in names[:most])
    return ", ".join(shown) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def syntax_fix(line: str, otherwise: str) -> str:
    """Says how to fix a line that does not parse, naming any cause that is hard to see."""
    if line.lstrip().startswith("```"):
        return "remove the Markdown fence"
    if odd := next((each for each in line if not each.isprintable() and each != "\t"), None):
        return f"replace the invisible character U+{ord(odd):04X}"
    if any(quote in line for quote in "\u2018\u2019\u201c\u201d"):
        return "replace the curly quotes by straight ones"
    return otherwise


def suggestion(name: str, known: Iterable[str], likeness: float = 0.75) -> str | None:
    choices = {choice.lower(): choice for choice in known}
    close = difflib.get_close_matches(name.lower()[:100], choices, n=1, cutoff=likeness)
    return choices[close[0]] if close else None


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """The message for a name that is not among `known`."""
    choices = list(known)
    problem = f"unknown {kind} {quoted(name)}"
    if meant := suggestion(name, choices, likeness=0.6):
        return f'{problem}; did you mean "{meant}"?'
    return f"{problem}; expected one of: {', '.join(choices)}" if choices else problem
