"""Makes an ordinary static library of a thin one, which only names its members."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from ..errors import ArchgenError, Place
from ..vendors.binary_formats import ARCHIVE, DAMAGED, MEMBER_HEADER, THIN_ARCHIVE, NotRead

_LONG_NAMES = b"//"
_SYMBOL_TABLES = (b"/", b"/SYM64/")


def fill(thin: Path, name: str, copy: Path) -> None:
    """Writes the library with its members to `copy`. cuobjdump reads no thin one."""
    try:
        members = list(_members(thin.read_bytes()))
    except ValueError:
        raise ArchgenError(DAMAGED, Place(name)) from None
    with copy.open("wb") as file:
        file.write(ARCHIVE)
        for member in members:
            path = thin.resolve().parent / member
            if not path.is_file():
                raise NotRead(f"its member {member} is not there; inspect it where it was built")
            size = path.stat().st_size
            short = path.name.encode("ascii", "replace")[:15] + b"/"
            file.write(b"%-16s%-12d%-6d%-6d%-8d%-10d`\n" % (short, 0, 0, 0, 644, size))
            with path.open("rb") as content:
                shutil.copyfileobj(content, file)
            file.write(b"\n" * (size % 2))


def _members(data: bytes) -> Iterator[str]:
    """Yields each member's path from the archive's folder. Only the tables are stored in it."""
    offset, names = len(THIN_ARCHIVE), b""
    while offset < len(data):
        start = offset + MEMBER_HEADER.size
        if start > len(data):
            raise ValueError("past the end")
        padded, digits = MEMBER_HEADER.unpack_from(data, offset)
        name, size = padded.rstrip(), int(digits)
        if name == _LONG_NAMES or name in _SYMBOL_TABLES:
            offset = start + size + size % 2
            if not 0 <= size <= len(data) - start:
                raise ValueError("past the end")
            names = data[start : start + size] if name == _LONG_NAMES else names
            continue
        if b":" in name:
            raise NotRead("it refers to members of another library; inspect that one")
        first = int(name.strip(b"/ "))
        yield names[first : names.index(b"/\n", first)].decode()
        offset = start
