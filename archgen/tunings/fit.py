"""Whether a choice suits a GPU: its conditions, and then whether it fits."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..model.gpu import TargetInfo
from ..model.occupancy import Kernel
from ..model.tuning import Choice, Device, Range, Tuning
from ..model.versions import Version
from ..vendors.nvidia.facts import CudaArchitecture, CudaFacts
from ..vendors.nvidia.occupancy import CudaCalculator
from .boxes import set_of
from .growth import Growth


class Demand(NamedTuple):
    threads: int
    shared_memory: int  # dynamic; registers and static shared memory are not known here
    blocks: int
    growth: Growth | None = None  # if there is one, `shared_memory` is for the least size

    def at(self, sizes: Mapping[str, int]) -> "Demand":
        if self.growth is None:
            return self
        return Demand(self.threads, self.growth.at(sizes[self.growth.size]), self.blocks)


class Situation(NamedTuple):
    """All that decides a choice, but for the keys and the sizes."""

    gpu: CudaArchitecture
    features: frozenset[str]  # of the image
    device: Device

    def objection(self, choice: Choice) -> str | None:
        """Why the choice's `when` rules it out here."""
        if lacking := [name for name in choice.needs if name not in self.features]:
            return f"the image lacks {', '.join(lacking)}"
        if not choice.admits(self.gpu.number):
            return "it is for other GPUs"
        if not choice.admits_name(self.device.name):
            return "it is for other devices" if self.device.name else "the device is not known"
        if not choice.admits_sms(self.device.sms):
            return "it is for other numbers of SMs" if self.device.sms else "the SMs are not known"
        return None

    def admitted(self, choices: Iterable[Choice], tuning: Tuning) -> int:
        """The set of those choices that it has no objection to, without other devices' tables."""
        measured, _ = tuning.table_for(self.gpu.number, self.device.name)
        own = (each for each in choices if each.measured_on in (None, measured))
        return set_of(each.position for each in own if not self.objection(each))


def features_of(info: TargetInfo, cuda: Version | None) -> frozenset[str]:
    """The target's features under a toolkit; by default the newest that has the target."""
    return frozenset(name for name in info.feature_toolkits if info.has(name, cuda))


class Fit:
    """Tells whether demands fit GPUs. It remembers its answers, as a table repeats few demands."""

    def __init__(self, facts: CudaFacts) -> None:
        self.facts = facts
        self._most_shared: dict[tuple[int, int, int], int] = {}
        self._able: dict[tuple[str, ...], set[int]] = {}

    def problem(self, demand: Demand, gpu: CudaArchitecture) -> str | None:
        """Why the demand does not fit the GPU; None if it does."""
        common = self.facts.common
        if demand.threads > common.max_threads_per_block:
            return f"{demand.threads} threads exceed a block's {common.max_threads_per_block}"
        calculator = CudaCalculator(common, self.facts.targets[gpu.target], Kernel(registers=0))
        resident = calculator.at(demand.threads, demand.shared_memory)
        if resident.problem or resident.blocks_per_sm >= demand.blocks:
            return resident.problem
        return f"an SM holds {resident.blocks_per_sm} of its blocks, not {demand.blocks}"

    def most_shared(self, demand: Demand, gpu: CudaArchitecture) -> int:
        """The most shared memory with which the demand's blocks fit; -1 if they never do."""
        given = demand.threads, demand.blocks, gpu.number
        if given not in self._most_shared:

            def is_too_much(shared: int) -> bool:
                return bool(self.problem(demand._replace(shared_memory=shared), gpu))

            amounts = range(gpu.max_shared_memory_per_block + 1)
            self._most_shared[given] = bisect_left(amounts, True, key=is_too_much) - 1
        return self._most_shared[given]

    def sizes(
        self, choice: Choice, demand: Demand, gpu: CudaArchitecture, names: Sequence[str]
    ) -> tuple[Range, ...] | None:
        """For each size, the range that the choice admits and fits with; None if it never fits."""
        most = self.most_shared(demand, gpu)
        if demand.shared_memory > most:
            return None
        ranges = {name: choice.sizes.get(name, Range()) for name in names}
        if growth := demand.growth:
            ranges[growth.size] = growth.sizes_that_fit(ranges[growth.size], most)
        return tuple(ranges.values())

    def able(self, needs: tuple[str, ...]) -> set[int]:
        """The GPUs that have a target with all of these features, under some toolkit."""
        if needs not in self._able:
            infos = self.facts.targets.values()
            having = (info for info in infos if info.feature_toolkits.keys() >= set(needs))
            self._able[needs] = {info.target.number for info in having}
        return self._able[needs]
