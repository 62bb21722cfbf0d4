"""Resident blocks per SM, by the driver's rules. occupancy.h does the same in C++."""

from ...errors import ArchgenError
from ...model.occupancy import Calculator, Kernel, Limit, Occupancy, require_within, round_up
from .facts import Common, CudaTargetInfo


class CudaCalculator(Calculator):
    target: CudaTargetInfo

    def __init__(self, common: Common, target: CudaTargetInfo, kernel: Kernel) -> None:
        self.common, self.target, self.kernel = common, target, kernel
        self.arch = target.architecture
        self.max_threads_per_block = common.max_threads_per_block
        self.max_registers_per_thread = common.max_registers_per_thread
        require_within("registers", self.kernel.registers, 0, self.common.max_registers_per_thread)
        require_within("static shared memory", self.kernel.static_shared, 0)
        require_within("the kernel's most threads", self.kernel.max_threads, 1)
        require_within("the most dynamic shared memory", self.kernel.max_dynamic_shared, 0)
        require_within("the carve-out, a percentage,", self.kernel.carveout, 0, 100)
        require_within("barriers", self.kernel.barriers, 0, self.common.max_barriers_per_block)
        if kernel.sgprs or kernel.cu_mode or kernel.warp_size not in (None, common.warp_size):
            problem = "SGPRs, another warp size and CU mode are for AMD's GPUs"
            raise ArchgenError(f"{problem}; leave them out for {target.name}")

    def at(self, threads: int, dynamic_shared: int = 0) -> Occupancy:
        require_within("threads", threads, 1, self.common.max_threads_per_block)
        require_within("dynamic shared memory", dynamic_shared, 0)
        warps = -(-threads // self.common.warp_size)
        max_warps = self.arch.max_threads_per_sm // self.common.warp_size
        limits: dict[Limit, int] = {
            "blocks": self.arch.max_blocks_per_sm,
            "threads": max_warps // warps,
            "registers": self._blocks_by_registers(warps),
            "shared_memory": self._blocks_by_shared_memory(dynamic_shared),
            "barriers": self._blocks_by_barriers(),
        }
        limit = min(limits, key=limits.__getitem__)
        blocks = limits[limit]
        problem = None if blocks else self._problem(limit, threads, dynamic_shared)
        return Occupancy(
            threads, blocks, blocks * warps, blocks * warps / max_warps, limit, problem
        )

    def with_registers(self, registers: int) -> "CudaCalculator":
        return CudaCalculator(self.common, self.target, self.kernel._replace(registers=registers))

    def _blocks_by_registers(self, warps: int) -> int:
        arch, common = self.arch, self.common
        per_warp = round_up(self.kernel.registers * common.warp_size, common.register_unit)
        if per_warp == 0:
            return arch.max_blocks_per_sm
        if per_warp * round_up(warps, common.warp_unit) > arch.registers_per_block:
            return 0
        per_partition = arch.registers_per_sm // arch.sub_partitions // per_warp
        return per_partition * arch.sub_partitions // warps

    def _blocks_by_shared_memory(self, dynamic_shared: int) -> int:
        arch, kernel = self.arch, self.kernel
        if dynamic_shared > self.dynamic_shared_limit or self._has_too_much_static_shared():
            return 0
        used = kernel.static_shared + dynamic_shared + arch.reserved_shared_memory
        per_block = round_up(used, arch.shared_memory_unit)
        if per_block == 0:
            return arch.max_blocks_per_sm
        percent = 100 if kernel.carveout is None else kernel.carveout
        wanted = max(arch.shared_memory_per_sm * percent // 100, per_block)
        return next((size for size in arch.carveouts if size >= wanted), 0) // per_block

    def _has_too_much_static_shared(self) -> bool:
        is_large = self.kernel.static_shared > self.common.default_shared_memory_per_block
        return is_large and not self.common.allows_large_static_shared(self.target.target)

    def _blocks_by_barriers(self) -> int:
        slots, per_slot = self.arch.max_blocks_per_sm, self.arch.barriers_per_block_slot
        if per_slot == 0 or self.kernel.barriers == 0:
            return slots
        return slots * per_slot // self.kernel.barriers

    def _problem(self, limit: Limit, threads: int, dynamic_shared: int) -> str:
        if limit == "registers":
            return (
                f"{threads} threads of {self.kernel.registers} registers, once rounded up, "
                f"exceed the {self.arch.registers_per_block:,} that a block may have"
            )
        if limit == "barriers":
            return f"an SM has fewer than {self.kernel.barriers} named barriers"
        static = self.kernel.static_shared
        if self._has_too_much_static_shared():
            return (
                f"{static:,} bytes of static shared memory exceed the "
                f"{self.common.default_shared_memory_per_block:,} that ptxas allows; "
                f"make it dynamic"
            )
        return self.too_much_shared_memory(dynamic_shared)
