"""Spells a set of images for nvcc, clang, CMake or PyTorch."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ....errors import ArchgenError
from ....model.flags import Flags
from ..facts import Tool
from ..targets import PREFIXES, CudaImage, Kind, Target


def _nvcc(target: Target, images: Sequence[CudaImage]) -> list[str]:
    return [f"-gencode=arch=compute_{each.compiled_for.bare},code={each}" for each in images]


def _clang(target: Target, images: Sequence[CudaImage]) -> list[str]:
    ptx = "--cuda-include-ptx" if images[-1].is_ptx else "--no-cuda-include-ptx"
    return [f"--cuda-gpu-arch={target}", f"{ptx}={target}"]


def _cmake(target: Target, images: Sequence[CudaImage]) -> list[str]:
    if len(images) > 1:
        return [target.bare]
    return [f"{target.bare}-virtual" if images[0].is_ptx else f"{target.bare}-real"]


def _torch(target: Target, images: Sequence[CudaImage]) -> list[str]:
    return [f"{target.dotted}+PTX" if images[-1].is_ptx else target.dotted]


class _Format(NamedTuple):
    spell: Callable[[Target, Sequence[CudaImage]], list[str]]  # one target's images, any PTX last
    separator: str
    can_omit_cubin: bool


FORMATS = {
    "nvcc": _Format(_nvcc, " ", True),
    "clang": _Format(_clang, " ", False),
    "cmake": _Format(_cmake, ";", True),
    "torch": _Format(_torch, ";", False),
}
_KINDS: list[Kind] = list(PREFIXES)


def as_built(requested: Sequence[CudaImage], name: str) -> tuple[list[CudaImage], list[str]]:
    """The images that the format's reader will really build, in order, with notes on changes."""
    notes = []
    images = dict.fromkeys(requested)
    for image in requested:
        cubin = CudaImage(image.target)
        if name != "nvcc" and (image.source or image.kind == "lto"):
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
    return ordered, notes


def spell(
    requested: Sequence[CudaImage], notes: Sequence[str], name: str, tool: Tool | None
) -> Flags:
    """Writes the flags in the format `name`, for `tool` to read."""
    built, changes = as_built(requested, name)
    items: list[str] = []
    for target, images in groupby(built, key=lambda image: image.target):
        items += FORMATS[name].spell(target, list(images))
    if tool:
        options = (tool.options.get(image.target.number) for image in built)
        items += dict.fromkeys(filter(None, options))
    refusals = _refusals(sorted({image.target for image in built}), name, tool)
    return Flags(tuple(items), (*notes, *changes, *refusals), FORMATS[name].separator)


def _refusals(targets: Sequence[Target], name: str, tool: Tool | None) -> Iterator[str]:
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
