"""What `inspect` asks about one vendor's code in one binary."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from ..model.versions import Version
from .runtime import Loaded, NamedGpu


class Tools(NamedTuple):
    """The options for the programs that read binaries."""

    cuobjdump: str | None = None
    timeout: float | None = None


class Support(NamedTuple):
    loaded: Loaded
    driver: Version | None  # the CUDA version that compiling its image needs
    missing: set[str]  # symbols that other GPUs get


class Usage(NamedTuple):
    symbol: str
    target: str
    registers: int
    static_shared: int
    stack: int | None  # None if recursion or a pointer to a function hides it
    blocks_per_sm: int | None


class Contents(ABC):
    images: Sequence[str]
    symbols: set[str]  # of every kernel
    measured: set[str]  # those of the kernels whose registers and stack are known
    notes: list[str]  # grows as questions are answered
    unmeasured: Sequence[str] = ()  # images whose kernels cannot be seen, and have no other

    @abstractmethod
    def support(self, named: Sequence[NamedGpu]) -> dict[str, Support]:
        """What each known GPU and each named one gets, by the GPU's name."""

    @abstractmethod
    def usages(self, symbols: Collection[str], threads: int | None) -> Iterator[Usage]:
        """Those kernels' resources on each target, with their resident blocks of that size."""

    @abstractmethod
    def loaded_kernels(self, gpu: str) -> Iterator[tuple[str, set[str]]]:
        """Each image that the GPU loads, with the kernels that it takes from there."""

    @abstractmethod
    def too_new_for(self, gpu: str, driver: Version) -> Iterator[tuple[str, set[str]]]:
        """The kernels that the driver for that CUDA cannot compile for the GPU, with the cause."""

    @abstractmethod
    def fix_for(self, gpu: str, where: str) -> str:
        """Says how to serve the GPU. `where` is such as "to the build"."""
