"""Finds AMD's code in a binary, and reads each kernel's metadata.

The formats are in LLVM's "User Guide for AMDGPU Backend".
"""

import io
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import msgpack
import zstandard
from elftools.common.exceptions import ELFError
from elftools.construct.core import ConstructError
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import NoteSection

from ...errors import ArchgenError, Place
from ...model.occupancy import Kernel
from ..binary_formats import AMD_SECTION, BUNDLE, DAMAGED, Format
from .bundles import Bundles, Unreadable
from .facts import SPIRV, AmdFacts
from .lists import AmdImage

_METADATA_NOTE = ("AMDGPU", 32)  # its owner and its type
_TARGET_ID = re.compile(rf"amdhsa-(?:\w*-)?((?:{AmdFacts.target_pattern}|{SPIRV})(?::\w+[+-])*)$")
_FOR_AMD = b"-amd-amdhsa"
_BITCODE, _SPIRV_MODULE = b"BC\xc0\xde", b"\x03\x02\x23\x07"
_DAMAGE = (
    *(ValueError, KeyError, TypeError, OverflowError, AssertionError),
    *(ELFError, ConstructError, zlib.error, zstandard.ZstdError, msgpack.UnpackException),
)


class Metadata(NamedTuple):
    kernel: Kernel
    stack: int | None


# One source file's kernels, by image and symbol. None is for code that is not compiled yet.
Unit = dict[AmdImage, Mapping[str, Metadata] | None]


def read_units(path: Path, name: str, kind: Format) -> list[Unit]:
    try:
        with path.open("rb") as file:
            return [unit for unit in _units(file, kind) if unit]
    except Unreadable as error:
        raise ArchgenError(str(error), Place(name)) from None
    except _DAMAGE:
        raise ArchgenError(DAMAGED, Place(name)) from None


def _units(file: BinaryIO, kind: Format) -> Iterator[Unit]:
    if kind.is_windows_library:
        raise Unreadable("archgen does not read AMD's code in a Windows library; leave it out")
    if kind.is_bundle:
        yield from map(_unit, Bundles(file, 0, file.seek(0, io.SEEK_END)))
    elif kind.members:
        for member in (each for each in kind.members if each.may_hold_amd_code):
            file.seek(member.offset)
            yield from _units(io.BytesIO(file.read(member.size)), member)
    elif kind.is_amd_code_object:
        target, kernels = _code_object(file)
        yield {_image(target): kernels}
    else:
        yield from _in_host_code(file)


def _in_host_code(file: BinaryIO) -> Iterator[Unit]:
    sections = {each.name: each for each in ELFFile(file).iter_sections()}
    if ".rocm_kpack_ref" in sections:
        raise Unreadable(
            "its AMD code is in .kpack files, which archgen does not read; leave it out"
        )
    if ".llvm.offloading" in sections and _FOR_AMD in sections[".llvm.offloading"].data():
        raise Unreadable(
            "its AMD code is in LLVM's newer offload format, which archgen does not read; if it is "
            "HIP, inspect the linked file instead"
        )
    code = sections.get(AMD_SECTION.decode())
    if code and code["sh_type"] != "SHT_NOBITS":  # as in a file of debugging symbols
        yield from map(_unit, Bundles(file, code["sh_offset"], code["sh_size"]))
    # An object that is built with -fgpu-rdc has a section for each target.
    yield _unit((name, _BITCODE) for name in sections if name.startswith(BUNDLE.decode()))


def _unit(entries: Iterable[tuple[str, bytes]]) -> Unit:
    unit: Unit = {}
    for name, code in entries:
        if _FOR_AMD.decode() in name:
            is_compiled = not code.startswith((_BITCODE, _SPIRV_MODULE))
            unit[_image(name)] = _code_object(io.BytesIO(code))[1] if is_compiled else None
    return unit


def _image(name: str) -> AmdImage:
    found = _TARGET_ID.search(name)
    if found is None:
        raise Unreadable(f"it has code for {name!r}, whose form archgen does not know; upgrade it")
    target, *settings = found[1].split(":")
    return AmdImage(target, tuple(sorted((each[:-1], each[-1]) for each in settings)))


def _code_object(file: BinaryIO) -> tuple[str, dict[str, Metadata]]:
    """The object's target, and its kernels by symbol."""
    target = ""
    kernels: dict[str, Metadata] = {}
    for note in _metadata_notes(file):
        unpacker = msgpack.Unpacker(max_buffer_size=len(note))
        unpacker.feed(note)
        for _ in range(unpacker.read_map_header()):
            key = unpacker.unpack()
            if key == "amdhsa.kernels":
                for _ in range(unpacker.read_array_header()):
                    start = unpacker.tell()
                    unpacker.skip()
                    symbol, metadata = _kernel(note[start : unpacker.tell()])
                    kernels[symbol] = metadata
            elif key == "amdhsa.target":
                target = unpacker.unpack()
            else:
                unpacker.skip()
    return target, kernels


def _metadata_notes(code_object: BinaryIO) -> list[bytes]:
    for section in ELFFile(code_object).iter_sections():
        if isinstance(section, NoteSection):
            notes: Iterable[Mapping[str, Any]] = map(vars, section.iter_notes())
            found = [x["n_descdata"] for x in notes if (x["n_name"], x["n_type"]) == _METADATA_NOTE]
            if found:
                return found
    raise Unreadable("its AMD code has no metadata in MessagePack; build it with a newer ROCm")


@lru_cache(maxsize=4096)  # a kernel's entry is often the same for all targets of a generation
def _kernel(packed: bytes) -> tuple[str, Metadata]:
    entry = msgpack.unpackb(packed)
    kernel = Kernel(
        registers=entry[".vgpr_count"],
        static_shared=entry[".group_segment_fixed_size"],
        max_threads=entry[".max_flat_workgroup_size"],
        sgprs=entry[".sgpr_count"],
        warp_size=entry[".wavefront_size"],
        cu_mode=not entry.get(".workgroup_processor_mode", True),
    )
    stack = None if entry.get(".uses_dynamic_stack") else entry[".private_segment_fixed_size"]
    return sys.intern(entry[".name"]), Metadata(kernel, stack)
