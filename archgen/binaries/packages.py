"""Reads the members of wheels and other zip files, and looks into tar files."""

import lzma
import shutil
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO

from ..errors import ArchgenError, Place, quoted
from ..vendors.binary_formats import DAMAGED, MAGIC_BYTES

if sys.version_info >= (3, 14):
    import tarfile
    import zipfile

    from compression.zstd import ZstdError
else:
    from backports.zstd import ZstdError, tarfile, zipfile

MAX_UNPACKED_BYTES = 16 << 30

_ENCRYPTED = 1  # among a member's flags
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, ZstdError, EOFError)


class Wheel:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        """`stack` keeps the file open."""
        self.place = Place(str(path))
        with self._reading():
            self._file = stack.enter_context(zipfile.ZipFile(path))

    def members(self) -> list[str]:
        """The names of its files. A link is left out, as what it leads to is a member too."""
        members = self._file.infolist()
        # zipfile reads no more of a member than the size that it declares.
        if sum(each.file_size for each in members) > MAX_UNPACKED_BYTES:
            problem = f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB"
            raise ArchgenError(f"{problem}; inspect its files one by one", self.place)
        for member in members:
            inner = PureWindowsPath(member.filename)  # which splits at either slash
            if inner.anchor or ".." in inner.parts:
                problem = f"{quoted(member.filename)} would unpack outside its folder"
                raise ArchgenError(f"{problem}; do not install this wheel", self.place)
            if member.flag_bits & _ENCRYPTED:
                raise ArchgenError("it is encrypted; unpack it, and inspect that", self.place)
        return [x.filename for x in members if not stat.S_ISLNK(x.external_attr >> 16)]

    @contextmanager
    def open(self, member: str) -> Iterator[IO[bytes]]:
        with self._reading(), self._file.open(member) as packed:
            yield packed

    def unpack(self, member: str, copy: Path) -> None:
        with self.open(member) as packed, copy.open("wb") as file:
            shutil.copyfileobj(packed, file)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise ArchgenError(f"{DAMAGED} ({error})", self.place) from None
        except NotImplementedError:
            problem = "archgen does not know how it is compressed"
            raise ArchgenError(f"{problem}; unpack it, and inspect that", self.place) from None
        except OSError as error:
            raise ArchgenError(f"cannot read it: {error.strerror or error}", self.place) from None


def may_hold(file: IO[bytes], is_zip: bool, is_wanted: Callable[[str, bytes], bool]) -> bool:
    """Whether a zip or tar file is unreadable, or has a member with such a name and start."""
    try:
        if is_zip:
            with zipfile.ZipFile(file) as packed:
                names = packed.namelist()
                return any(is_wanted(x, packed.open(x).read(MAGIC_BYTES)) for x in names)
        with tarfile.open(fileobj=file, mode="r|*") as tar:
            members = ((x.name, tar.extractfile(x)) for x in tar if x.isfile())
            return any(data and is_wanted(name, data.read(MAGIC_BYTES)) for name, data in members)
    except (*_DAMAGE, OSError, RuntimeError):
        return True
