"""Tells kinds of binaries apart by their headers. Their GPU code is each vendor's to read."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..errors import ArchgenError, Place

MAGIC_BYTES = 24
DAMAGED = "it is truncated or damaged; build or download it again"

BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_BUNDLE = b"CCOB"
AMD_SECTION = b".hip_fatbin"

_ELF = b"\x7fELF"
_ARCHIVE = b"!<arch>\n"
_FATBIN = b"\x50\xed\x55\xba"
_WINDOWS = b"MZ"
_ELF64_HEADER = struct.Struct("<4xB11xHH20xQ10xHHH")
_ELF64_SECTION = struct.Struct("<24xQQI20x")
_CLASS_64, _RELOCATABLE, _INDEX_IS_ELSEWHERE = 2, 1, 0xFFFF
_MACHINE_CUDA, _MACHINE_AMDGPU = 190, 224
_MEMBER_HEADER = struct.Struct("48x10s2x")
_SECTION_OF_RELOCATABLE_CODE = b"__nv_relfatbin"
_SECTIONS_OF_NVIDIA = (b".nv_fatbin", b".nvFatBinSegment", _SECTION_OF_RELOCATABLE_CODE)
_SECTIONS_OF_AMD = (AMD_SECTION, BUNDLE, b".llvm.offloading")
_WINDOWS_HEADERS = 4096  # bytes, which hold the sections' names, each cut to eight


class Format(NamedTuple):
    may_hold_cuda_code: bool = True
    may_hold_amd_code: bool = False
    is_cubin: bool = False
    is_amd_code_object: bool = False
    is_bundle: bool = False
    is_windows_library: bool = False
    is_linked: bool = False  # an executable or a shared library
    has_relocatable_code: bool = False  # some of it was compiled with -rdc
    members: tuple["Format", ...] = ()  # a static library's ELF objects
    offset: int = 0  # of a member
    size: int = 0


def is_binary(name: str, start: bytes) -> bool:
    is_windows_library = start.startswith(_WINDOWS) and name.endswith((".dll", ".pyd"))
    return is_windows_library or start.startswith(
        (_ELF, _ARCHIVE, _FATBIN, BUNDLE, COMPRESSED_BUNDLE)
    )


def format_of(path: Path, name: str) -> Format:
    """Reads a binary's headers, and raises if it is truncated: cuobjdump would not say so."""
    with path.open("rb") as file:
        start = file.read(_WINDOWS_HEADERS)
        if start.startswith((BUNDLE, COMPRESSED_BUNDLE)):
            return Format(may_hold_cuda_code=False, may_hold_amd_code=True, is_bundle=True)
        if start.startswith(_WINDOWS):
            return Format(may_hold_amd_code=AMD_SECTION[:8] in start, is_windows_library=True)
        try:
            if start.startswith(_ARCHIVE):
                members = tuple(_members(file))
                return Format(
                    may_hold_cuda_code=any(x.may_hold_cuda_code for x in members) or not members,
                    may_hold_amd_code=any(x.may_hold_amd_code for x in members),
                    members=members,
                )
            return _elf(file, 0) if start.startswith(_ELF) else Format()
        except (struct.error, ValueError, OverflowError):
            raise ArchgenError(DAMAGED, Place(name)) from None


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
    if machine == _MACHINE_AMDGPU:
        return Format(may_hold_cuda_code=False, may_hold_amd_code=True, is_amd_code_object=True)
    offset, size, _ = section(section(0)[2] if names_index == _INDEX_IS_ELSEWHERE else names_index)
    names = _read(file, start + offset, size)
    return Format(
        may_hold_cuda_code=any(each in names for each in _SECTIONS_OF_NVIDIA),
        may_hold_amd_code=any(each in names for each in _SECTIONS_OF_AMD),
        is_linked=kind != _RELOCATABLE,
        has_relocatable_code=_SECTION_OF_RELOCATABLE_CODE in names,
    )


def _members(file: BinaryIO) -> Iterator[Format]:
    offset, end = len(_ARCHIVE), file.seek(0, 2)
    while offset < end:
        (digits,) = _MEMBER_HEADER.unpack(_read(file, offset, _MEMBER_HEADER.size))
        start, size = offset + _MEMBER_HEADER.size, int(digits)
        if not 0 <= size <= end - start:
            raise ValueError("past the end")
        if _read(file, start, min(size, len(_ELF))) == _ELF:
            yield _elf(file, start)._replace(offset=start, size=size)
        offset = start + size + size % 2
