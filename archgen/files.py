"""Reads users' files within a size limit, and writes files whole or not at all."""

import json
import os
import re
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .errors import ArchgenError, Place, syntax_fix

MAX_FILE_BYTES = 1 << 20
MAX_TEMPLATE_FILES = 2000

_STAGED = re.compile(r"\.(.+)\.[0-9a-f]{8}\.archgen-tmp")


class Input(NamedTuple):
    """A file's bytes, and its name for messages."""

    name: str
    data: bytes

    def text(self) -> str:
        try:
            return self.data.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            raise self.not_utf8(error.start) from None

    def json(self, fix: str) -> Any:
        try:
            return json.loads(self.data)
        except json.JSONDecodeError as error:
            place = Place(self.name, error.lineno, error.colno)
            line = error.doc.split("\n")[error.lineno - 1].removesuffix("\r")
            rest = error.doc[error.pos :]
            if rest.startswith(("/", "#")):
                fix = "JSON has no comments, so remove this one"
            elif error.doc[: error.pos].rstrip().endswith(",") and rest.startswith(("]", "}")):
                fix = "remove the comma before this bracket"
            problem = f"not valid JSON: {error.msg}; {syntax_fix(line, fix)}"
            raise ArchgenError(problem, place) from None
        except UnicodeDecodeError as error:
            raise self.not_utf8(error.start) from None

    def not_utf8(self, offset: int) -> ArchgenError:
        line = self.data.count(b"\n", 0, offset) + 1
        return ArchgenError("this is not UTF-8 text; save it as UTF-8", Place(self.name, line))


def display(path: Path) -> str:
    """A path as the user would type it."""
    here = Path.cwd()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def absolute_path(path: Path) -> Path:
    """The absolute path, with no `..` in it. Unlike `resolve`, it does not follow links."""
    return Path(os.path.normpath(path.absolute()))


def read_input(path: Path, limit: int = MAX_FILE_BYTES) -> Input:
    name = display(path)
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise ArchgenError(f"cannot read it: {error.strerror}", Place(name)) from None
    if len(data) > limit:
        raise ArchgenError(f"larger than {limit >> 20} MiB; split it", Place(name))
    return Input(name, data)


def list_templates(directory: Path) -> dict[str, Path]:
    """Every file below `directory` that is not hidden, by its relative POSIX path."""
    found: dict[str, Path] = {}
    folders = 0
    pending = [(directory, frozenset[Path]())]
    while pending:
        folder, above = pending.pop()
        if (real := folder.resolve()) in above:  # a link that leads back up
            continue
        try:
            children = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
        except OSError as error:
            problem = f"cannot list it: {error.strerror}"
            raise ArchgenError(problem, Place(display(folder))) from None
        folders += 1
        if max(folders, len(found) + sum(map(Path.is_file, children))) > MAX_TEMPLATE_FILES:
            raise ArchgenError(
                f"more than {MAX_TEMPLATE_FILES} files; keep only templates in it",
                Place(display(directory)),
            )
        for child in children:
            if child.is_dir():
                pending.append((child, above | {real}))
            else:
                found[child.relative_to(directory).as_posix()] = child
    return found


def write_files(files: Mapping[Path, bytes]) -> None:
    """Stages every file before it replaces any, so that a failure changes none."""
    staged: dict[Path, Path] = {}
    path = Path()
    try:
        for path, data in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path] = path.with_name(f".{path.name}.{os.urandom(4).hex()}.archgen-tmp")
            staged[path].write_bytes(data)
            # Either may be gone: `path` if it is new, the other if a parallel run swept it away.
            with suppress(FileNotFoundError):
                staged[path].chmod(stat.S_IMODE(path.stat().st_mode))
        for path, temporary in staged.items():
            _replace(temporary, path, files[path])
    except OSError as error:
        raise ArchgenError(f"cannot write it: {error.strerror}", Place(display(path))) from None
    finally:
        for temporary in staged.values():
            temporary.unlink(missing_ok=True)


def _replace(temporary: Path, path: Path, data: bytes) -> None:
    try:
        temporary.replace(path)
    except FileNotFoundError:
        # A parallel run finished first and swept our staged copy away. It may have wanted the same.
        if path.read_bytes() != data:
            write_files({path: data})


def sweep_staged(files: Collection[Path]) -> None:
    """Removes what a killed run had staged for these files."""
    for directory in {path.parent for path in files}:
        for path in directory.iterdir():
            if (staged := _STAGED.fullmatch(path.name)) and directory / staged[1] in files:
                path.unlink(missing_ok=True)
