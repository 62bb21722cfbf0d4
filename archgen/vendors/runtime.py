"""What the tunings and `inspect` ask about a vendor's runtime: which GPU loads which image."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ..model.catalog import Catalog
from ..model.gpu import Architecture
from ..model.image import Coverage, Image
from ..model.occupancy import Calculator
from ..model.tuning import Range
from ..model.versions import Version

Loaded = Coverage[Architecture, Image]


class NamedGpu(NamedTuple):
    """A GPU that a list names. The database need not have it."""

    image: Any  # what would be built for it alone, which prints as the GPU's name
    product: str | None  # if it is named by one


class Runtime(ABC):
    """Only NVIDIA's answers depend on `cuda`, which by default is the newest toolkit that suits."""

    def __init__(self, facts: Any) -> None:
        self.facts: Catalog = facts

    # ---- Names ----

    @abstractmethod
    def images_named(self, text: str, cuda: Version | None) -> Sequence[Image]:
        """The images that a list asks for."""

    @abstractmethod
    def gpus_named(self, text: str) -> list[NamedGpu]:
        """The GPUs that a list names."""

    @abstractmethod
    def gpu_numbers(self, name: str) -> list[int]:
        """The numbers of the GPUs that a target, a product or a generation means."""

    def gpus_from(self, name: str) -> Range:
        """What `name+` means."""
        return Range(min(self.gpu_numbers(name)))

    @abstractmethod
    def gpu_name(self, number: int) -> str:
        """The name of the GPU with that number."""

    def fix_for(self, gpu: str, cuda: Version | None) -> str:
        """Says how to serve a GPU that gets no image from an architecture list."""
        return f"add {gpu} to the build's list"

    # ---- Loading ----

    @abstractmethod
    def loaded_on_each(
        self, images: Sequence[Any], named: Sequence[NamedGpu], cuda: Version | None
    ) -> dict[str, Loaded]:
        """What each known GPU and each named one gets from a build, by the GPU's name."""

    @abstractmethod
    def loaded_on(self, gpu: str, image: str | None) -> Loaded:
        """What one GPU makes of code for one target; by default its most specific one."""

    @abstractmethod
    def best_image(self, gpu: str, cuda: str | None, needs: Sequence[str]) -> Image | None:
        """What to build for that GPU alone; None if nothing that it loads has those features."""

    @abstractmethod
    def features(self, image: Any, cuda: Version | None = None) -> frozenset[str]:
        """The features that the image's source code saw."""

    @abstractmethod
    def every_load(self, among: Collection[str]) -> Iterator[tuple[Architecture, frozenset[str]]]:
        """Each GPU, next year's included, with each set of those features that an image gives."""

    # ---- Running ----

    def modes(self, gpu: Any) -> list[Architecture]:
        """The GPU with each warp size that code for it may have, its own first."""
        return [gpu]

    @abstractmethod
    def calculator(self, gpu: Any) -> Calculator:
        """For a kernel that has no registers and no static shared memory."""

    @abstractmethod
    def why_no_device(self) -> str | None:
        """None if this machine has one of the vendor's GPUs."""
