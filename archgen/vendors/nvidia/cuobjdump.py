"""Asks NVIDIA's cuobjdump for the images and kernels in one binary."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...errors import ArchgenError, Place
from ...programs import DEFAULT_TIMEOUT, Run, Stream
from ..binary_formats import Format
from .listing import Listing, Resources
from .targets import CudaImage, Target
from .toolkit import find_program

_SECONDS_PER_BYTE = 0.5 / (1 << 20)
_EMPTY_LINE = os.linesep.encode() * 2
_ENDING_BYTES = 1000

# Each starts with a literal, which lets the engine skip through hundreds of megabytes of PTX.
_HEADING = re.compile(rb"Fatbin (\w+) code:\s+=+\s+arch = (\w+)\s+code version = \[(\d+),(\d+)\]")
_ENTRY = re.compile(rb"entry (?<=\.entry )([\w$]+)")
# Only a kernel has a bank of parameters, CONSTANT[0].
_KERNEL = re.compile(rb"Function (\S+):\s+REG:(\d+) STACK:(\w+) SHARED:(\d+) .*CONSTANT\[0\]")
_MEMBER = re.compile(rb"member (?<![^\n]member ).*:\r?\n")
# The ELF header calls an `f` cubin plain.
_CUBIN_TARGET = re.compile(rb"-arch (sm_\w+)|(?i:elf): .*?\bsm=(\w+)")
_NO_CODE = "does not contain device code"


class Cuobjdump:
    def __init__(self, named: str | None = None, timeout: float | None = None) -> None:
        package = "nvidia-cuda-cuobjdump"
        self.path = named or find_program("cuobjdump", "--cuobjdump PATH", package)
        self.timeout = timeout

    def read(self, path: Path, name: str, kind: Format) -> Listing:
        listing = self._read_images(path, name, kind)
        if kind.is_linked and kind.has_relocatable_code:
            self._add_relocatable_ptx(listing, path, name)
        return listing

    def _read_images(self, path: Path, name: str, kind: Format) -> Listing:
        """Lists the binary's images and their kernels.

        Only the text of PTX tells which kernels it has. -all would add a device link's inputs.
        """
        listing, members = Listing(), iter(kind.members)
        part = listing.add_image(self._target_of_cubin(path, name)) if kind.is_cubin else None
        patterns = (_HEADING, _KERNEL, _ENTRY, *([_MEMBER] if kind.members else []))
        member, images = kind, set[CudaImage]()
        for found in self._matches(patterns, path, name, "-res-usage", "-ptx"):
            if found.re is _MEMBER:
                listing.end_object(images)
                member, images = next(members, Format()), set()
            elif found.re is _HEADING:
                if part := listing.add(found):
                    images.add(part.image)
            elif part:
                symbol = sys.intern(found[1].decode(errors="replace"))
                part.add(symbol)
                if found.re is _KERNEL:
                    stack = int(found[3]) if found[3].isdigit() else None
                    figures = int(found[2]), stack, int(found[4])
                    is_final = member.is_linked or not member.has_relocatable_code
                    listing.usages.add(Resources(symbol, part.image.target, *figures, is_final))
        listing.end_object(images)
        if next(members, None) is not None:
            problem = "cuobjdump stopped at a member that is not an object file"
            raise ArchgenError(f"{problem}; unpack it with `ar x`, and inspect those", Place(name))
        return listing

    def _add_relocatable_ptx(self, listing: Listing, path: Path, name: str) -> None:
        """Adds the PTX that the driver can link for a later GPU, without the dropped kernels."""
        linked = set().union(*listing.kernels.values())
        part = None
        for found in self._matches((_HEADING, _ENTRY), path, name, "-all", "-ptx"):
            if found.re is _HEADING:
                part = listing.add(found) if found[1] == b"ptx" else None
            elif part and (not linked or found[1].decode() in linked):
                part.add(found[1].decode())

    def _target_of_cubin(self, path: Path, name: str) -> CudaImage:
        blocks = self._output(path, name, "-elf")
        found = [each for block in blocks for each in _CUBIN_TARGET.findall(block)]
        if not found:
            problem = f"{self.path} cannot read this cubin; use that of the toolkit which built it"
            raise ArchgenError(problem, Place(name))
        return CudaImage(Target.parse(b"".join(max(found)).decode()))

    def _matches(
        self, patterns: Sequence[re.Pattern[bytes]], path: Path, name: str, *options: str
    ) -> Iterator[re.Match[bytes]]:
        for block in self._output(path, name, *options):
            found = [each for pattern in patterns for each in pattern.finditer(block)]
            yield from sorted(found, key=re.Match.start)

    def _output(self, path: Path, name: str, *options: str) -> Iterator[bytes]:
        """Yields cuobjdump's output in blocks that end at an empty line, which no match spans."""
        timeout = self.timeout or DEFAULT_TIMEOUT + path.stat().st_size * _SECONDS_PER_BYTE
        stream = Stream([self.path, *options, str(path)], timeout)
        rest = ending = b""
        for block in stream:
            ending = (ending + block[-_ENDING_BYTES:])[-_ENDING_BYTES:]
            whole, gap, rest = (rest + block).rpartition(_EMPTY_LINE)
            yield whole + gap
        yield rest
        text = ending.decode(errors="replace").replace(str(path), name)
        if stream.status and _NO_CODE not in text:
            said = re.search(r"cuobjdump \w+ *: (.*)", text)
            problem = f"cuobjdump {Run(stream.status, said[1] if said else text).describe()}"
            fix = "it may be truncated, or need a newer cuobjdump"
            raise ArchgenError(f"{problem}; {fix}", Place(name))
