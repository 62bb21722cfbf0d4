"""Finds the source files under the paths that the user names."""

import os
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from ..errors import ArchgenError, Place

SUFFIXES = ".cu .cuh .h .hh .hpp .hxx .inl .inc .tpp .ipp .c .cc .cpp .cxx"


def find_sources(
    paths: Sequence[Path], excluded: Sequence[str], warn: Callable[[str], None]
) -> list[Path]:
    """Each file once, however many links lead to it. A named file may have any suffix."""
    seen: set[str] = set()

    def is_new(path: Path) -> bool:
        real = os.path.realpath(path)
        is_first = real not in seen and not _is_excluded(path, excluded)
        if is_first:
            seen.add(real)
        return is_first

    def walk(top: Path) -> Iterator[Path]:
        def unreadable(error: OSError) -> None:
            warn(f"{error.filename}: skipped: {error.strerror}")

        for parent, children, names in os.walk(top, onerror=unreadable, followlinks=True):
            children[:] = [
                child
                for child in sorted(children)
                if child != ".git" and is_new(Path(parent, child))
            ]
            for path in (Path(parent, name) for name in sorted(names)):
                if path.suffix.lower() in SUFFIXES.split():
                    yield from filter(is_new, [path])
                elif path.is_symlink() and not path.exists():
                    warn(f"{path}: skipped: the link is broken, or loops")

    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise ArchgenError("no such file or directory", Place(str(path)))
        if is_new(path):
            found += walk(path) if path.is_dir() else [path]
    if not found and not excluded:
        named = ", ".join(map(str, paths))
        raise ArchgenError(f"{named}: no source files there; looked for {SUFFIXES}")
    return found


def _is_excluded(path: Path, globs: Sequence[str]) -> bool:
    """A glob may match any whole run of the path's parts."""
    text = f"/{path.as_posix()}/"
    return any(fnmatch(text, f"*/{glob.removeprefix('./').strip('/')}/*") for glob in globs)
