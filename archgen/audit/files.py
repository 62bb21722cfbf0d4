"""Finds the source files under the paths that the user names."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from ..errors import ArchgenError, Place
from ..files import absolute_path, display

_COMPILED = (".cu", ".hip", ".c", ".cc", ".cpp", ".cxx")
_SUFFIXES = (*_COMPILED, ".cuh", ".h", ".hh", ".hpp", ".hxx", ".inl", ".inc", ".tpp", ".ipp")


def is_compiled(path: Path) -> bool:
    """Whether the file is named as a source file, and not as a header."""
    return path.suffix.lower() in _COMPILED


class Tree:
    """The paths that the user named, without what is excluded."""

    def __init__(self, paths: Sequence[Path], globs: Sequence[str]) -> None:
        self.paths, self.globs = paths, globs
        self.excluded = 0
        self._folders = [absolute_path(each) for each in paths if each.is_dir()]
        # A hook names the files that a commit changes, and none of them need be ours to judge.
        self.may_be_all_left_out = not self._folders

    def is_excluded(self, path: Path) -> bool:
        """Whether a glob excludes the file.

        A file outside the named folders is matched by its path from the working directory.
        """
        absolute = absolute_path(path)
        top = next((each for each in self._folders if absolute.is_relative_to(each)), None)
        if top is None:
            below = display(absolute) if absolute.is_relative_to(Path.cwd()) else absolute.name
            return _matches(Path(below).as_posix(), self.globs)
        return top in self._excluded_folders or (absolute != top and self._matches_below(path, top))

    @cached_property
    def _excluded_folders(self) -> set[Path]:
        """The named folders that a glob matches. One that holds the working directory stays."""
        here = Path.cwd()
        shared = Path(os.path.commonpath([absolute_path(each).parent for each in self.paths]))
        excluded = set()
        for folder in (each for each in self._folders if not here.is_relative_to(each)):
            is_from_here = folder.is_relative_to(here) and here.is_relative_to(shared)
            if self._matches_below(folder, here if is_from_here else shared):
                excluded.add(folder)
        return excluded

    def _matches_below(self, path: Path, top: Path) -> bool:
        # A glob with several parts may also spell the folders above.
        spelled_out = [glob for glob in self.globs if "/" in glob.strip("/")]
        return _matches(absolute_path(path).relative_to(top).as_posix(), self.globs) or (
            _matches(path.as_posix(), spelled_out) and not _matches(top.as_posix(), spelled_out)
        )

    def sources(self, is_cuda: Callable[[Path], bool], warn: Callable[[str], None]) -> list[Path]:
        """The source files, each once however many links lead to it.

        A file may have any suffix if the user named it, or if `is_cuda` holds for it.
        """
        seen: set[str] = set()

        def is_new(path: Path) -> bool:
            real = os.path.realpath(path)
            if real in seen:
                return False
            if self.globs and self.is_excluded(path):
                self.excluded += 1
                return False
            seen.add(real)
            return True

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
                    if path.suffix.lower() in _SUFFIXES or is_cuda(path):
                        yield from filter(is_new, [path])
                    elif path.is_symlink() and not path.exists():
                        warn(f"{path}: skipped: the link is broken, or loops")

        found: list[Path] = []
        for path in self.paths:
            if not path.exists():
                raise ArchgenError("no such file or directory", Place(str(path)))
            if is_new(path):
                found += walk(path) if path.is_dir() else [path]
            elif path.is_dir() and self.is_excluded(path):
                warn(f"{path}: left out by --exclude")
        if not found and not self.excluded:
            named = ", ".join(map(str, self.paths))
            raise ArchgenError(f"{named}: no source files there; looked for {' '.join(_SUFFIXES)}")
        if not found and not self.may_be_all_left_out:
            raise ArchgenError("every file is excluded, so nothing was audited")
        return found


def _matches(path: str, globs: Sequence[str]) -> bool:
    """Whether one of the globs matches any run of whole parts of the path."""
    patterns = (glob.removeprefix("./").removeprefix("**/").removesuffix("/**") for glob in globs)
    return any(fnmatch(f"/{path}/", f"*/{pattern.strip('/')}/*") for pattern in patterns)


def matches_glob(path: str, glob: str) -> bool:
    """Matches a glob of the configuration: * stays within a folder, and ** may cross any number."""
    parts = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
    pattern = re.sub(r"\*\*/?|.", lambda x: parts.get(x[0]) or re.escape(x[0]), glob)
    return re.fullmatch(f"{pattern}(?:/.*)?", path) is not None
