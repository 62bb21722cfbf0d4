"""Finds the binaries in files, folders and wheels, and names what it cannot look into."""

import os
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import ArchgenError, Place
from ..vendors.binary_formats import MAGIC_BYTES, THIN_ARCHIVE, is_binary
from . import thin_archives

_ZIP = b"PK\x03\x04"
_OF_CMAKE = re.compile(r"CMakeFiles/\d+\.\d+[^/]*$")  # what it builds to test the compiler
_BINARY = r"\.(?:so(?:\.\d+)*|a|o|dll|pyd|cubin|fatbin|hsaco|hipfb)"
_NAMED_AS_A_BINARY = re.compile(rf"{_BINARY}$")
_NAMED_AS_A_ZIP = re.compile(r"\.(?:whl|zip|egg|jar|nupkg)$")
_NAMED_AS_A_TAR = re.compile(r"\.(?:tar(?:\.(?:gz|bz2|xz|zst))?|tgz)$")
_PACKED_OTHERWISE = re.compile(rf"\.(?:conda|deb|rpm|7z|kpack)$|{_BINARY}\.(?:gz|bz2|xz|zst)$")
_LINKER_SCRIPT = re.compile(rb"^\s*(?:INPUT|GROUP)\s*\(", re.MULTILINE)
_SCRIPT_BYTES = 4096


class Found(NamedTuple):
    name: str  # for people: acme.whl/acme/_C.so
    named_as: Path  # the argument that led to it
    source: Path | Callable[[Path], None]  # the file, or what writes a copy of it

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Gives the binary's path. A wheel's member is unpacked for as long as it is needed."""
        if isinstance(self.source, Path):
            yield self.source.absolute()
            return
        with tempfile.TemporaryDirectory(prefix="archgen-") as folder:
            copy = Path(folder, "binary")
            self.source(copy)
            yield copy


class LeftOut(NamedTuple):
    name: str
    reason: str  # the cause and the fix
    may_hold_code: bool = True

    def __str__(self) -> str:
        return f"{self.name}: left out: {self.reason}"


def binaries_in(named: Path, wheels: ExitStack) -> Iterator[Found | LeftOut]:
    """Yields the binaries in a file, folder or wheel. `wheels` keeps the wheels open."""
    if not named.exists():
        raise ArchgenError("no such file or directory", Place(str(named)))
    for each in _files(named):
        if isinstance(each, LeftOut):
            yield each
            continue
        try:
            yield from _in_file(each, named, wheels)
        except OSError as error:
            yield _unreadable(each, error)


def _files(named: Path) -> Iterator[Path | LeftOut]:
    """Yields each file once, under its own name if links such as libacme.so.1 lead to it."""
    files, seen = [], set()
    pending, links = [named], list[Path]()
    while pending or links:
        # A link waits until all that has a name of its own is seen.
        path = pending.pop() if pending else links.pop(0)
        if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises if it may not look)
            may_hold_code = not path.suffix or _is_named_as_code(path.name)
            yield LeftOut(path.as_posix(), "the link is broken; remove it", may_hold_code)
            continue
        if (real := path.resolve()) in seen:
            continue
        seen.add(real)
        if path.is_file():
            files.append(path)
        elif path.is_dir() and (path == named or not _OF_CMAKE.search(path.as_posix())):
            try:
                for child in sorted(path.iterdir()):
                    (links if child.is_symlink() else pending).append(child)
            except OSError as error:
                yield _unreadable(path, error)
    yield from sorted(files)


def _in_file(path: Path, named: Path, wheels: ExitStack) -> Iterator[Found | LeftOut]:
    name = path.as_posix()
    with path.open("rb") as file:
        start = file.read(MAGIC_BYTES)
        is_zip = start.startswith(_ZIP) and (path == named or _NAMED_AS_A_ZIP.search(name))
        if path.suffix == ".whl" or is_zip:
            yield from _in_wheel(path, named, wheels)
        elif start.startswith(THIN_ARCHIVE):
            yield Found(name, named, partial(thin_archives.fill, path, name))
        elif is_binary(name, start):
            yield Found(name, named, path)
        else:
            yield from _if_suspect(name, file)


def _in_wheel(path: Path, named: Path, wheels: ExitStack) -> Iterator[Found | LeftOut]:
    from .packages import Wheel  # its libraries would slow every use of the Python API

    wheel = Wheel(path, wheels)
    for member in wheel.members():
        name = f"{path.as_posix()}/{member}"
        with wheel.open(member) as file:
            if is_binary(name, file.read(MAGIC_BYTES)):
                yield Found(name, named, partial(wheel.unpack, member))
            else:
                yield from _if_suspect(name, file)


def _if_suspect(name: str, file: IO[bytes]) -> Iterator[LeftOut]:
    """Names a file that is no binary, if it is named like one or may have one inside."""
    if not _is_named_as_code(name):
        return
    file.seek(0)
    if not _NAMED_AS_A_BINARY.search(name):
        if _PACKED_OTHERWISE.search(name) or _may_hold_code(name, file):
            yield LeftOut(name, "it may have binaries inside; unpack it, and inspect those")
    elif not (start := file.read(_SCRIPT_BYTES)):
        yield LeftOut(name, "it is empty; build or download it again")
    elif _LINKER_SCRIPT.search(start):
        yield LeftOut(name, "it is a linker script; inspect the libraries that it names", False)
    else:
        yield LeftOut(name, "it is damaged, or of an unknown kind; build or download it again")


def _may_hold_code(name: str, file: IO[bytes]) -> bool:
    from .packages import may_hold

    def is_wanted(member: str, start: bytes) -> bool:
        return is_binary(member, start) or _is_named_as_code(member)

    return may_hold(file, _NAMED_AS_A_ZIP.search(name) is not None, is_wanted)


def _is_named_as_code(name: str) -> bool:
    patterns = (_NAMED_AS_A_BINARY, _NAMED_AS_A_ZIP, _NAMED_AS_A_TAR, _PACKED_OTHERWISE)
    return any(each.search(name) for each in patterns)


def _unreadable(path: Path, error: OSError) -> LeftOut:
    return LeftOut(path.as_posix(), f"cannot read it: {error.strerror}")
