"""AMD's facts, once loaded and checked."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from ...model.gpu import Architecture, Feature
from ..interface import Vendor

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
    """The number that orders the targets: gfx90a comes after gfx908, and before gfx1010."""
    return int(target.removeprefix("gfx"), 16)


@dataclass(frozen=True)
class AmdArchitecture(Architecture):
    """An AMD GPU. Its SM is what a block's waves share: one compute unit (CU), or several."""

    target: str
    max_waves_per_simd: int
    target_features: tuple[str, ...]  # what may follow its name, as in gfx90a:xnack-
    simds_per_sm: int
    cus_per_sm: int
    barriers_per_sm: int  # a block of more than one wave takes one


@dataclass(frozen=True)
class AmdFeature(Feature):
    hip: tuple[str, ...]  # a target has the feature if one of these compiles


@dataclass(frozen=True, kw_only=True)
class AmdFacts(Vendor):
    """AMD's catalog. `Amd` completes the interface, with the modules that build on this."""

    name = "AMD"
    brands = ("amd", "instinct", "radeon")
    target_prefix = "gfx"
    target_pattern = f"{GFX_PATTERN}|{GENERIC_PATTERN}"

    architectures: Mapping[str, AmdArchitecture] = field(default_factory=dict)
    features: Mapping[str, AmdFeature] = field(default_factory=dict)
    all_target_features: tuple[str, ...] = ()
    max_warp_size: int = 0

    @classmethod
    def parse_target(cls, text: str) -> Hashable | None:
        """The target, without any target features that follow its name."""
        return super().parse_target(text.partition(":")[0])
