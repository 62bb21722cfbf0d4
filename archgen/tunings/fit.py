"""Whether a choice fits a GPU, and which GPUs may load an image."""

from typing import NamedTuple

from ..vendors.nvidia.facts import Architecture, Database
from ..vendors.nvidia.occupancy import Calculator, Kernel
from ..vendors.nvidia.targets import Target


class Demand(NamedTuple):
    threads: int
    shared_memory: int  # dynamic; registers and static shared memory are not known here
    blocks: int


class Fit:
    """Remembers its answers, since a table's rows repeat few demands."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._problems: dict[tuple[Demand, int], str | None] = {}
        self._able: dict[tuple[str, ...], set[int]] = {}

    def problem(self, demand: Demand, gpu: Architecture) -> str | None:
        """Why it does not fit, if it does not."""
        if (demand, gpu.number) not in self._problems:
            self._problems[demand, gpu.number] = self._problem(demand, gpu)
        return self._problems[demand, gpu.number]

    def able(self, needs: tuple[str, ...]) -> set[int]:
        """The architectures that have a target with all of these, under some toolkit."""
        if needs not in self._able:
            infos = self.database.targets.values()
            having = (info for info in infos if info.feature_toolkits.keys() >= set(needs))
            self._able[needs] = {info.target.number for info in having}
        return self._able[needs]

    def _problem(self, demand: Demand, gpu: Architecture) -> str | None:
        common = self.database.common
        if demand.threads > common.max_threads_per_block:
            return f"{demand.threads} threads exceed a block's {common.max_threads_per_block}"
        calculator = Calculator(common, self.database.targets[gpu.target], Kernel(registers=0))
        resident = calculator.at(demand.threads, demand.shared_memory)
        if resident.problem or resident.blocks_per_sm >= demand.blocks:
            return resident.problem
        return f"an SM holds {resident.blocks_per_sm} of its blocks, not {demand.blocks}"


def may_load(database: Database, image: Target, gpu: int) -> bool:
    """As a cubin or as PTX. A GPU that the database lacks may be of any family of its major."""
    own, other = (database.architectures.get(number) for number in (image.number, gpu))
    if gpu == image.number or (own and own.renamed_to == gpu):
        return True
    if gpu < image.number or image.variant == "a":
        return False
    is_kin = own is None or other is None or own.family == other.family
    return not image.variant or (Target(gpu).major == image.major and is_kin)
