"""Occupancy: how many blocks of a kernel an SM holds. Each vendor has its own formula."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ..errors import ArchgenError
from .gpu import TargetInfo

Limit = Literal["blocks", "threads", "registers", "shared_memory", "barriers"]


class Kernel(NamedTuple):
    """What `cudaFuncGetAttributes` tells of a kernel. None means as much as the GPU allows."""

    registers: int
    static_shared: int = 0
    max_threads: int | None = None
    max_dynamic_shared: int | None = None
    carveout: int | None = None
    barriers: int = 1
    # What AMD's compiler decides besides.
    sgprs: int = 0
    warp_size: int | None = None  # by default the GPU's
    cu_mode: bool = False


@dataclass(frozen=True)
class Occupancy:
    threads: int
    blocks_per_sm: int
    warps_per_sm: int
    occupancy: float
    limited_by: Limit
    problem: str | None  # why not even one block fits


def round_up(value: int, unit: int) -> int:
    return -(-value // unit) * unit


def require_within(what: str, value: int | None, least: int, most: int | None = None) -> None:
    if value is not None and (value < least or (most is not None and value > most)):
        allowed = f"at least {least}" if most is None else f"from {least} to {most}"
        raise ArchgenError(f"{what} must be {allowed}, not {value}")


class Calculator(ABC):
    """Counts the resident blocks of one kernel on one target."""

    target: TargetInfo
    kernel: Kernel
    max_threads_per_block: int
    max_registers_per_thread: int

    @abstractmethod
    def at(self, threads: int, dynamic_shared: int = 0) -> Occupancy:
        """The occupancy at one block size."""

    @abstractmethod
    def with_registers(self, registers: int) -> "Calculator":
        """A calculator for the same kernel with another number of registers."""

    @property
    def dynamic_shared_limit(self) -> int:
        """The most dynamic shared memory that a block of this kernel may ask for."""
        room = self.target.architecture.max_shared_memory_per_block - self.kernel.static_shared
        allowed = self.kernel.max_dynamic_shared
        return room if allowed is None else min(room, allowed)

    def too_much_shared_memory(self, dynamic_shared: int) -> str:
        static = self.kernel.static_shared
        return (
            f"{static + dynamic_shared:,} bytes of shared memory exceed the limit of "
            f"{static + self.dynamic_shared_limit:,} for a block"
        )

    def over_block_sizes(self, dynamic_shared: int = 0) -> list[Occupancy]:
        """The occupancy at each whole number of warps, and at the kernel's largest block."""
        warp = self.kernel.warp_size or self.target.architecture.warp_size
        largest = self.max_threads_per_block
        largest = min(largest, self.kernel.max_threads or largest)
        sizes = [*range(warp, largest, warp), largest]
        return [self.at(threads, dynamic_shared) for threads in sizes]

    def best(self, dynamic_shared: int = 0) -> Occupancy:
        """The occupancy at the block size with the most resident threads, the larger on a tie."""
        rows = self.over_block_sizes(dynamic_shared)
        return max(reversed(rows), key=lambda row: row.blocks_per_sm * row.threads)
