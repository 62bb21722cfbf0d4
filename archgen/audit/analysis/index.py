"""Which files spell a name, across all the units of an audit."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ...config.guesses import Guesses
from ..files import is_compiled
from ..preprocessor.source import words_in
from .file import File


class Index:
    def __init__(self, paths: Sequence[Path], guesses: Guesses) -> None:
        self.paths, self.guesses = paths, guesses
        self._known: set[File] = set()
        self._headers: list[tuple[frozenset[str], File]] = []  # each with the names in it
        self._naming: dict[str, tuple[int, list[File]]] = {}

    def add(self, headers: list[File]) -> None:
        if new := set(headers) - self._known:
            self._headers += [(each.names, each) for each in headers if each in new]
            self._known |= new

    def headers_naming(self, name: str) -> list[File]:
        """Of those of all units so far. Each is searched for a name once."""
        searched, found = self._naming.get(name, (0, []))
        found += [file for names, file in self._headers[searched:] if name in names]
        self._naming[name] = len(self._headers), found
        return found

    @cached_property
    def source_files(self) -> dict[str, dict[Path, bool]]:
        """For each name, the files with a unit of their own, and whether they ask about the GPU."""
        found: dict[str, dict[Path, bool]] = {}
        for path in (each for each in self.paths if is_compiled(each) and each.is_file()):
            names = words_in(path.read_text(errors="replace"))
            asks = any(self.guesses.kinds(each) & {"major", "capability"} for each in names)
            for name in names:
                found.setdefault(name, {})[path] = asks
        return found
