"""Whether a choice fits a GPU."""

from typing import NamedTuple

from ..model.occupancy import Kernel
from ..vendors.nvidia.facts import CudaArchitecture, CudaFacts
from ..vendors.nvidia.occupancy import CudaCalculator


class Demand(NamedTuple):
    threads: int
    shared_memory: int  # dynamic; registers and static shared memory are not known here
    blocks: int


class Fit:
    """Tells whether demands fit GPUs. It remembers its answers, as a table repeats few demands."""

    def __init__(self, facts: CudaFacts) -> None:
        self.facts = facts
        self._problems: dict[tuple[Demand, int], str | None] = {}
        self._able: dict[tuple[str, ...], set[int]] = {}

    def problem(self, demand: Demand, gpu: CudaArchitecture) -> str | None:
        """Why the demand does not fit the GPU; None if it does."""
        if (demand, gpu.number) not in self._problems:
            self._problems[demand, gpu.number] = self._problem(demand, gpu)
        return self._problems[demand, gpu.number]

    def able(self, needs: tuple[str, ...]) -> set[int]:
        """The GPUs that have a target with all of these features, under some toolkit."""
        if needs not in self._able:
            infos = self.facts.targets.values()
            having = (info for info in infos if info.feature_toolkits.keys() >= set(needs))
            self._able[needs] = {info.target.number for info in having}
        return self._able[needs]

    def _problem(self, demand: Demand, gpu: CudaArchitecture) -> str | None:
        common = self.facts.common
        if demand.threads > common.max_threads_per_block:
            return f"{demand.threads} threads exceed a block's {common.max_threads_per_block}"
        calculator = CudaCalculator(common, self.facts.targets[gpu.target], Kernel(registers=0))
        resident = calculator.at(demand.threads, demand.shared_memory)
        if resident.problem or resident.blocks_per_sm >= demand.blocks:
            return resident.problem
        return f"an SM holds {resident.blocks_per_sm} of its blocks, not {demand.blocks}"
