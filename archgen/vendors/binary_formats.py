"""Tells kinds of binaries apart by their headers. Their GPU code is each vendor's to read."""

import struct
from collections.abc import Sequence
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..errors import ArchgenError, Place

MAGIC_BYTES = 24
DAMAGED = "it is truncated or damaged; build or download it again"
HIDDEN_CODE = "its GPU code is in no section, as with -flto; inspect the linked, unstripped file"

ARCHIVE, THIN_ARCHIVE = b"!<arch>\n", b"!<thin>\n"
MEMBER_HEADER = struct.Struct("16s32x10s2x")  # its name and its size
BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_BUNDLE = b"CCOB"
AMD_SECTION = b".hip_fatbin"

_ELF = b"\x7fELF"
_FATBIN = b"\x50\xed\x55\xba"
_WINDOWS = b"MZ"
_BITCODE = b"BC\xc0\xde"
_ELF64_HEADER = struct.Struct("<4xB11xHH20xQ10xHHH")
_ELF64_SECTION = struct.Struct("<II16xQQI20x")
_CLASS_64, _RELOCATABLE, _NO_BITS, _INDEX_IS_ELSEWHERE = 2, 1, 8, 0xFFFF
_MACHINE_CUDA, _MACHINE_AMDGPU = 190, 224
_SECTION_OF_RELOCATABLE_CODE = b"__nv_relfatbin"
_SECTIONS_OF_NVIDIA = (b".nv_fatbin", b".nvFatBinSegment", _SECTION_OF_RELOCATABLE_CODE)
_SECTIONS_OF_AMD = (AMD_SECTION, BUNDLE, b".llvm.offloading")
_SECTIONS_FOR_LTO = b".gnu.lto_"
_WINDOWS_HEADERS = 4096  # bytes, which hold the sections' names, each cut to eight
_CUT_SECTIONS_OF_NVIDIA = tuple(each[:8] for each in _SECTIONS_OF_NVIDIA)
# Host code hands its GPU code to the runtime through functions with such names.
_REGISTRATIONS = (b"RegisterFatBinary", b"RegisterLinkedBinary")


class Format(NamedTuple):
    may_hold_cuda_code: bool = True
    may_hold_amd_code: bool = False
    hides_code: bool = False  # it has GPU code that no tool can list
    is_ptx: bool = False
    is_cubin: bool = False
    is_amd_code_object: bool = False
    is_bundle: bool = False
    is_windows_library: bool = False
    is_linked: bool = False  # an executable or a shared library
    has_relocatable_code: bool = False  # some of it was compiled with -rdc
    members: tuple["Format", ...] = ()  # a static library's ELF objects
    offset: int = 0  # of a member
    size: int = 0


class NotRead(Exception):
    """A file that may hold GPU code cannot be read. The message gives cause and fix."""


class _Section(NamedTuple):
    name: int  # its offset among the names
    kind: int
    offset: int
    size: int
    link: int


def is_binary(name: str, start: bytes) -> bool:
    if start.startswith(_WINDOWS):
        return name.lower().endswith((".dll", ".pyd", ".exe"))
    if start.startswith(_BITCODE):
        return name.endswith(".o")
    return name.endswith(".ptx") or start.startswith(
        (_ELF, ARCHIVE, _FATBIN, BUNDLE, COMPRESSED_BUNDLE)
    )


def format_of(path: Path, name: str) -> Format:
    """Reads a binary's headers, and raises if it is truncated: cuobjdump would not say so."""
    with path.open("rb") as file:
        start, size = file.read(_WINDOWS_HEADERS), path.stat().st_size
        if start.startswith((BUNDLE, COMPRESSED_BUNDLE)):
            return Format(may_hold_cuda_code=False, may_hold_amd_code=True, is_bundle=True)
        if start.startswith(_WINDOWS):
            return Format(
                may_hold_cuda_code=any(each in start for each in _CUT_SECTIONS_OF_NVIDIA),
                may_hold_amd_code=AMD_SECTION[:8] in start,
                is_windows_library=True,
            )
        try:
            if start.startswith(ARCHIVE):
                return _archive(file, size)
            if start.startswith(_BITCODE):
                return Format(may_hold_cuda_code=False, hides_code=_registers_code(file, 0, size))
            if start.startswith(_ELF):
                return _elf(file, 0, size)
        except (struct.error, ValueError, OverflowError):
            raise ArchgenError(DAMAGED, Place(name)) from None
        return Format(is_ptx=not start.startswith(_FATBIN) and name.endswith(".ptx"))


def _read(file: BinaryIO, offset: int, size: int) -> bytes:
    if offset + size > file.seek(0, 2):
        raise ValueError("past the end")
    file.seek(offset)
    return file.read(size)


def _mentions(file: BinaryIO, start: int, size: int, words: Sequence[bytes]) -> bool:
    with mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        return any(data.find(each, start, start + size) >= 0 for each in words)


def _registers_code(file: BinaryIO, start: int, size: int) -> bool:
    return _mentions(file, start, size, _REGISTRATIONS)


def _elf(file: BinaryIO, start: int, size: int) -> Format:
    header = _ELF64_HEADER.unpack(_read(file, start, _ELF64_HEADER.size))
    bits, kind, machine, table, entry_size, entries, names_index = header
    is_linked = kind != _RELOCATABLE
    if bits != _CLASS_64:
        return Format(is_linked=is_linked)
    if not table:
        has_code = machine in (_MACHINE_CUDA, _MACHINE_AMDGPU) or _registers_code(file, start, size)
        return Format(may_hold_cuda_code=False, hides_code=has_code)

    def section(index: int) -> _Section:
        entry = _read(file, start + table + index * entry_size, _ELF64_SECTION.size)
        return _Section(*_ELF64_SECTION.unpack(entry))

    section(max(entries - 1, 0))  # the table usually ends the file
    if machine == _MACHINE_CUDA:
        return Format(is_cubin=True, has_relocatable_code=not is_linked)
    if machine == _MACHINE_AMDGPU:
        return Format(may_hold_cuda_code=False, may_hold_amd_code=True, is_amd_code_object=True)
    strings = section(section(0).link if names_index == _INDEX_IS_ELSEWHERE else names_index)
    names = _read(file, start + strings.offset, strings.size)
    # A file of debugging symbols keeps the sections' names, but not their contents.
    sections = map(section, range(entries or section(0).size))
    is_nvidias = any(each in names for each in _SECTIONS_OF_NVIDIA) and any(
        x.kind != _NO_BITS and names.startswith(_SECTIONS_OF_NVIDIA, x.name) for x in sections
    )
    is_amds = any(each in names for each in _SECTIONS_OF_AMD)
    is_for_lto = _SECTIONS_FOR_LTO in names and not (is_nvidias or is_amds)
    return Format(
        may_hold_cuda_code=is_nvidias,
        may_hold_amd_code=is_amds,
        hides_code=is_for_lto and _registers_code(file, start, size),
        is_linked=is_linked,
        has_relocatable_code=_SECTION_OF_RELOCATABLE_CODE in names,
    )


def _archive(file: BinaryIO, end: int) -> Format:
    members, hides_code, offset = [], False, len(ARCHIVE)
    while offset < end:
        _, digits = MEMBER_HEADER.unpack(_read(file, offset, MEMBER_HEADER.size))
        start, size = offset + MEMBER_HEADER.size, int(digits)
        if not 0 <= size <= end - start:
            raise ValueError("past the end")
        magic = _read(file, start, min(size, MAGIC_BYTES))
        if magic.startswith(_ELF):
            members.append(_elf(file, start, size)._replace(offset=start, size=size))
        elif magic.startswith((_BITCODE, ARCHIVE)):
            hides_code = hides_code or _registers_code(file, start, size)
        offset = start + size + size % 2
    is_for_windows = (
        not members and not hides_code and _mentions(file, 0, end, _CUT_SECTIONS_OF_NVIDIA)
    )
    return Format(
        may_hold_cuda_code=any(each.may_hold_cuda_code for each in members) or is_for_windows,
        may_hold_amd_code=any(each.may_hold_amd_code for each in members),
        hides_code=hides_code or any(each.hides_code for each in members),
        members=tuple(members),
    )
