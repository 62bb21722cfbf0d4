"""The compiler's passes, as bits of an integer: one for each target, and one for the host."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import or_

from ...database.database import Database
from ...model.gpu import TargetInfo
from ...model.versions import Version
from ...vendors.nvidia.targets import Target

Mask = int


def union(masks: Iterable[Mask]) -> Mask:
    return reduce(or_, masks, 0)


class TargetSet:
    """The passes of nvcc."""

    is_hip = False
    device_macro = "__CUDA_ARCH__"

    def __init__(self, database: Database, cuda: Version | None = None) -> None:
        """Numbers the passes. With no toolkit named, each target gets the newest that has it."""
        self.database, self.cuda = database, cuda
        self.vendor = database.amd if self.is_hip else database.nvidia
        self.infos = infos = list(self.vendor.targets.values())
        self._lacking: dict[str, Mask] = {}
        self._only_chips: dict[Mask, Target | None] = {}
        self._successors: dict[tuple[Mask, bool], Mask] = {}
        self.everything: Mask = (1 << len(infos)) - 1  # the device passes
        self.host: Mask = 1 << len(infos)
        self.passes = self.everything | self.host
        self.oldest: Mask = 1
        # Among these passes, only the target can make a macro differ.
        self.with_the_hosts_toolkit = self.where(lambda x: self.toolkit(x) == self.toolkit(None))

    def toolkit(self, info: TargetInfo | None) -> Version:
        return self.cuda or (info and info.cuda.until) or self.database.nvidia.newest_toolkit

    def where(self, holds: Callable[[TargetInfo], bool]) -> Mask:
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
            older = [self.infos[index] for index in self.indices(mask)]
            self._successors[key] = self.where(
                lambda info: any(self._follows(info, each, in_family) for each in older)
            )
        return self._successors[key]

    def _follows(self, info: TargetInfo, older: TargetInfo, in_family: bool) -> bool:
        target, other = info.target, older.target
        is_akin = (target.major, target.variant) == (other.major, other.variant)
        return bool(target.number > other.number and (is_akin or not in_family))

    def older_than(self, mask: Mask) -> Mask:
        """The targets of architectures that came before all of these."""
        first = min((self.infos[index].target.number for index in self.indices(mask)), default=0)
        return self.where(lambda info: info.target.number < first)

    def having(self, limit: str, value: int | None) -> Mask:
        return self.where(lambda info: getattr(info.architecture, limit) == value)

    def with_an_a_variant(self, mask: Mask) -> Mask:
        """Those of the targets whose `a` variant is not among them."""
        others = {self.infos[index].target for index in self.indices(self.everything & ~mask)}
        return mask & self.where(lambda info: Target(info.target.number, "a") in others)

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


class HipTargets(TargetSet):
    """The passes of clang for AMD's GPUs. Its host pass is not nvcc's, so the two never mix."""

    is_hip = True
    device_macro = "__HIP_DEVICE_COMPILE__"

    def older_than(self, mask: Mask) -> Mask:
        return self.everything & ~mask & ~self.successors(mask)

    def _follows(self, info: TargetInfo, older: TargetInfo, in_family: bool) -> bool:
        """A GPU follows only those of its own major version: gfx10 lacks much that gfx9 has."""
        gpu, other = info.architecture, older.architecture
        return not gpu.runs_on and gpu.major == other.major and bool(gpu.number > other.number)

    def architectures(self, mask: Mask) -> tuple[str, ...]:
        return self.names(mask)
