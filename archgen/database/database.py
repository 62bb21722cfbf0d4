"""The loaded database: each vendor's catalog, and the project's macros and tunings."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from ..errors import ArchgenError
from ..model.flags import Flags, ListRequest, refuse_long_list
from ..model.gpu import TargetInfo
from ..model.tuning import Tuning
from ..vendors.interface import Vendor
from ..vendors.nvidia.facts import Common, CudaArchitecture, CudaFacts, CudaFeature, CudaTargetInfo
from ..vendors.nvidia.targets import Target
from ..vendors.runtime import NamedGpu, Runtime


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

    def split_list(self, text: str) -> dict[str, str]:
        """Each vendor's part of a list that may mix them, by name. The first gets what is left."""
        refuse_long_list(text)
        parts = {}
        for vendor in self.vendors[1:]:
            own, text = vendor.take_own_part(text)
            if own:
                parts[vendor.name] = own
        has_more = not parts or self.vendors[0].list_words(text)
        return ({self.vendors[0].name: text} if has_more else {}) | parts

    def split_lists(self, texts: Iterable[str]) -> dict[str, list[str]]:
        """Each vendor's parts of several lists. They stay apart, so that an empty one is seen."""
        parts: dict[str, list[str]] = {}
        for text in texts:
            for vendor, part in self.split_list(text).items():
                parts.setdefault(vendor, []).append(part)
        return parts

    def gpus_named(self, lists: Iterable[str]) -> dict[str, list[NamedGpu]]:
        """The GPUs that the lists name, each once, by their vendor's name."""
        found = {}
        for vendor, parts in self.split_lists(lists).items():
            named = (gpu for part in parts for gpu in self.runtime(vendor).gpus_named(part))
            found[vendor] = list(dict.fromkeys(named))
        return found

    def flags(self, request: ListRequest) -> Flags:
        """The flags for one vendor's list. What only another's targets can build gets none."""
        vendor = self.vendor_of_list(request.text)
        needs, foreign = vendor.own_and_foreign(request.needs)
        problem = f"they lack {', '.join(foreign)}" if foreign else None
        supported = request.supported
        if supported is not None:
            parts = self.split_list(supported)
            supported = parts.pop(vendor.name, None)
            for other in parts.keys() & self.runtimes.keys():
                self.runtimes[other].images_named(parts[other], None)  # which refuses a typo
            if supported is None:
                problem = "none is among the supported targets"
        flags = vendor.flags(request._replace(needs=needs, supported=supported))
        if problem:
            return Flags((), (f"no code for {vendor.name}'s GPUs: {problem}",), flags.separator)
        return flags

    @cached_property
    def runtimes(self) -> dict[str, Runtime]:
        """By the vendor's name, for those that have one."""
        return {vendor.name: vendor.runtime for vendor in self.vendors if vendor.runtime}

    def runtime(self, vendor: str) -> Runtime:
        if vendor not in self.runtimes:
            raise ArchgenError(f"the database does not say what {vendor}'s GPUs load")
        return self.runtimes[vendor]

    def lookup(self, target: object) -> TargetInfo:
        """The facts about any vendor's target, in any spelling or by a product's name."""
        return self.vendor_of(str(target)).lookup(str(target))

    @cached_property
    def macro_names(self) -> set[str]:
        """The names of the project's macros, with or without a default."""
        gpus = (gpu for vendor in self.vendors for gpu in vendor.passes)
        return set(self.macros).union(*(gpu.macros for gpu in gpus))

    def with_default_macros(self, info: TargetInfo) -> TargetInfo:
        """The target, with the default of each macro that its architecture does not set."""
        macros = {**self.macros, **info.architecture.macros}
        return replace(info, architecture=replace(info.architecture, macros=macros))

    @property
    def nvidia(self) -> CudaFacts:
        """NVIDIA's facts, for what serves CUDA alone."""
        return cast(CudaFacts, self.vendors[0])

    @property
    def amd(self) -> Vendor:
        """AMD's facts, for what serves HIP alone."""
        return self.vendors[1]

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
