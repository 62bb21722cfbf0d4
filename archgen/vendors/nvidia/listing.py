"""NVIDIA's images and kernels in one binary."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ...model.versions import Version
from ..binary_formats import NotRead
from .ptx import without_comments
from .targets import CudaImage, Kind, Target

_KINDS: dict[bytes, Kind] = {b"elf": "cubin", b"ptx": "ptx", b"nvvm": "lto"}
_PTX_HEADER = re.compile(r"\.version\s+(\d+)\.(\d+)\s+\.target\s+(\w+)")


class Resources(NamedTuple):
    symbol: str
    target: Target
    registers: int
    stack: int | None  # None if recursion or a pointer to a function hides it
    shared: int  # as cuobjdump counts it
    is_final: bool  # false until the device link, for code that was compiled with -rdc


class Part(NamedTuple):
    """One source file's share of an image."""

    image: CudaImage
    holders: list[set[str]]

    def add(self, symbol: str) -> None:
        for each in self.holders:
            each.add(symbol)


@dataclass
class Listing:
    kernels: dict[CudaImage, set[str]] = field(default_factory=dict)
    ptx: dict[tuple[CudaImage, Version], set[str]] = field(default_factory=dict)  # by its version
    usages: set[Resources] = field(default_factory=set)
    lto_alone: set[CudaImage] = field(default_factory=set)  # of objects that have nothing else
    unread: set[str] = field(default_factory=set)  # describes each image of an unknown kind

    def add_image(self, image: CudaImage, version: Version | None = None) -> Part:
        holders = [self.kernels.setdefault(image, set())]
        if image.is_ptx and version:
            holders.append(self.ptx.setdefault((image, version), set()))
        return Part(image, holders)

    def add(self, heading: re.Match[bytes]) -> Part | None:
        """Adds the image under one of cuobjdump's headings: its kind, target and version."""
        target = Target.match(heading[2].decode())
        if target is None or heading[1] not in _KINDS:
            self.unread.add(f"{heading[1].decode()} code for {heading[2].decode()}")
            return None
        version = Version(int(heading[3]), int(heading[4]))
        return self.add_image(CudaImage(target, _KINDS[heading[1]]), version)

    def end_object(self, images: set[CudaImage]) -> None:
        """LTO code does not show its kernels. If it is all there is, a description stands in."""
        if images and all(each.kind == "lto" for each in images):
            self.lto_alone |= images
            built_for = " and ".join(map(str, sorted(images)))
            for image in images:
                self.kernels[image].add(f"the kernels that are built for {built_for}")


def read_ptx(path: Path) -> Listing:
    """Lists a file of PTX, which cuobjdump does not take."""
    text = without_comments(path.read_text("ascii", errors="replace"))
    header = _PTX_HEADER.search(text)
    target = Target.match(header[3]) if header else None
    if not header or not target:
        raise NotRead("it has no .version and .target, as PTX must; build it again")
    listing = Listing()
    part = listing.add_image(CudaImage(target, "ptx"), Version(int(header[1]), int(header[2])))
    for symbol in re.findall(r"\.entry\s+([\w$]+)", text):
        part.add(symbol)
    return listing
