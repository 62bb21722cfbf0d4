"""Occupancy: how many blocks of a kernel an SM holds. Each vendor has its own formula."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal, NamedTuple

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

    def over_block_sizes(self, dynamic_shared: int = 0) -> list[Occupancy]:
        """The occupancy at each whole number of warps, and at the kernel's largest block."""
        warp, largest = self.target.architecture.warp_size, self.max_threads_per_block
        largest = min(largest, self.kernel.max_threads or largest)
        sizes = [*range(warp, largest, warp), largest]
        return [self.at(threads, dynamic_shared) for threads in sizes]

    def best(self, dynamic_shared: int = 0) -> Occupancy:
        """The occupancy at the block size with the most resident threads, the larger on a tie."""
        rows = self.over_block_sizes(dynamic_shared)
        return max(reversed(rows), key=lambda row: row.blocks_per_sm * row.threads)
