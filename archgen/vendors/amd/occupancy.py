"""Resident blocks per SM, by LLVM's model of AMD's GPUs. occupancy.h does the same in C++."""

from dataclasses import dataclass
from typing import cast

from ...errors import ArchgenError
from ...model.gpu import TargetInfo
from ...model.occupancy import Calculator, Kernel, Limit, Occupancy, require_within, round_up
from .facts import AmdArchitecture, AmdFacts


@dataclass(frozen=True)
class AmdOccupancy(Occupancy):
    waves_per_simd: int  # clang's "Occupancy", which does not round down to whole blocks


class AmdCalculator(Calculator):
    def __init__(self, facts: AmdFacts, target: TargetInfo, kernel: Kernel) -> None:
        self.facts, self.target, self.kernel = facts, target, kernel
        gpu = cast(AmdArchitecture, target.architecture)
        self.max_threads_per_block = facts.max_threads_per_block
        self.max_registers_per_thread = gpu.max_registers_per_thread
        require_within("registers", kernel.registers, 0, gpu.max_registers_per_thread)
        require_within("static shared memory", kernel.static_shared, 0)
        require_within("SGPRs", kernel.sgprs, 0)
        sizes = facts.warp_sizes(gpu)
        if kernel.warp_size not in (None, *sizes):
            listed = " or ".join(map(str, sizes))
            raise ArchgenError(f"a wave of {target.name} has {listed} threads; give one of those")
        if kernel.carveout is not None or kernel.barriers > 1:
            problem = "a carve-out and named barriers are for NVIDIA's GPUs"
            raise ArchgenError(f"{problem}; leave them out for {target.name}")
        self.gpu = gpu.in_mode(kernel.warp_size, kernel.cu_mode)

    def at(self, threads: int, dynamic_shared: int = 0) -> AmdOccupancy:
        require_within("threads", threads, 1, self.max_threads_per_block)
        require_within("dynamic shared memory", dynamic_shared, 0)
        gpu = self.gpu
        waves, most = -(-threads // gpu.warp_size), gpu.max_blocks_per_sm
        per_simd = self._waves_by_registers()
        limits: dict[Limit, int] = {
            "threads": most // waves,
            "registers": per_simd * gpu.simds_per_sm // waves,
            "shared_memory": self._blocks_by_shared_memory(dynamic_shared),
            "barriers": gpu.barriers_per_sm if waves > 1 else most,
        }
        limit = min(limits, key=limits.__getitem__)
        blocks = limits[limit]
        despite_registers = min(count for name, count in limits.items() if name != "registers")
        on_fullest_simd = -(-despite_registers * waves // gpu.simds_per_sm)
        return AmdOccupancy(
            threads,
            blocks,
            blocks * waves,
            blocks * waves / most,
            limit,
            None if blocks else self._problem(limit, threads, dynamic_shared),
            waves_per_simd=min(per_simd, on_fullest_simd),
        )

    def with_registers(self, registers: int) -> "AmdCalculator":
        return AmdCalculator(self.facts, self.target, self.kernel._replace(registers=registers))

    def _waves_by_registers(self) -> int:
        """The waves that one SIMD has the vector and the scalar registers for."""
        gpu = self.gpu
        per_wave = round_up(max(self.kernel.registers, 1), gpu.register_unit) * gpu.warp_size
        by_sgprs = gpu.max_waves_per_simd - sum(self.kernel.sgprs > x for x in gpu.sgpr_steps)
        return min(gpu.registers_per_sm // gpu.simds_per_sm // per_wave, by_sgprs)

    def _blocks_by_shared_memory(self, dynamic_shared: int) -> int:
        gpu, used = self.gpu, self.kernel.static_shared + dynamic_shared
        if dynamic_shared > self.dynamic_shared_limit:
            return 0
        if used == 0:
            return gpu.max_blocks_per_sm
        return max(gpu.shared_memory_per_sm // round_up(used, gpu.shared_memory_unit), 1)

    def _problem(self, limit: Limit, threads: int, dynamic_shared: int) -> str:
        if limit == "shared_memory":
            return self.too_much_shared_memory(dynamic_shared)
        if limit == "threads":
            return f"an SM holds fewer than {threads} threads"
        return (
            f"{threads} threads of {self.kernel.registers} registers, once rounded up, "
            f"exceed the {self.gpu.registers_per_sm:,} of an SM"
        )
