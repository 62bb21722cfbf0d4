"""The headers' `#if` chains, for any vendor."""

from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from ..cpp import Condition, Term, branches_by_value, define_by, enumerators
from ..database.database import Database
from ..model.gpu import Feature
from ..vendors.interface import Vendor


class Chains:
    """Writes the chains. An `arch_macro` is the name of the macro that holds `__CUDA_ARCH__`."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def is_known(self, vendor: Vendor, arch_macro: str) -> Condition:
        """The test for any of the vendor's GPUs in the database."""
        return Condition([vendor.is_compiled_for(gpu, arch_macro) for gpu in vendor.passes])

    def is_known_or_host(self, vendor: Vendor, arch_macro: str) -> Condition:
        host = Term(f"{arch_macro} == 0", "the host pass")
        return Condition([host, *self.is_known(vendor, arch_macro).any_of])

    def by_field(
        self, vendor: Vendor, name: str, field: str, otherwise: Any, arch_macro: str
    ) -> str:
        """Defines `name` as each GPU's `field`, and as `otherwise` in any other pass."""
        values = _values(vendor, field, arch_macro)
        return define_by(name, branches_by_value(values, otherwise), otherwise)

    def limit(
        self, vendor: Vendor, prefix: str, field: str, name: str = "", divisor: str = ""
    ) -> str:
        """Defines a limit's macro. The host pass and an unknown GPU get the smallest value."""

        def spelled(value: int) -> str:
            return f"({value} / {divisor})" if divisor else str(value)

        values = _values(vendor, field, f"{prefix}_ARCH")
        smallest = spelled(min(value for _, value in values))
        branches = branches_by_value([(term, spelled(value)) for term, value in values], smallest)
        return define_by(f"{prefix}_{name or field.upper()}", branches, smallest)

    def has(self, vendor: Vendor, feature: Feature, prefix: str) -> str:
        """Defines `P_HAS_<FEATURE>`."""
        branches = vendor.feature_branches(feature.name, prefix)
        return define_by(f"{prefix}_HAS_{feature.name.upper()}", branches, 0)

    def user_macros(self, vendors: Sequence[Vendor], prefix: str) -> list[str]:
        """Defines each of the project's macros."""
        defaults = self.database.macros
        values: dict[str, list[tuple[Term, str]]] = {name: [] for name in defaults}
        for vendor in vendors:
            for gpu in vendor.passes:
                for name, value in gpu.macros.items():
                    term = vendor.is_compiled_for(gpu, f"{prefix}_ARCH")
                    values.setdefault(name, []).append((term, value))
        return [
            define_by(
                f"{prefix}_{name}",
                branches_by_value(values[name], defaults.get(name)),
                defaults.get(name),
            )
            for name in sorted(values)
        ]

    def is_free(self, name: str) -> bool:
        """Whether the project has no macro of that name. Its own wins over a newer built-in one."""
        return name not in self.database.macro_names

    def features(self, vendor: Vendor) -> list[Feature]:
        """The vendor's features whose macro neither the project nor an earlier vendor defines."""
        earlier = takewhile(lambda other: other is not vendor, self.database.vendors)
        taken = {name for other in earlier for name in other.features}
        return [
            feature
            for name, feature in vendor.features.items()
            if name not in taken and self.is_free(f"HAS_{name.upper()}")
        ]

    def enumerators(self, vendors: Sequence[Vendor], owner: Vendor | None = None) -> dict[str, str]:
        """The members of the C++ enumeration Feature, by name; or those that one vendor brings."""
        owners = {name: vendor for vendor in reversed(vendors) for name in vendor.features}
        spelled = enumerators(name for vendor in vendors for name in vendor.features)
        return {name: each for name, each in spelled.items() if not owner or owner is owners[name]}

    def has_names(self, vendors: Sequence[Vendor]) -> list[str]:
        """What may follow `P_HAS_`: the features, and the project's own macros of that form."""
        features = (name.upper() for vendor in vendors for name in vendor.features)
        own = (
            name.removeprefix("HAS_")
            for name in self.database.macro_names
            if name.startswith("HAS_")
        )
        return sorted({*features, *own})


def _values(vendor: Vendor, field: str, arch_macro: str) -> list[tuple[Term, Any]]:
    """The test for each of the vendor's GPUs, with that GPU's `field`."""
    return [(vendor.is_compiled_for(x, arch_macro), getattr(x, field)) for x in vendor.passes]
