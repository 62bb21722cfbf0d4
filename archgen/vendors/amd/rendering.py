"""The `#if` chains of a HIP build for AMD."""

from collections.abc import Iterable

from ...cpp import Branch, Condition, Term, branches_by_value, define_by
from ..nvidia.facts import Database
from .facts import AmdArchitecture, AmdFeature

_TERM_WIDTH = len("defined(__gfxNNNN__)")


class AmdChains:
    def __init__(self, database: Database) -> None:
        self.amd = database.amd
        self.architectures = list(database.amd.architectures.values())
        self.max_warp_size = database.amd.max_warp_size

    def is_known(self) -> Condition:
        return _any_of(self.architectures)

    def limit(self, name: str, fact: str, divisor: str = "") -> str:
        """The host pass and an unknown target get the smallest value."""

        def spelled(value: int) -> str:
            return f"({value} / {divisor})" if divisor else str(value)

        smallest = spelled(min(getattr(each, fact) for each in self.architectures))
        values = [(is_target(each), spelled(getattr(each, fact))) for each in self.architectures]
        return define_by(name, branches_by_value(values, smallest), smallest)

    def warp_size(self, name: str, asks_for_wide: str) -> str:
        widest = self.max_warp_size
        always = [is_target(each) for each in self.architectures if each.warp_size == widest]
        wide = Condition([*always, Term(asks_for_wide, "-mwavefrontsize64")])
        return define_by(name, [(wide, widest)], widest // 2)

    def parts_of_sm(self, name: str) -> str:
        """Under -mcumode a block has one of its SM's compute units, not all."""
        values = [(is_target(each), each.cus_per_sm) for each in self.architectures]
        in_cu_mode = ["defined(__AMDGCN_CUMODE__)", "__AMDGCN_CUMODE__"]
        branches: list[Branch] = [
            (chips._replace(all_of=in_cu_mode), units)
            for chips, units in branches_by_value(values, 1)
        ]
        return define_by(name, branches, 1)

    def has(self, feature: AmdFeature, prefix: str) -> str:
        holders = [each for each in self.architectures if feature.name in each.features]
        branches = [(_any_of(holders), 1)] if holders else []
        return define_by(f"{prefix}_HAS_{feature.name.upper()}", branches, 0)


def is_target(architecture: AmdArchitecture) -> Term:
    return Term(f"defined(__{architecture.target}__)".ljust(_TERM_WIDTH), architecture.name)


def _any_of(architectures: Iterable[AmdArchitecture]) -> Condition:
    return Condition([is_target(each) for each in architectures])
