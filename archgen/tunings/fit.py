"""Whether a choice suits a GPU: its conditions, and then whether it fits."""

from bisect import bisect_left
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..model.gpu import Architecture
from ..model.tuning import Choice, Device, Range, Tuning
from ..vendors.runtime import Runtime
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

    gpu: Architecture  # with the image's warp size
    features: frozenset[str]  # of the image
    device: Device

    def objection(self, choice: Choice) -> str | None:
        """Why the choice's `when` rules it out here."""
        if lacking := [name for name in choice.needs if name not in self.features]:
            return f"the image lacks {', '.join(lacking)}"
        if not choice.admits(self.gpu):
            return "it is for other GPUs"
        if not choice.admits_name(self.device.name):
            return "it is for other devices" if self.device.name else "the device is not known"
        if not choice.admits_sms(self.device.sms):
            return "it is for other numbers of SMs" if self.device.sms else "the SMs are not known"
        return None

    def admitted(self, choices: Iterable[Choice], tuning: Tuning) -> int:
        """The set of those choices that it has no objection to, without other devices' tables."""
        measured, _ = tuning.table_for(self.gpu, self.device.name)
        own = (each for each in choices if each.measured_on in (None, measured))
        return set_of(each.position for each in own if not self.objection(each))


def key_of(gpu: Architecture) -> Hashable:
    """Tells apart the GPUs, and the modes of one, on which a choice may fit differently."""
    return gpu.target, gpu.warp_size


class Fit:
    """Tells whether demands fit GPUs. It remembers its answers, as a table repeats few demands."""

    def __init__(self, runtimes: Mapping[str, Runtime]) -> None:
        self.runtimes = runtimes  # by vendor
        self._most_shared: dict[tuple[int, int, Hashable], int] = {}
        self._able: dict[tuple[str, ...], set[Hashable]] = {}
        self._modes: dict[Hashable, list[Architecture]] = {}

    def problem(self, demand: Demand, gpu: Architecture) -> str | None:
        """Why the demand does not fit the GPU; None if it does."""
        calculator = self.runtimes[gpu.vendor].calculator(gpu)
        if demand.threads > calculator.max_threads_per_block:
            return f"{demand.threads} threads exceed a block's {calculator.max_threads_per_block}"
        resident = calculator.at(demand.threads, demand.shared_memory)
        if resident.problem or resident.blocks_per_sm >= demand.blocks:
            return resident.problem
        return f"an SM holds {resident.blocks_per_sm} of its blocks, not {demand.blocks}"

    def most_shared(self, demand: Demand, gpu: Architecture) -> int:
        """The most shared memory with which the demand's blocks fit; -1 if they never do."""
        given = demand.threads, demand.blocks, key_of(gpu)
        if given not in self._most_shared:

            def is_too_much(shared: int) -> bool:
                return bool(self.problem(demand._replace(shared_memory=shared), gpu))

            amounts = range(gpu.max_shared_memory_per_block + 1)
            self._most_shared[given] = bisect_left(amounts, True, key=is_too_much) - 1
        return self._most_shared[given]

    def sizes(
        self, choice: Choice, demand: Demand, gpu: Architecture, names: Sequence[str]
    ) -> tuple[Range, ...] | None:
        """For each size, the range that the choice admits and fits with; None if it never fits."""
        most = self.most_shared(demand, gpu)
        if demand.shared_memory > most:
            return None
        ranges = {name: choice.sizes.get(name, Range()) for name in names}
        if growth := demand.growth:
            ranges[growth.size] = growth.sizes_that_fit(ranges[growth.size], most)
        return tuple(ranges.values())

    def able(self, needs: tuple[str, ...]) -> set[Hashable]:
        """The GPUs that have a target with all of these features, under some toolkit."""
        if needs not in self._able:
            infos = (x for each in self.runtimes.values() for x in each.facts.targets.values())
            having = (info for info in infos if info.feature_toolkits.keys() >= set(needs))
            self._able[needs] = {info.architecture.target for info in having}
        return self._able[needs]

    def admitted(self, choice: Choice) -> list[Architecture]:
        """The known GPUs that the choice's `gpus` admit, whatever their features."""
        catalogs = (runtime.facts for runtime in self.runtimes.values())
        return [x for each in catalogs for x in each.architectures.values() if choice.admits(x)]

    def modes(self, choice: Choice) -> list[Architecture]:
        """The known GPUs that may take the choice, once with each warp size that they can have."""
        given = choice.needs, tuple(choice.gpus.items())
        if given not in self._modes:
            gpus = (gpu for gpu in self.admitted(choice) if gpu.target in self.able(choice.needs))
            self._modes[given] = [x for gpu in gpus for x in self.runtimes[gpu.vendor].modes(gpu)]
        return self._modes[given]
