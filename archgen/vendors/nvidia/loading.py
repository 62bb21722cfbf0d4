"""Which GPUs can run an image, and which of several images a GPU gets."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import Literal, NamedTuple

from ...model.target import Version
from .facts import Architecture, Database
from .targets import VARIANTS, Image, Target

_MINORS = 10

Runs = Literal["native", "jit", "disputed", "none"]


class Coverage(NamedTuple):
    gpu: Architecture
    image: Image | None
    runs: Runs


def cubin_reach(database: Database, target: Target) -> list[Architecture]:
    """The GPUs that load a cubin, in order, the target's own first."""
    own = database.architectures[target.number]
    if target.variant == "a":
        return [own]
    numbers = range(target.number, (target.major + 1) * _MINORS)
    later = [database.architectures[each] for each in numbers if each in database.architectures]
    return [gpu for gpu in later if not target.variant or gpu.family == own.family]


def runs_on(database: Database, image: Image, gpu: Architecture) -> bool:
    if image.is_ptx and not image.target.variant:
        return gpu.number >= image.target.number
    if database.architectures[image.target.number].renamed_to == gpu.number:
        return True
    return any(each.number == gpu.number for each in cubin_reach(database, image.target))


def is_disputed(database: Database, image: Image, gpu: Architecture) -> bool:
    """NVIDIA promises nothing for a cubin to or from a Tegra, or across a chip's renaming."""
    own = database.architectures[image.target.number]
    if image.is_ptx or own.number == gpu.number:
        return False
    return own.renamed_to == gpu.number or (not image.target.variant and (own.tegra or gpu.tegra))


class Binary:
    """Images, indexed so that the answer for one GPU does not grow with their number."""

    def __init__(self, database: Database, images: Iterable[Image]) -> None:
        self.database = database
        self._by_major: dict[int, list[Image]] = {}
        self._plain_ptx: list[Image] = []
        for image in images:
            if image.is_ptx and not image.target.variant:
                self._plain_ptx.append(image)
                continue
            own = database.architectures[image.target.number]
            for major in {image.target.major, Target(own.renamed_to or own.number).major}:
                self._by_major.setdefault(major, []).append(image)
        self._plain_ptx.sort(key=lambda image: image.target)

    def usable_on(self, gpu: Architecture) -> list[Image]:
        """Those that run there. Of plain PTX only the newest, since no other would be chosen."""
        nearby = self._by_major.get(gpu.target.major, [])
        usable = [image for image in nearby if runs_on(self.database, image, gpu)]
        older = bisect_right(self._plain_ptx, gpu.target, key=lambda image: image.target)
        return [*usable, self._plain_ptx[older - 1]] if older else usable

    def loaded_on(self, gpu: Architecture) -> Coverage:
        """The driver takes a cubin before PTX, then the newest, then the most specific.

        Of two cubins for one target it takes the first. A disputed cubin counts only if nothing
        else runs.
        """
        usable = self.usable_on(gpu)
        trusted = [image for image in usable if not is_disputed(self.database, image, gpu)]
        if not usable:
            return Coverage(gpu, None, "none")
        if not trusted:
            return Coverage(gpu, max(usable, key=_drivers_preference), "disputed")
        image = max(trusted, key=_drivers_preference)
        return Coverage(gpu, image, "jit" if image.is_ptx else "native")


def _drivers_preference(image: Image) -> tuple[bool, int, int]:
    return not image.is_ptx, image.target.number, VARIANTS.index(image.target.variant)


def coverage(database: Database, images: Iterable[Image], cuda: Version | None) -> list[Coverage]:
    """What each GPU runs from images that the toolkit `cuda` built."""
    binary = Binary(database, images)
    rows = []
    for gpu in database.architectures.values():
        # A driver that can load this toolkit's code knows a renamed chip by its new name.
        is_renamed = cuda and gpu.cuda.until and cuda > gpu.cuda.until
        successor = database.architectures.get(gpu.renamed_to or 0) if is_renamed else None
        rows.append(binary.loaded_on(successor or gpu)._replace(gpu=gpu))
    return rows
