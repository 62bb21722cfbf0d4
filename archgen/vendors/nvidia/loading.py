"""Which GPUs can run an image, and which of several images a GPU gets."""

from bisect import bisect_right
from collections.abc import Iterable

from ...model.image import Coverage
from ...model.versions import Version
from .facts import CudaArchitecture, CudaFacts
from .targets import VARIANTS, CudaImage, Target

Loaded = Coverage[CudaArchitecture, CudaImage]

# An image reaches its own GPU, and later ones whose number is below the next multiple of its span.
# C++ and CMake are rendered from this table.
OWN, MAJOR, LATER = 1, 10, 10_000
SPANS = {
    ("cubin", ""): MAJOR,
    ("cubin", "f"): MAJOR,
    ("cubin", "a"): OWN,
    ("ptx", ""): LATER,
    ("ptx", "f"): MAJOR,
    ("ptx", "a"): OWN,
}


def span_of(image: CudaImage) -> range:
    """The numbers of the GPUs that may load the image, whatever their families."""
    number, variant = image.target
    span = SPANS["ptx" if image.is_ptx else "cubin", variant]
    return range(number, (number // span + 1) * span)


def loads(facts: CudaFacts, image: CudaImage, gpu: int) -> bool:
    """Whether the GPU with that number loads the image. The database need have neither."""
    own = facts.architectures.get(image.target.number)
    if own and own.renamed_to == gpu:
        return True
    return gpu in span_of(image) and _family_allows(facts, image.target, gpu)


def may_load(facts: CudaFacts, target: Target, gpu: int) -> bool:
    """Whether the GPU loads code for the target in any form. PTX reaches the furthest."""
    return loads(facts, CudaImage(target, "ptx"), gpu)


def _family_allows(facts: CudaFacts, target: Target, gpu: int) -> bool:
    """Keeps an `f` target within its family. A GPU that the database lacks may be of any."""
    own, other = facts.architectures.get(target.number), facts.architectures.get(gpu)
    return target.variant != "f" or own is None or other is None or own.family == other.family


def cubin_reach(facts: CudaFacts, target: Target) -> list[CudaArchitecture]:
    """The GPUs that load the target's cubin, its own first. A chip's later name is left out."""
    known = (number for number in span_of(CudaImage(target)) if number in facts.architectures)
    return [facts.architectures[gpu] for gpu in known if _family_allows(facts, target, gpu)]


def is_disputed(facts: CudaFacts, image: CudaImage, gpu: CudaArchitecture) -> bool:
    """Whether NVIDIA promises nothing for this cubin there: to or from a Tegra, or renamed."""
    own = facts.architectures[image.target.number]
    if image.is_ptx or own.number == gpu.number:
        return False
    return own.renamed_to == gpu.number or (not image.target.variant and (own.tegra or gpu.tegra))


class Binary:
    """Images, indexed so that the answer for one GPU does not grow with their number."""

    def __init__(self, facts: CudaFacts, images: Iterable[CudaImage]) -> None:
        self.facts = facts
        self._by_major: dict[int, list[CudaImage]] = {}
        self._plain_ptx: list[CudaImage] = []
        for image in images:
            if span_of(image).stop == LATER:
                self._plain_ptx.append(image)
                continue
            own = facts.architectures[image.target.number]
            for major in {image.target.major, Target(own.renamed_to or own.number).major}:
                self._by_major.setdefault(major, []).append(image)
        self._plain_ptx.sort(key=lambda image: image.target)

    def usable_on(self, gpu: CudaArchitecture) -> list[CudaImage]:
        """The images that the GPU loads. Of plain PTX only the newest, as no other is chosen."""
        nearby = self._by_major.get(gpu.target.major, [])
        usable = [image for image in nearby if loads(self.facts, image, gpu.number)]
        older = bisect_right(self._plain_ptx, gpu.target, key=lambda image: image.target)
        return [*usable, self._plain_ptx[older - 1]] if older else usable

    def loaded_on(self, gpu: CudaArchitecture) -> Loaded:
        """The image that the driver picks for the GPU.

        It takes a cubin before PTX, then the newest, then the most specific. Of two cubins for
        one target it takes the first. A disputed cubin counts only if nothing else runs.
        """
        usable = self.usable_on(gpu)
        trusted = [image for image in usable if not is_disputed(self.facts, image, gpu)]
        if not usable:
            return Coverage(gpu, None, "none")
        if not trusted:
            return Coverage(gpu, max(usable, key=_drivers_preference), "disputed")
        image = max(trusted, key=_drivers_preference)
        return Coverage(gpu, image, "jit" if image.is_ptx else "native")


def _drivers_preference(image: CudaImage) -> tuple[bool, int, int]:
    return not image.is_ptx, image.target.number, VARIANTS.index(image.target.variant)


def coverage(facts: CudaFacts, images: Iterable[CudaImage], cuda: Version | None) -> list[Loaded]:
    """What each GPU runs from images that the toolkit `cuda` built."""
    binary = Binary(facts, images)
    rows = []
    for gpu in facts.architectures.values():
        # A driver that can load this toolkit's code knows a renamed chip by its new name.
        is_renamed = cuda and gpu.cuda.until and cuda > gpu.cuda.until
        successor = facts.architectures.get(gpu.renamed_to or 0) if is_renamed else None
        rows.append(binary.loaded_on(successor or gpu)._replace(gpu=gpu))
    return rows
