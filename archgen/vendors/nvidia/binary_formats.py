"""Tells kinds of binaries apart by their headers. Their GPU code is cuobjdump's to read."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ...errors import ArchgenError, Place

MAGIC_BYTES = 8

_ELF = b"\x7fELF"
_ARCHIVE = b"!<arch>\n"
_FATBIN = b"\x50\xed\x55\xba"
_WINDOWS = b"MZ"
_ELF64_HEADER = struct.Struct("<4xB11xHH20xQ10xHHH")
_ELF64_SECTION = struct.Struct("<24xQQI20x")
_CLASS_64, _RELOCATABLE, _MACHINE_CUDA, _INDEX_IS_ELSEWHERE = 2, 1, 190, 0xFFFF
_MEMBER_HEADER = struct.Struct("48x10s2x")
_SECTION_OF_RELOCATABLE_CODE = b"__nv_relfatbin"


class Format(NamedTuple):
    is_cubin: bool = False
    is_linked: bool = False  # an executable or a shared library
    has_relocatable_code: bool = False  # some of it was compiled with -rdc
    members: tuple["Format", ...] = ()  # a static library's ELF objects


def is_binary(name: str, start: bytes) -> bool:
    is_windows_library = start.startswith(_WINDOWS) and name.endswith((".dll", ".pyd"))
    return is_windows_library or start.startswith((_ELF, _ARCHIVE, _FATBIN))


def format_of(path: Path, name: str) -> Format:
    """Reads a binary's headers, and raises if it is truncated: cuobjdump would not say so."""
    with path.open("rb") as file:
        start = file.read(MAGIC_BYTES)
        try:
            if start == _ARCHIVE:
                return Format(members=tuple(_members(file)))
            return _elf(file, 0) if start.startswith(_ELF) else Format()
        except (struct.error, ValueError, OverflowError):
            problem = "it is truncated or damaged; build or download it again"
            raise ArchgenError(problem, Place(name)) from None


def _read(file: BinaryIO, offset: int, size: int) -> bytes:
    if offset + size > file.seek(0, 2):
        raise ValueError("past the end")
    file.seek(offset)
    return file.read(size)


def _elf(file: BinaryIO, start: int) -> Format:
    header = _ELF64_HEADER.unpack(_read(file, start, _ELF64_HEADER.size))
    bits, kind, machine, table, entry_size, entries, names_index = header
    if bits != _CLASS_64 or not table:
        return Format(is_linked=kind != _RELOCATABLE)

    def section(index: int) -> tuple[int, int, int]:
        entry = _read(file, start + table + index * entry_size, _ELF64_SECTION.size)
        return _ELF64_SECTION.unpack(entry)

    section(max(entries - 1, 0))  # the table usually ends the file
    if machine == _MACHINE_CUDA:
        return Format(is_cubin=True, has_relocatable_code=kind == _RELOCATABLE)
    offset, size, _ = section(section(0)[2] if names_index == _INDEX_IS_ELSEWHERE else names_index)
    return Format(
        is_linked=kind != _RELOCATABLE,
        has_relocatable_code=_SECTION_OF_RELOCATABLE_CODE in _read(file, start + offset, size),
    )


def _members(file: BinaryIO) -> Iterator[Format]:
    offset, end = len(_ARCHIVE), file.seek(0, 2)
    while offset < end:
        (digits,) = _MEMBER_HEADER.unpack(_read(file, offset, _MEMBER_HEADER.size))
        start, size = offset + _MEMBER_HEADER.size, int(digits)
        if not 0 <= size <= end - start:
            raise ValueError("past the end")
        if _read(file, start, min(size, len(_ELF))) == _ELF:
            yield _elf(file, start)
        offset = start + size + size % 2
