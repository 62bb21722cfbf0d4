"""The facts, once loaded and checked."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, NamedTuple

from ...errors import ArchgenError, quoted, suggestion, unknown
from ...model.products import Product, Products
from ...model.target import Toolkits, Version
from ...model.tuning import Tuning
from ..amd.facts import Amd
from .targets import Target

# Small enough that the generated code's products and sums stay within an int.
MAX_COUNT = 1 << 15
MAX_SIZE = 1 << 24


class Limit(NamedTuple):
    """How one of an architecture's limits is stated and used."""

    most: int
    least: int = 1
    is_list: bool = False
    is_measured: bool = False  # ptxas can check it, so `like` never supplies it
    has_macro: bool = False  # in arch.h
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


@dataclass(frozen=True)
class Architecture:
    number: int
    name: str
    family: int | None
    tegra: bool
    by_name: bool
    renamed_to: int | None
    products: tuple[str, ...]
    cuda: Toolkits
    # The limits, in the order of the C++ struct Arch.
    max_threads_per_sm: Annotated[int, Limit(MAX_COUNT, is_measured=True, has_macro=True)]
    max_blocks_per_sm: Annotated[int, Limit(MAX_COUNT, is_measured=True, has_macro=True)]
    registers_per_sm: Annotated[int, Limit(MAX_SIZE, has_macro=True)]
    registers_per_block: Annotated[int, Limit(MAX_SIZE)]
    shared_memory_per_sm: Annotated[int, Limit(MAX_SIZE, has_macro=True)]
    max_shared_memory_per_block: Annotated[int, Limit(MAX_SIZE, has_macro=True)]
    reserved_shared_memory: Annotated[int, Limit(MAX_SIZE, least=0)]
    shared_memory_unit: Annotated[int, Limit(MAX_COUNT)]
    sub_partitions: Annotated[int, Limit(MAX_COUNT)]
    carveouts_kib: Annotated[tuple[int, ...], Limit(MAX_SIZE // 1024, least=0, is_list=True)]
    barriers_per_block_slot: Annotated[int, Limit(MAX_COUNT, least=0, default=0)]
    macros: Mapping[str, str]
    sources: Mapping[str, str]
    notes: Mapping[str, str]

    @property
    def target(self) -> Target:
        return Target(self.number)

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
    for name, annotation in Architecture.__annotations__.items()
    if hasattr(annotation, "__metadata__")
}
MEASURED_LIMITS = tuple(name for name, limit in LIMITS.items() if limit.is_measured)
INHERITED_LIMITS = tuple(name for name, limit in LIMITS.items() if not limit.is_measured)
MACRO_LIMITS = tuple(name for name, limit in LIMITS.items() if limit.has_macro)


@dataclass(frozen=True)
class Feature:
    name: str
    summary: str
    note: str
    since: int | None
    cuda: Toolkits
    instructions: tuple[str, ...]
    directives: str
    ptx: str
    probes: tuple[str, ...]
    intrinsics: tuple[str, ...]
    headers: tuple[str, ...]
    is_only_slow: bool  # without it, ptxas only warns

    def is_baseline_on(self, number: int) -> bool:
        """Whether `since` gives it to that architecture, before any exception."""
        return self.since is not None and self.since <= number


@dataclass(frozen=True)
class TargetInfo:
    """One compile target: an architecture, plain or in its `f` or `a` variant."""

    target: Target
    architecture: Architecture
    cuda: Toolkits
    feature_toolkits: Mapping[str, Toolkits]

    @property
    def name(self) -> str:
        return str(self.target)

    @property
    def features(self) -> tuple[str, ...]:
        """The features under the newest toolkit that has this target."""
        last = self.cuda.until
        return tuple(
            name
            for name, toolkits in self.feature_toolkits.items()
            if (toolkits.includes(last) if last else toolkits.until is None)
        )

    def has(self, feature: str, cuda: Version) -> bool:
        return feature in self.feature_toolkits and self.feature_toolkits[feature].includes(cuda)


class Legacy(NamedTuple):
    """A target that the database does not describe, though it knows which toolkits have it."""

    name: str
    cuda: Toolkits


class Tool(NamedTuple):
    """A program that reads architecture lists, as far as it has been tried."""

    name: str
    accepts: frozenset[Target]
    options: Mapping[int, str]  # what it needs besides, by architecture


@dataclass(frozen=True)
class Database:
    common: Common
    architectures: Mapping[int, Architecture]
    targets: Mapping[Target, TargetInfo]
    features: Mapping[str, Feature]
    macros: Mapping[str, str]
    tma: Mapping[str, Any]
    retired: frozenset[int]
    legacy: Mapping[int, Legacy]
    tools: Mapping[str, Tool]
    tunings: Mapping[str, Tuning]
    amd: Amd
    newest_toolkit: Version  # that the database knows of
    ptx_toolkits: Mapping[Version, Version]  # from each of these on, both count up in step
    reserve_in_cubins_since: int  # a kernel's shared memory there includes what is reserved

    def __hash__(self) -> int:
        return hash(tuple(self.tunings))  # the fields are dicts, which have no hash

    def toolkit_of_ptx(self, isa: Version) -> Version | None:
        """The first that writes this version of PTX. A driver must be as new, to compile it."""
        start = max(
            (x for x in self.ptx_toolkits if x <= isa and x.major == isa.major), default=None
        )
        if start is None:
            return None
        major, minor = self.ptx_toolkits[start]
        return Version(major, minor + isa.minor - start.minor)

    @cached_property
    def products(self) -> Products:
        return Products(
            Product(name, each.number, each.name)
            for each in self.architectures.values()
            for name in each.products
        )

    @cached_property
    def former_names(self) -> dict[int, int]:
        architectures = self.architectures.values()
        return {each.renamed_to: each.number for each in architectures if each.renamed_to}

    def target_named(self, text: str) -> Target:
        """By any spelling, or by a product's name. The database need not have it."""
        if product := self.products.named(text):
            return Target(product.number)
        self.refuse_amd(text)
        self.refuse_bare_major(text)
        if Target.match(text) is None and text.strip()[:1].isalpha():
            meant = suggestion(text, self.products.names())
            mend = f'did you mean "{meant}"?' if meant else "write sm_XY, X.Y or a GPU's name"
            raise ArchgenError(f"{quoted(text)} is not a target or a known product; {mend}")
        return Target.parse(text)

    def refuse_amd(self, text: str) -> None:
        if self.amd.is_meant_by(text):
            raise ArchgenError(f"{quoted(text)} is AMD's, and only NVIDIA's GPUs can be named here")

    def refuse_bare_major(self, text: str) -> None:
        """YAML and JSON turn 8.0 into 8, and 10.0 into what reads as sm_10."""
        if re.fullmatch(r"[0-9]{1,2}", text) and int(text) * 10 in self.architectures:
            raise ArchgenError(
                f"{text} is not a target; did you mean {text}.0? In YAML, put it in quotes"
            )

    def lookup(self, target: str | Target) -> TargetInfo:
        """The facts about a target, in any of its spellings or by a product's name."""
        if not isinstance(target, Target):
            target = self.target_named(str(target))
        if target in self.targets:
            return self.targets[target]
        siblings = [str(known) for known in self.targets if known.number == target.number]
        if siblings:
            raise ArchgenError(
                f'{target.plain} has no "{target.variant}" variant, so there is no {target}; '
                f"use {' or '.join(siblings)}"
            )
        mend = "`archgen list` shows what is, and `archgen add` measures a new architecture"
        if target.number in self.retired:
            mend = "it is too old, or an overlay removes it, so leave it out"
        elif self.has_a_zero_too_many(target):
            mend = f"did you mean {Target(target.number // 10, target.variant)}?"
        raise ArchgenError(f"{target} is not in the database; {mend}")

    def has_a_zero_too_many(self, target: Target) -> bool:
        return target.number % 10 == 0 and target.number // 10 in self.architectures

    def baseline_features(self, number: int) -> set[str]:
        return {name for name, feature in self.features.items() if feature.is_baseline_on(number)}

    def feature(self, name: str) -> Feature:
        if name.lower() not in self.features:
            raise ArchgenError(unknown("feature", name, self.features))
        return self.features[name.lower()]


UNKNOWN = "unknown"


def assuming(database: Database, targets: Iterable[Target]) -> Database:
    """The database with those targets too. Each gets the features that `since` gives it.

    Their limits are the smallest known, as in arch.h.
    """
    missing = {target for target in targets if target not in database.targets}
    if not missing:
        return database
    architectures, infos = dict(database.architectures), dict(database.targets)
    for target in missing | {each.plain for each in missing} - infos.keys():
        if target.number not in architectures:
            architectures[target.number] = _architecture(database, target.number)
        architecture = architectures[target.number]
        names = database.baseline_features(target.number)
        features = {name: each.cuda for name, each in database.features.items() if name in names}
        infos[target] = TargetInfo(target, architecture, architecture.cuda, features)
    return replace(
        database,
        architectures=dict(sorted(architectures.items())),
        targets=dict(sorted(infos.items())),
    )


def smallest_architecture(database: Database) -> Architecture:
    return min(database.architectures.values(), key=lambda each: each.max_shared_memory_per_block)


def _architecture(database: Database, number: int) -> Architecture:
    known = database.architectures.values()
    legacy = database.legacy.get(number)
    return replace(
        smallest_architecture(database),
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


def new_chips_above(database: Database) -> int:
    """New chips still join the generations that have families, and no older one."""
    with_family = (each.number for each in database.architectures.values() if each.family)
    return min(with_family, default=max(database.architectures))
