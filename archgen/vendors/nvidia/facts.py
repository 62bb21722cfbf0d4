"""NVIDIA's facts, once loaded and checked."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

from ...errors import ArchgenError, quoted, suggestion
from ...model.catalog import NOT_KNOWN_FIX
from ...model.gpu import MAX_COUNT, MAX_SIZE, Architecture, Feature, TargetInfo
from ...model.versions import Toolkits, Version
from ..interface import Vendor
from .targets import Target


class Limit(NamedTuple):
    """How one of an architecture's limits is stated and used."""

    most: int
    least: int = 1
    is_list: bool = False
    is_measured: bool = False  # ptxas can check it, so `like` never supplies it
    default: int | None = None  # for a limit that an overlay need not give


@dataclass(frozen=True)
class Common:
    """What all architectures share."""

    warp_size: int
    max_threads_per_block: int
    max_registers_per_thread: int
    register_unit: int
    warp_unit: int
    default_shared_memory_per_block: int
    max_barriers_per_block: int
    large_static_shared_on: tuple[str, ...]  # the suffixes of targets

    def allows_large_static_shared(self, target: Target) -> bool:
        """Whether static shared memory may pass the default there, up to the limit for a block."""
        return target.variant in self.large_static_shared_on


@dataclass(frozen=True)
class CudaArchitecture(Architecture):
    vendor = "NVIDIA"

    target: Target
    number: int
    family: int | None
    tegra: bool
    by_name: bool
    renamed_to: int | None
    cuda: Toolkits
    # The limits, in the order of the C++ struct Arch.
    max_threads_per_sm: Annotated[int, Limit(MAX_COUNT, is_measured=True)]
    max_blocks_per_sm: Annotated[int, Limit(MAX_COUNT, is_measured=True)]
    registers_per_sm: Annotated[int, Limit(MAX_SIZE)]
    registers_per_block: Annotated[int, Limit(MAX_SIZE)]
    shared_memory_per_sm: Annotated[int, Limit(MAX_SIZE)]
    max_shared_memory_per_block: Annotated[int, Limit(MAX_SIZE)]
    reserved_shared_memory: Annotated[int, Limit(MAX_SIZE, least=0)]
    shared_memory_unit: Annotated[int, Limit(MAX_COUNT)]
    sub_partitions: Annotated[int, Limit(MAX_COUNT)]
    carveouts_kib: Annotated[tuple[int, ...], Limit(MAX_SIZE // 1024, least=0, is_list=True)]
    barriers_per_block_slot: Annotated[int, Limit(MAX_COUNT, least=0, default=0)]

    @property
    def cuda_arch(self) -> int:
        return self.target.cuda_arch

    @property
    def carveouts(self) -> tuple[int, ...]:
        """The sizes in bytes that an SM's shared memory can be set to, ending with the full one."""
        full = self.shared_memory_per_sm
        return (*(kib * 1024 for kib in self.carveouts_kib if kib * 1024 < full), full)


# Every list of the limits' names, in any language, comes from this one.
LIMITS: dict[str, Limit] = {
    name: annotation.__metadata__[0]
    for name, annotation in CudaArchitecture.__annotations__.items()
    if hasattr(annotation, "__metadata__")
}
MEASURED_LIMITS = tuple(name for name, limit in LIMITS.items() if limit.is_measured)
INHERITED_LIMITS = tuple(name for name, limit in LIMITS.items() if not limit.is_measured)


@dataclass(frozen=True)
class CudaFeature(Feature):
    since: int | None
    cuda: Toolkits
    instructions: tuple[str, ...]
    directives: str
    ptx: str
    probes: tuple[str, ...]
    intrinsics: tuple[str, ...]
    headers: tuple[str, ...]
    is_only_slow: bool  # without it, ptxas only warns
    superseded: tuple[str, ...] = ()  # instructions that later chips accept, but run slowly

    def is_baseline_on(self, number: int) -> bool:
        """Whether `since` gives it to that architecture, before any exception."""
        return self.since is not None and self.since <= number


@dataclass(frozen=True)
class CudaTargetInfo(TargetInfo):
    """One compile target: an architecture, plain or in its `f` or `a` variant."""

    target: Target
    architecture: CudaArchitecture


class Legacy(NamedTuple):
    """A target that the database does not describe, though it knows which toolkits have it."""

    name: str
    cuda: Toolkits


class Tool(NamedTuple):
    """A program that reads architecture lists, as far as it has been tried."""

    name: str
    accepts: frozenset[Target]
    options: Mapping[int, str]  # what it needs besides, by architecture


@dataclass(frozen=True, kw_only=True)
class CudaFacts(Vendor):
    """NVIDIA's catalog. `Nvidia` completes the interface, with the modules that build on this."""

    name = CudaArchitecture.vendor
    brands = ("nvidia", "geforce", "tesla", "jetson", "agx", "drive")

    common: Common
    architectures: Mapping[int, CudaArchitecture]
    targets: Mapping[Target, CudaTargetInfo]
    features: Mapping[str, CudaFeature]
    tma: Mapping[str, Any]
    retired: frozenset[int]
    legacy: Mapping[int, Legacy]
    tools: Mapping[str, Tool]
    newest_toolkit: Version  # that the database knows of
    ptx_toolkits: Mapping[Version, Version]  # from each of these on, both count up in step
    reserve_in_cubins_since: int  # a kernel's shared memory there includes what is reserved

    def toolkit_of_ptx(self, isa: Version) -> Version | None:
        """The first toolkit that writes this version of PTX. An older driver cannot compile it."""
        start = max(
            (x for x in self.ptx_toolkits if x <= isa and x.major == isa.major), default=None
        )
        if start is None:
            return None
        major, minor = self.ptx_toolkits[start]
        return Version(major, minor + isa.minor - start.minor)

    @cached_property
    def former_names(self) -> dict[int, int]:
        architectures = self.architectures.values()
        return {each.renamed_to: each.number for each in architectures if each.renamed_to}

    @classmethod
    def parse_target(cls, text: str) -> Target | None:
        return Target.match(text)

    def products_of(self, gpu: CudaArchitecture) -> tuple[str, ...]:
        """The GPU's products. A renamed chip's are listed under its new name."""
        return gpu.products or self.architectures.get(gpu.renamed_to or 0, gpu).products

    def target_named(self, text: str) -> Target:
        """The target that a spelling or a product's name means. The database need not have it."""
        if gpu := self.products.named(text):
            return Target(gpu.number)
        self.refuse_other_vendors(text)
        self.refuse_bare_major(text)
        if Target.match(text) is None and text.strip()[:1].isalpha():
            meant = suggestion(text, self.products.names())
            fix = f'did you mean "{meant}"?' if meant else "write sm_XY, X.Y or a GPU's name"
            raise ArchgenError(f"{quoted(text)} is not a target or a known product; {fix}")
        return Target.parse(text)

    def gpu_named(self, text: str) -> Target:
        return self.target_named(text).plain

    def refuse_bare_major(self, text: str) -> None:
        """Raises for 8 or 10, which is what YAML and JSON make of 8.0 and 10.0."""
        if re.fullmatch(r"[0-9]{1,2}", text) and int(text) * 10 in self.architectures:
            raise ArchgenError(
                f"{text} is not a target; did you mean {text}.0? In YAML, put it in quotes"
            )

    def lookup(self, text: str) -> CudaTargetInfo:
        return self.info(self.target_named(text))

    def info(self, target: Target) -> CudaTargetInfo:
        """The facts about a target. Raises if the database lacks it, and says what to do."""
        if target in self.targets:
            return self.targets[target]
        siblings = [str(known) for known in self.targets if known.number == target.number]
        if siblings:
            raise ArchgenError(
                f'{target.plain} has no "{target.variant}" variant, so there is no {target}; '
                f"use {' or '.join(siblings)}"
            )
        fix = NOT_KNOWN_FIX
        if target.number in self.retired:
            fix = "it is too old, or an overlay removes it, so leave it out"
        elif self.has_a_zero_too_many(target):
            fix = f"did you mean {Target(target.number // 10, target.variant)}?"
        raise ArchgenError(f"{target} is not in the database; {fix}")

    def has_a_zero_too_many(self, target: Target) -> bool:
        return target.number % 10 == 0 and target.number // 10 in self.architectures

    def baseline_features(self, number: int) -> set[str]:
        return {name for name, feature in self.features.items() if feature.is_baseline_on(number)}


UNKNOWN = "unknown"


def assuming(facts: CudaFacts, targets: Iterable[Target]) -> CudaFacts:
    """The facts, with stand-ins for those of the targets that they lack.

    A stand-in has the features that `since` gives it, and the smallest known limits, as in arch.h.
    """
    missing = {target for target in targets if target not in facts.targets}
    if not missing:
        return facts
    architectures, infos = dict(facts.architectures), dict(facts.targets)
    for target in missing | {each.plain for each in missing} - infos.keys():
        if target.number not in architectures:
            architectures[target.number] = _architecture(facts, target.number)
        architecture = architectures[target.number]
        names = facts.baseline_features(target.number)
        features = {name: each.cuda for name, each in facts.features.items() if name in names}
        infos[target] = CudaTargetInfo(target, architecture, architecture.cuda, features)
    return replace(
        facts,
        architectures=dict(sorted(architectures.items())),
        targets=dict(sorted(infos.items())),
    )


def smallest_architecture(facts: CudaFacts) -> CudaArchitecture:
    return min(facts.architectures.values(), key=lambda each: each.max_shared_memory_per_block)


def _architecture(facts: CudaFacts, number: int) -> CudaArchitecture:
    known = facts.architectures.values()
    legacy = facts.legacy.get(number)
    return replace(
        smallest_architecture(facts),
        target=Target(number),
        number=number,
        name=legacy.name if legacy else UNKNOWN,
        cuda=legacy.cuda if legacy else Toolkits(),
        family=number,
        tegra=False,
        by_name=False,
        renamed_to=None,
        products=(),
        macros={},
        max_threads_per_sm=min(each.max_threads_per_sm for each in known),
        max_blocks_per_sm=min(each.max_blocks_per_sm for each in known),
    )


def new_chips_above(facts: CudaFacts) -> int:
    """The number above which a new chip may appear: the first that has a family."""
    with_family = (each.number for each in facts.architectures.values() if each.family)
    return min(with_family, default=max(facts.architectures))


def first_unknown_number(facts: CudaFacts) -> int:
    """The number after that of every GPU that the database has, or once had."""
    return max({*facts.architectures, *facts.retired}) + 1
