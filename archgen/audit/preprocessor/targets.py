"""The compiler's passes, as bits of an integer: one for each target, and one for the host."""

from collections.abc import Callable, Iterator

from ...database.database import Database
from ...model.versions import Version
from ...vendors.nvidia.facts import CudaTargetInfo
from ...vendors.nvidia.targets import Target

Mask = int


class TargetSet:
    def __init__(self, database: Database, cuda: Version | None = None) -> None:
        """Numbers the passes. With no toolkit named, each target gets the newest that has it."""
        self.database, self.cuda = database, cuda
        self.infos = infos = list(database.targets.values())
        self._lacking: dict[str, Mask] = {}
        self._only_chips: dict[Mask, Target | None] = {}
        self._successors: dict[tuple[Mask, bool], Mask] = {}
        self.everything: Mask = (1 << len(infos)) - 1  # the device passes
        self.host: Mask = 1 << len(infos)
        self.passes = self.everything | self.host
        self.oldest: Mask = 1
        # Among these passes, only the target can make a macro differ.
        self.with_the_hosts_toolkit = self.where(lambda x: self.toolkit(x) == self.toolkit(None))

    def toolkit(self, info: CudaTargetInfo | None) -> Version:
        return self.cuda or (info and info.cuda.until) or self.database.nvidia.newest_toolkit

    def where(self, holds: Callable[[CudaTargetInfo], bool]) -> Mask:
        return sum(1 << index for index, info in enumerate(self.infos) if holds(info))

    def lacking(self, feature: str) -> Mask:
        if feature not in self._lacking:
            self._lacking[feature] = self.where(lambda x: not x.has(feature, self.toolkit(x)))
        return self._lacking[feature]

    def successors(self, mask: Mask, *, in_family: bool = False) -> Mask:
        """The targets that are later than one in `mask`.

        With `in_family`, only those of the same major version and variant.
        """
        key = (mask, in_family)
        if key not in self._successors:
            older = [self.infos[index].target for index in self.indices(mask)]
            self._successors[key] = self.where(
                lambda info: any(_follows(info.target, each, in_family) for each in older)
            )
        return self._successors[key]

    def only_chip(self, mask: Mask) -> Target | None:
        """The one architecture that all these targets are of, if there is one."""
        if mask not in self._only_chips:
            chips = {self.infos[index].target.plain for index in self.indices(mask)}
            self._only_chips[mask] = chips.pop() if len(chips) == 1 else None
        return self._only_chips[mask]

    def indices(self, mask: Mask) -> Iterator[int]:
        return (index for index in range(len(self.infos)) if mask >> index & 1)

    def names(self, mask: Mask) -> tuple[str, ...]:
        return tuple(self.infos[index].name for index in self.indices(mask))

    def architectures(self, mask: Mask) -> tuple[str, ...]:
        """The targets' names, leaving out a variant whose plain target is among them."""
        targets = {self.infos[index].target for index in self.indices(mask)}
        kept = (each for each in targets if not each.variant or each.plain not in targets)
        return tuple(map(str, sorted(kept)))


def _follows(target: Target, other: Target, in_family: bool) -> bool:
    is_akin = (target.major, target.variant) == (other.major, other.variant)
    return target.number > other.number and (is_akin or not in_family)
