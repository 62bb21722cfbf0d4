"""AMD's facts, once loaded and checked."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from typing import cast

from ...errors import ArchgenError
from ...model.gpu import Architecture, Feature, TargetInfo
from ..interface import Vendor

GFX_PATTERN = r"gfx[1-9][0-9]{1,2}[0-9a-f]"
GENERIC_PATTERN = r"gfx[1-9][0-9]?(?:-[0-9])?-generic"
SPIRV = "amdgcnspirv"  # code that HIP compiles for whichever GPU loads it
NO_LIMITS = f"{SPIRV} is compiled when a GPU loads it, so it has no warp size, limits or features"

# What clang shows, and so what `verify` checks and `add` measures.
MEASURED = (
    "warp_size",
    "max_shared_memory_per_block",
    "max_waves_per_simd",
    "target_features",
    "registers_per_sm",
    "register_unit",
    "max_registers_per_thread",
    "sgpr_steps",
)
UNMEASURED = (
    "simds_per_sm",
    "cus_per_sm",
    "barriers_per_sm",
    "shared_memory_per_sm",
    "shared_memory_unit",
)
FACTS = (*MEASURED, *UNMEASURED)
ASSUMED = "assumed; not measured"  # the source of a fact that an entry leaves out

FIRST_GENERIC = 0x10000  # past every GPU's number


def is_generic(target: str) -> bool:
    return target.endswith("-generic")


def gfx_number(target: str) -> int:
    """The number that orders the targets: gfx908, gfx90a, gfx1010, and then the generic ones."""
    if is_generic(target):
        major, _, minor = target.removeprefix("gfx").removesuffix("-generic").partition("-")
        return FIRST_GENERIC + int(f"{major}{minor or 0}0", 16)
    return int(target.removeprefix("gfx"), 16)


@dataclass(frozen=True)
class AmdArchitecture(Architecture):
    """An AMD GPU, or what a generic target assumes of one.

    Its SM is what a block's waves share: one compute unit (CU), or several.
    """

    vendor = "AMD"

    target: str
    max_waves_per_simd: int
    target_features: tuple[str, ...]  # what may follow its name, as in gfx90a:xnack-
    register_unit: int  # a thread's vector registers are rounded up to this
    max_registers_per_thread: int
    sgpr_steps: tuple[int, ...]  # above each count of scalar registers, a SIMD holds a wave fewer
    simds_per_sm: int
    cus_per_sm: int
    barriers_per_sm: int  # a block of more than one wave takes one
    shared_memory_unit: int
    runs_on: tuple[str, ...]  # the GPUs of a generic target

    @property
    def number(self) -> int:
        return gfx_number(self.target)

    @property
    def major(self) -> int:
        """The 9 of gfx942 and of gfx9-generic."""
        return int(f"{self.number % FIRST_GENERIC:x}"[:-2])

    def in_mode(self, warp_size: int | None, cu_mode: bool = False) -> "AmdArchitecture":
        """The GPU as code sees it that was built with -mwavefrontsize64 or -mcumode."""
        warp_size, parts = warp_size or self.warp_size, self.cus_per_sm if cu_mode else 1
        waves = self.max_blocks_per_sm // parts
        return replace(
            self,
            warp_size=warp_size,
            register_unit=math.ceil(self.register_unit * self.warp_size / warp_size),
            max_blocks_per_sm=waves,
            max_threads_per_sm=waves * warp_size,
            registers_per_sm=self.registers_per_sm // parts,
            shared_memory_per_sm=self.shared_memory_per_sm // parts,
            simds_per_sm=self.simds_per_sm // parts,
            cus_per_sm=self.cus_per_sm // parts,
            barriers_per_sm=self.barriers_per_sm // parts,
        )


@dataclass(frozen=True)
class AmdFeature(Feature):
    hip: tuple[str, ...]  # a target has the feature if one of these compiles
    is_built_in: bool
    builtins: tuple[str, ...] = ()  # globs of the names after __builtin_amdgcn_ that need it

    def is_needed_by(self, name: str) -> bool:
        return any(fnmatchcase(name, f"__builtin_amdgcn_{each}") for each in self.builtins)


@dataclass(frozen=True, kw_only=True)
class AmdFacts(Vendor):
    """AMD's catalog. `Amd` completes the interface, with the modules that build on this.

    Generic targets are among `targets`, but not among `architectures`.
    """

    name = AmdArchitecture.vendor
    brands = ("amd", "instinct", "radeon")
    target_prefix = "gfx"
    target_pattern = f"{GFX_PATTERN}|{GENERIC_PATTERN}"

    architectures: Mapping[str, AmdArchitecture] = field(default_factory=dict)
    features: Mapping[str, AmdFeature] = field(default_factory=dict)
    all_target_features: tuple[str, ...] = ()
    max_warp_size: int = 0
    max_threads_per_block: int = 0

    @classmethod
    def parse_target(cls, text: str) -> Hashable | None:
        """The target, without any target features that follow its name."""
        name = text.partition(":")[0].strip().lower()
        return SPIRV if name == SPIRV else super().parse_target(name)

    def lookup(self, text: str) -> TargetInfo:
        if self.parse_target(text) == SPIRV:
            raise ArchgenError(f"{NO_LIMITS}; name a GPU")
        return super().lookup(text)

    def gpu_named(self, text: str) -> str:
        target = str(super().gpu_named(text))
        if target == SPIRV or is_generic(target):
            raise ArchgenError(f"{target} is a target for several GPUs; name one of them")
        return target

    def caveat(self, target: str) -> str:
        return NO_LIMITS if target == SPIRV else super().caveat(target)

    @cached_property
    def limits_by_target(self) -> dict[str, AmdArchitecture]:
        """The GPUs, and then the generic targets."""
        return {x: cast(AmdArchitecture, info.architecture) for x, info in self.targets.items()}

    def warp_sizes(self, gpu: Architecture) -> list[int]:
        return sorted({gpu.warp_size, self.max_warp_size})

    def gpu_assumed(self, target: str) -> AmdArchitecture:
        """The GPU; for one that the database lacks, a stand-in with the smallest known limits.

        A stand-in has the warp size of the newest known GPU that is not newer.
        """
        if target in self.architectures:
            return self.architectures[target]
        known = list(self.architectures.values())
        nearest = [known[0], *(gpu for gpu in known if gpu.number < gfx_number(target))][-1]
        waves = min(gpu.max_blocks_per_sm for gpu in known)
        return replace(
            nearest,
            target=target,
            name="unknown",
            products=(),
            macros={},
            max_blocks_per_sm=waves,
            max_threads_per_sm=waves * nearest.warp_size,
            max_waves_per_simd=waves // nearest.simds_per_sm,
            barriers_per_sm=min(gpu.barriers_per_sm for gpu in known),
            shared_memory_per_sm=min(gpu.shared_memory_per_sm for gpu in known),
            max_shared_memory_per_block=min(gpu.max_shared_memory_per_block for gpu in known),
        )
