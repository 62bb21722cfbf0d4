"""One file under audit, as some translation unit sees it."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import Any, TypeVar

from ...database.database import Database
from ..preprocessor.expression import UNKNOWN, tokenize
from ..preprocessor.source import words
from ..preprocessor.targets import Mask, TargetSet
from ..preprocessor.view import View
from .certainty import Certainty
from .outline import Outline

T = TypeVar("T")

MAX_EXPRESSION = 8000  # characters, directives included

# T{2048} and static_cast<T>(2048) are the number in parentheses.
_BRACED_CAST = re.compile(r"[A-Za-z_][\w:]*\s*\{([^{}]*)\}")
_CAST = re.compile(r"\bstatic_cast\s*<[\w\s:]+>|\b(?:int|unsigned|[\w:]+_t)(?=\s*\()")
_CONSTANT = (
    r"const(?:expr)?\b[\w\s:]{1,100}?\b(\w++)\s*+="
    r"((?:\s*[\w:]+(?=[({]))?[\s0-9uU*/+(){}<-]{1,100});"
)
# An assignment, or a parameter that could hide a constant of the same name.
_ASSIGNMENT = re.compile(r"\b(\w++)\s*+=(?!=)|\b(?:int|unsigned|auto|\w+_t)\s++(\w++)\s*+[,>)]")


def without_casts(text: str) -> str:
    return _CAST.sub("", _BRACED_CAST.sub(r"(\1)", text))


class File:
    def __init__(self, view: View, targets: TargetSet) -> None:
        self.view, self.source, self.targets = view, view.source, targets
        self._lists: dict[object, list[Any]] = {}

    def listed(self, find: Callable[..., Iterable[T]], *arguments: Hashable) -> list[T]:
        """What `find(file, *arguments)` yields, found once for all units that share the file."""
        key = (find, *arguments)
        if key not in self._lists:
            self._lists[key] = list(find(self, *arguments))
        return self._lists[key]

    @cached_property
    def outline(self) -> Outline:
        return Outline(self.view)

    @cached_property
    def certainty(self) -> Certainty:
        return Certainty(self.outline, self.targets)

    @property
    def database(self) -> Database:
        return self.targets.database

    def tested_in(self, offset: int) -> Mask:
        """The passes that may read the offset. An #elif is tested where its #if is."""
        directive = self.source.directive_at(offset)
        outer = self._around_branches.get(directive.start) if directive else None
        return self.view.at(offset).maybe if outer is None else outer

    @cached_property
    def _around_branches(self) -> dict[int, Mask]:
        chains = self.view.chains
        return {each.directive.start: x.outer.maybe for x in chains for each in x.branches}

    def values(self, start: int, end: int, among: Mask) -> dict[int | None, Mask]:
        """The values of the C++ expression between two offsets, which may hold a ladder."""
        found: dict[int | None, Mask] = {}
        for text, mask in self.texts(start, end, among).items():
            text = without_casts(text)
            # Finding the constants takes a pass over the file, so it waits for a name to look up.
            names = [
                each
                for each in tokenize(text)
                if each.isidentifier() and not self.view.is_macro(each)
            ]
            for name in (each for each in dict.fromkeys(names) if each in self._constants):
                text = re.sub(rf"\b{name}\b", f"({self._constants[name]})", text)
            for value, part in self.view.values(text, end, mask).items():
                found[value] = found.get(value, 0) | part
        return found

    def texts(self, start: int, end: int, among: Mask) -> dict[str, Mask]:
        """The code between two offsets as each target sees it."""
        groups = {"": among}
        for first, last, (sure, maybe) in self.view.pieces(start, end):
            piece = " " + self.source.code[first:last].strip()
            split: dict[str, Mask] = {}
            for text, mask in groups.items():
                seen = ((piece, sure), (f" {UNKNOWN} {UNKNOWN}", maybe & ~sure), ("", ~maybe))
                for addition, part in seen if piece.strip() else (("", mask),):
                    if mask & part:
                        split[text + addition] = split.get(text + addition, 0) | mask & part
            groups = split
        return groups

    @cached_property
    def _constants(self) -> dict[str, str]:
        """C++ constants that are set to a number, and whose name the file sets nowhere else."""
        code = self.source.code
        assigned = [found[1] or found[2] for found in _ASSIGNMENT.finditer(code)]
        once = {name for name, count in Counter(assigned).items() if count == 1}
        return {
            found[1]: without_casts(found[2])
            for found in words(_CONSTANT, code)
            if found[1] in once and self.view.at(found.start()).sure
        }
