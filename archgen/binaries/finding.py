"""Finds the binaries in files, folders and wheels."""

import os
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile, ZipInfo

from ..errors import ArchgenError, Place, quoted
from ..vendors.binary_formats import MAGIC_BYTES, is_binary

MAX_UNPACKED_BYTES = 16 << 30

_ZIP = b"PK\x03\x04"
_OF_CMAKE = re.compile(r"CMakeFiles/\d+\.\d+[^/]*/")  # what it builds to test the compiler


class Found(NamedTuple):
    name: str  # for people: acme.whl/acme/_C.so
    named_as: Path  # the argument that led to it
    source: Path | tuple[ZipFile, ZipInfo]

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """Gives the binary's path. A wheel's member is unpacked for as long as it is needed."""
        if isinstance(self.source, Path):
            yield self.source.absolute()
            return
        wheel, member = self.source
        with tempfile.TemporaryDirectory(prefix="archgen-") as folder:
            copy = Path(folder, "binary")
            with _reading(self.name), wheel.open(member) as packed, copy.open("wb") as file:
                shutil.copyfileobj(packed, file)
            yield copy


def binaries_in(named: Path, wheels: ExitStack) -> Iterator[Found]:
    """Yields the binaries in a file, folder or wheel. `wheels` keeps the wheels open."""
    if not named.exists():
        raise ArchgenError("no such file or directory", Place(str(named)))
    for path in _files(named):
        with _reading(str(path)), path.open("rb") as file:
            start = file.read(MAGIC_BYTES)
        if path.suffix == ".whl" or (path == named and start.startswith(_ZIP)):
            with _reading(str(path)):
                yield from _members(path, named, wheels.enter_context(ZipFile(path)))
        elif is_binary(path.name, start):
            yield Found(path.as_posix(), named, path)


def _files(named: Path) -> Iterator[Path]:
    """Yields each file once, under its own name if links such as libacme.so.1 lead to it."""
    listed = [named]
    if named.is_dir():
        below = (
            x for x in named.rglob("*") if not _OF_CMAKE.search(x.relative_to(named).as_posix())
        )
        listed = sorted(below, key=lambda x: (x.is_symlink(), x))
    seen = set()
    for path in filter(Path.is_file, listed):
        if (real := os.path.realpath(path)) not in seen:
            seen.add(real)
            yield path


def _members(path: Path, named: Path, wheel: ZipFile) -> Iterator[Found]:
    members, place = wheel.infolist(), Place(str(path))
    # zipfile reads no more of a member than the size that it declares.
    if sum(each.file_size for each in members) > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES >> 30} GiB"
        raise ArchgenError(f"it unpacks to more than {limit}; inspect its files singly", place)
    for member in members:
        inner = PureWindowsPath(member.filename)  # which splits at either slash
        if inner.anchor or ".." in inner.parts:
            problem = f"{quoted(member.filename)} would unpack outside its folder"
            raise ArchgenError(f"{problem}; do not install this wheel", place)
        with wheel.open(member) as packed:
            if is_binary(member.filename, packed.read(MAGIC_BYTES)):
                yield Found(f"{path.as_posix()}/{member.filename}", named, (wheel, member))


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError) as error:
        problem = f"it is truncated or damaged ({error}); build or download it again"
        raise ArchgenError(problem, Place(name)) from None
    except OSError as error:
        raise ArchgenError(f"cannot read it: {error.strerror}", Place(name)) from None
