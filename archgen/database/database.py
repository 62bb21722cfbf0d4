"""The loaded database: each vendor's catalog, and the project's macros and tunings."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from ..model.gpu import TargetInfo
from ..model.tuning import Tuning
from ..vendors.interface import Vendor
from ..vendors.nvidia.facts import Common, CudaArchitecture, CudaFacts, CudaFeature, CudaTargetInfo
from ..vendors.nvidia.targets import Target


@dataclass(frozen=True)
class Database:
    """What `archgen.load` returns."""

    vendors: tuple[Vendor, ...]
    macros: Mapping[str, str]  # the defaults of the project's macros
    tunings: Mapping[str, Tuning]

    def __hash__(self) -> int:
        return hash(tuple(self.tunings))  # the fields are dicts, which have no hash

    def vendor_of(self, text: str) -> Vendor:
        """The vendor whose target or product the text names; failing that, the first."""
        return next((each for each in self.vendors if each.claims(text)), self.vendors[0])

    def vendor_of_list(self, text: str) -> Vendor:
        """The vendor that an architecture list is for, by its first item."""
        return next((each for each in self.vendors if each.claims_list(text)), self.vendors[0])

    def lookup(self, target: object) -> TargetInfo:
        """The facts about any vendor's target, in any spelling or by a product's name."""
        return self.vendor_of(str(target)).lookup(str(target))

    @cached_property
    def macro_names(self) -> set[str]:
        """The names of the project's macros, with or without a default."""
        gpus = (gpu for vendor in self.vendors for gpu in vendor.architectures.values())
        return set(self.macros).union(*(gpu.macros for gpu in gpus))

    def with_default_macros(self, info: TargetInfo) -> TargetInfo:
        """The target, with the default of each macro that its architecture does not set."""
        macros = {**self.macros, **info.architecture.macros}
        return replace(info, architecture=replace(info.architecture, macros=macros))

    @property
    def nvidia(self) -> CudaFacts:
        """NVIDIA's facts, for the tunings, `inspect` and the audit, which serve CUDA alone."""
        return cast(CudaFacts, self.vendors[0])

    # These fields were released as NVIDIA's, and users loop over them.

    @property
    def architectures(self) -> Mapping[int, CudaArchitecture]:
        return self.nvidia.architectures

    @property
    def targets(self) -> Mapping[Target, CudaTargetInfo]:
        return self.nvidia.targets

    @property
    def features(self) -> Mapping[str, CudaFeature]:
        return self.nvidia.features

    @property
    def common(self) -> Common:
        return self.nvidia.common

    @property
    def tma(self) -> Mapping[str, Any]:
        return self.nvidia.tma

    @property
    def retired(self) -> frozenset[int]:
        return self.nvidia.retired
