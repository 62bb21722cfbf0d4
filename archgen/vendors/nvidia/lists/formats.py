"""Spells a set of images for nvcc, clang, CMake or PyTorch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ....errors import ArchgenError, unknown
from ..targets import PREFIXES, Image, Kind, Target
from .resolve import Resolution


@dataclass(frozen=True)
class Flags:
    """`str()` gives the items as one command line or list."""

    items: tuple[str, ...]
    notes: tuple[str, ...]
    separator: str

    def __str__(self) -> str:
        return self.separator.join(self.items)

    def __bool__(self) -> bool:
        return bool(self.items)


def _nvcc(target: Target, images: Sequence[Image]) -> list[str]:
    return [f"-gencode=arch=compute_{each.compiled_for.bare},code={each}" for each in images]


def _clang(target: Target, images: Sequence[Image]) -> list[str]:
    ptx = "--cuda-include-ptx" if images[-1].is_ptx else "--no-cuda-include-ptx"
    return [f"--cuda-gpu-arch={target}", f"{ptx}={target}"]


def _cmake(target: Target, images: Sequence[Image]) -> list[str]:
    if len(images) > 1:
        return [target.bare]
    return [f"{target.bare}-virtual" if images[0].is_ptx else f"{target.bare}-real"]


def _torch(target: Target, images: Sequence[Image]) -> list[str]:
    return [f"{target.dotted}+PTX" if images[-1].is_ptx else target.dotted]


class _Format(NamedTuple):
    spell: Callable[[Target, Sequence[Image]], list[str]]  # one target's images, any PTX last
    separator: str
    can_omit_cubin: bool


FORMATS = {
    "nvcc": _Format(_nvcc, " ", True),
    "clang": _Format(_clang, " ", False),
    "cmake": _Format(_cmake, ";", True),
    "torch": _Format(_torch, ";", False),
}
_KINDS: list[Kind] = list(PREFIXES)


def as_built(resolution: Resolution, name: str) -> Resolution:
    """The images that the format's reader will really build, in order."""
    if name not in FORMATS:
        raise ArchgenError(unknown("format", name, FORMATS))
    notes = list(resolution.notes)
    images = dict.fromkeys(resolution.images)
    for image in resolution.images if name != "nvcc" else ():
        cubin = Image(image.target)
        if image.source or image.kind == "lto":
            notes.append(
                f"{name} cannot ask for {image} from compute_{image.compiled_for.bare}, "
                f"so {image.target} gets a cubin of its own"
            )
            del images[image]
            images[cubin] = None
        elif image.is_ptx and cubin not in images and not FORMATS[name].can_omit_cubin:
            notes.append(f"{name} cannot ask for PTX alone, so {image.target} gets a cubin too")
            images[cubin] = None
    # Two cubins for one target keep their order, since the driver takes the first.
    ordered = sorted(images, key=lambda image: (image.target, _KINDS.index(image.kind)))
    _refuse_twin_cubins({image.target for image in ordered if image.kind == "cubin"})
    return resolution._replace(images=ordered, notes=notes)


def spell(resolution: Resolution, name: str) -> Flags:
    built = as_built(resolution, name)
    items: list[str] = []
    for target, images in groupby(built.images, key=lambda image: image.target):
        items += FORMATS[name].spell(target, list(images))
    if tool := built.database.tools.get(name):
        options = (tool.options.get(image.target.number) for image in built.images)
        items += dict.fromkeys(filter(None, options))
    return Flags(tuple(items), (*built.notes, *_refusals(built, name)), FORMATS[name].separator)


def _refusals(built: Resolution, name: str) -> Iterator[str]:
    targets = sorted({image.target for image in built.images})
    tool = built.database.tools.get(name)
    if tool and (refused := [str(each) for each in targets if each not in tool.accepts]):
        yield f"{tool.name} does not accept {', '.join(refused)}; a later version may"
    families = [str(each) for each in targets if each.variant == "f"]
    if name == "cmake" and families:
        yield (
            f"CMake 3.25 does not accept {', '.join(families)} in CMAKE_CUDA_ARCHITECTURES; "
            f"a later version may, and archgen.cmake does"
        )


def _refuse_twin_cubins(cubins: set[Target]) -> None:
    for target in sorted(cubins):
        if target.variant == "f" and target.plain in cubins:
            raise ArchgenError(
                f"nvcc cannot build {target.plain} and {target} in one call; "
                f"keep {target}, or {target.plain} if no family feature is used"
            )
