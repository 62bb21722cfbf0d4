"""Which files spell a name, across all the units of an audit."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ...config.guesses import Guesses
from ..files import is_compiled
from .file import File


class Index:
    def __init__(self, paths: Sequence[Path], guesses: Guesses) -> None:
        self.paths, self.guesses = paths, guesses
        self._headers: dict[File, None] = {}
        self._in_order: list[File] = []
        self._naming: dict[str, tuple[int, list[File]]] = {}

    def add(self, headers: list[File]) -> None:
        self._in_order += (each for each in headers if each not in self._headers)
        self._headers |= dict.fromkeys(self._in_order[len(self._headers) :])

    def headers_naming(self, name: str) -> list[File]:
        """Of those of all units so far. Each is searched for a name once."""
        searched, found = self._naming.get(name, (0, []))
        found += (each for each in self._in_order[searched:] if name in each.names)
        self._naming[name] = len(self._in_order), found
        return found

    @cached_property
    def source_files(self) -> dict[str, dict[Path, bool]]:
        """For each name, the files with a unit of their own, and whether they ask about the GPU."""
        found: dict[str, dict[Path, bool]] = {}
        for path in (each for each in self.paths if is_compiled(each) and each.is_file()):
            names = set(re.findall(r"\w+", path.read_text(errors="replace")))
            asks = any(self.guesses.kinds(each) & {"major", "capability"} for each in names)
            for name in names:
                found.setdefault(name, {})[path] = asks
        return found
