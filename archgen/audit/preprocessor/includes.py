"""Finds and reads the files that `#include` names."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

from ...files import absolute_path, display
from .source import Directive, Source

MAX_SOURCE_BYTES = 16 << 20

_NAMED = re.compile(r"""\s*(?:"([^"]+)"|<([^>]+)>)""")


def header_named(source: Source, directive: Directive, text: str = "") -> tuple[str, bool] | None:
    """The name after `#include`, or in `text`, and whether it is in quotes."""
    found = _NAMED.match(text or source.text[directive.end - len(directive.rest) : directive.end])
    return ((found[1] or found[2]).replace("\\", "/"), found[1] is not None) if found else None


def searched_directory(folder: Path, header: Source, name: str, is_quoted: bool) -> str | None:
    """The -I that a compiler needs to find that header under that name, from that folder."""
    text = header.absolute_name
    is_beside = is_quoted and header.folder == folder
    return text.removesuffix(name) if text.endswith(f"/{name}") and not is_beside else None


class Library:
    """Reads each file once. `tree` is what is audited, where a header is looked for last."""

    def __init__(self, tree: Iterable[Path], warn: Callable[[str], None]) -> None:
        self.warn = warn
        self.skipped = 0
        self._sources: dict[str, Source | None] = {}
        self._found: dict[tuple[Path, str, bool, tuple[Path, ...]], Source | None] = {}
        self._by_file_name: dict[str, list[Path]] = {}
        self._shown: dict[str, Path] = {}
        self._real_path: Callable[[Path], str] = cache(os.path.realpath)
        self._under_each_folder = cache(self._index)
        for path in tree:
            self._by_file_name.setdefault(path.name, []).append(absolute_path(path))
            self._shown[self._real_path(path)] = path
        self._tree = set(self._shown.values())

    def read(self, path: Path) -> Source | None:
        real = self._real_path(path)
        if real not in self._sources:
            self._sources[real] = self._read(self._shown.get(real) or Path(display(Path(real))))
        return self._sources[real]

    def forget(self, source: Source) -> None:
        """Frees a file that nothing else is likely to include."""
        self._sources.pop(self._real_path(source.path), None)

    def is_in_tree(self, source: Source) -> bool:
        return source.path in self._tree

    def find(
        self, folder: Path, name: str, is_quoted: bool, directories: tuple[Path, ...]
    ) -> Source | None:
        key = (folder, name, is_quoted, directories)
        if key not in self._found:
            beside = [folder] if is_quoted else []
            paths = (directory / name for directory in (*beside, *directories))
            path = next(filter(os.path.isfile, paths), None) or self._in_tree(*key[:3])
            self._found[key] = self.read(path) if path else None
        return self._found[key]

    def _in_tree(self, folder: Path, name: str, is_quoted: bool) -> Path | None:
        """The nearest file whose path ends in the name."""
        name = re.sub(r"^(\.\.?/)+", "", name)
        if not is_quoted and "/" not in name and not name.endswith(".cuh"):
            name = f"include/{name}"  # <math.h> is not some folder's own math.h
        nearest, here = self._under_each_folder(name), absolute_path(folder)
        return next((nearest[each] for each in (here, *here.parents) if each in nearest), None)

    def _index(self, name: str) -> dict[Path, Path]:
        """For each folder, the first file below it whose path ends in the name."""
        same_name = reversed(self._by_file_name.get(name.rpartition("/")[2], []))
        candidates = (each for each in same_name if each.as_posix().endswith(f"/{name}"))
        return {folder: each for each in candidates for folder in each.parents}

    def _read(self, path: Path) -> Source | None:
        try:
            if not path.is_file():
                problem = "not a regular file, or a link that is broken or loops"
            elif path.stat().st_size > MAX_SOURCE_BYTES:
                problem = f"larger than {MAX_SOURCE_BYTES >> 20} MiB"
            elif "\0" in (text := path.read_text("utf-8-sig", errors="replace")):
                problem = "binary, or UTF-16"
            else:
                return Source(path, text)
        except OSError as error:
            problem = str(error.strerror)
        self.warn(f"{path.as_posix()}: skipped: {problem}")
        self.skipped += 1
        return None
