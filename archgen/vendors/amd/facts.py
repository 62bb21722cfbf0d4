"""AMD's targets. They share names with NVIDIA's facts, and no values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ...errors import ArchgenError, quoted, suggestion, unknown
from ...model.products import Product, Products

GFX_PATTERN = r"gfx[1-9][0-9]{1,2}[0-9a-f]"
GENERIC_PATTERN = r"gfx[1-9][0-9]?(?:-[0-9])?-generic"

# What clang shows directly, and so what `verify` checks and `add` measures.
MEASURED = ("warp_size", "max_shared_memory_per_block", "max_waves_per_simd", "target_features")
UNMEASURED = (
    "simds_per_sm",
    "cus_per_sm",
    "barriers_per_sm",
    "registers_per_sm",
    "shared_memory_per_sm",
)
FACTS = (*MEASURED, *UNMEASURED)


def gfx_number(target: str) -> int:
    """It orders the targets: gfx90a comes after gfx908, and before gfx1010."""
    return int(target.removeprefix("gfx"), 16)


@dataclass(frozen=True)
class AmdArchitecture:
    """Its SM is what a block's waves share: a compute unit (CU), or a processor made of several."""

    target: str
    name: str
    products: tuple[str, ...]
    warp_size: int
    max_shared_memory_per_block: int
    max_waves_per_simd: int
    target_features: tuple[str, ...]  # what may follow its name, as in gfx90a:xnack-
    simds_per_sm: int
    cus_per_sm: int
    barriers_per_sm: int  # a block of more than one wave takes one
    registers_per_sm: int
    shared_memory_per_sm: int
    features: tuple[str, ...]
    macros: Mapping[str, str]
    sources: Mapping[str, str]
    notes: Mapping[str, str]

    @property
    def max_blocks_per_sm(self) -> int:
        return self.max_waves_per_simd * self.simds_per_sm

    @property
    def max_threads_per_sm(self) -> int:
        return self.max_blocks_per_sm * self.warp_size


@dataclass(frozen=True)
class AmdFeature:
    name: str
    summary: str
    note: str
    hip: tuple[str, ...]  # a target has the feature if one of these compiles


@dataclass(frozen=True)
class Amd:
    architectures: Mapping[str, AmdArchitecture]  # empty if an overlay removes the section
    features: Mapping[str, AmdFeature]
    undescribed: frozenset[str]
    all_target_features: tuple[str, ...]
    max_warp_size: int

    @cached_property
    def products(self) -> Products:
        return Products(
            Product(name, gfx_number(target), each.name)
            for target, each in self.architectures.items()
            for name in each.products
        )

    def is_meant_by(self, text: str) -> bool:
        return text.strip().lower().startswith("gfx") or self.products.named(text) is not None

    def sold_as(self, product: Product) -> AmdArchitecture:
        return self.architectures[f"gfx{product.number:x}"]

    def lookup(self, text: str) -> AmdArchitecture:
        """By its name, with or without target features, or by a product's."""
        if product := self.products.named(text):
            return self.sold_as(product)
        target = text.strip().lower().partition(":")[0]
        if target in self.architectures:
            return self.architectures[target]
        mend = "`archgen list` shows what is, and `archgen add` measures a new architecture"
        is_well_formed = re.fullmatch(f"{GFX_PATTERN}|{GENERIC_PATTERN}", target)
        if not is_well_formed and (meant := suggestion(target, self.architectures)):
            mend = f"did you mean {meant}?"
        raise ArchgenError(f"{quoted(target)} is not in the database; {mend}")

    def feature(self, name: str) -> AmdFeature:
        if name.lower() not in self.features:
            raise ArchgenError(unknown("AMD feature", name, self.features))
        return self.features[name.lower()]
