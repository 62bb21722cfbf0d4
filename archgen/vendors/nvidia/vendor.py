"""NVIDIA's side of the vendor interface."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from ...cpp import Branch, Term
from ...documents.overlay import Merged
from ...model.flags import BuildCoverage, Flags, ListRequest
from ...model.gpu import Architecture, TargetInfo
from ...model.occupancy import Calculator, Kernel
from ..binary_formats import Format, NotRead
from ..contents import Contents, Tools
from ..interface import in_kib
from ..staleness import Restated
from . import staleness
from .build import Builder
from .contents import CudaContents
from .cuobjdump import Cuobjdump
from .facts import INHERITED_LIMITS, LIMITS, CudaFacts
from .listing import read_ptx
from .lists.formats import FORMATS, as_built, spell
from .lists.resolve import Resolution, resolve
from .loading import coverage
from .occupancy import CudaCalculator
from .rendering.cmake import cmake_facts
from .rendering.cutlass import CutlassConfig
from .rendering.features import (
    feature_branches,
    has_cases,
    in_family,
    in_macros,
    is_a_target,
)
from .rendering.tables import Tables
from .runtime import CudaRuntime
from .schema import COMMON_FIELDS, SCHEMA
from .targets import LTO_NOTE, VARIANTS, CudaImage, Target
from .toolkit import toolkit_version
from .verify import PtxasCompiler


class Nvidia(CudaFacts):
    section = None
    schema = SCHEMA
    limits = tuple(LIMITS)
    inheritable = INHERITED_LIMITS
    formats = tuple(FORMATS)
    compiler = PtxasCompiler
    runtime_type = CudaRuntime

    @classmethod
    def build(cls, merged: Merged) -> Self:
        return Builder(merged).build(cls)

    def stale_warnings(self, shipped: Self, restated: Restated) -> Iterator[str]:
        return staleness.warnings(restated, shipped, self)

    def flags(self, request: ListRequest) -> Flags:
        resolution = self._resolve(request)
        return self.spell(resolution.images, resolution.notes, self.format_of(request))

    def spell(self, images: Sequence[CudaImage], notes: Sequence[str], format: str) -> Flags:
        return spell(images, notes, format, self.tools.get(format))

    def coverage(self, request: ListRequest) -> BuildCoverage:
        facts, cuda, asked, notes = self._resolve(request)
        notes = list(self.spell(asked, notes, self.format_of(request)).notes)
        images, _ = as_built(asked, self.format_of(request))
        if any(image.kind == "lto" for image in images):
            notes.append(LTO_NOTE)
        rows = [
            row._replace(gpu=replace(row.gpu, products=facts.products_of(row.gpu)))
            for row in coverage(facts, images, cuda)
        ]
        return BuildCoverage(rows, notes, cuda)

    def _resolve(self, request: ListRequest) -> Resolution:
        return resolve(
            self,
            request.text,
            toolkit_version(request.cuda),
            supported=request.supported,
            needs=request.needs,
            drop_unsupported=request.drop_unsupported,
            tool=self.tools.get(self.format_of(request)),
        )

    def read_binary(self, path: Path, name: str, kind: Format, tools: Tools) -> Contents | None:
        if not kind.may_hold_cuda_code:
            return None
        if kind.is_ptx:
            return CudaContents(self, read_ptx(path))
        listing = Cuobjdump(tools.cuobjdump, tools.timeout).read(path, name, kind)
        if listing.unread and not listing.kernels:
            raise NotRead(f"archgen does not read its {min(listing.unread)}; upgrade archgen")
        return CudaContents(self, listing) if listing.kernels else None

    def calculator(self, target: str, kernel: Kernel) -> Calculator:
        return CudaCalculator(self.common, self.lookup(target), kernel)

    def is_compiled_for(self, gpu: Architecture, arch_macro: str = "__CUDA_ARCH__") -> Term:
        return Term(f"{arch_macro} == {gpu.cuda_arch:<4}", f"{gpu.target}, {gpu.name}")

    def feature_branches(self, feature: str, prefix: str) -> Sequence[Branch]:
        return feature_branches(self, self.features[feature], in_macros(prefix))

    def template_variables(self) -> dict[str, Any]:
        return {
            "architectures": list(self.architectures.values()),
            "targets": list(self.targets.values()),
            "features": list(self.features.values()),
            "common": self.common,
            "tma": self.tma,
            "_tables": Tables(self),
            "_is_a_target": partial(is_a_target, self),
            "_in_family": partial(in_family, self),
            "_has_cases": cache(partial(has_cases, self)),
            "_cmake_facts": cache(partial(cmake_facts, self)),
            "_cutlass_config": partial(CutlassConfig, self),
        }

    def overview(self) -> list[Sequence[object]]:
        limits = ("threads/SM", "blocks/SM", "shared/SM")
        rows: list[Sequence[object]] = [
            ("arch", "name", "variants", *limits, "toolkits", "products")
        ]
        for gpu in self.architectures.values():
            rows.append(
                (
                    gpu.target,
                    f"{gpu.name} (Tegra)" if gpu.tegra else gpu.name,
                    " ".join(target.variant for target in self._targets_of(gpu) if target.variant),
                    gpu.max_threads_per_sm,
                    gpu.max_blocks_per_sm,
                    in_kib(gpu.shared_memory_per_sm),
                    gpu.cuda,
                    ", ".join(gpu.products[:2]),
                )
            )
        return rows

    def title(self, info: TargetInfo) -> str:
        return f"{super().title(info)}, __CUDA_ARCH__ {info.architecture.cuda_arch}"

    def stated_facts(self, info: TargetInfo) -> dict[str, Any]:
        gpu = info.architecture
        relatives = {"family": _name(gpu.family), "renamed_to": _name(gpu.renamed_to)}
        return {"cuda": str(info.cuda)} | relatives | super().stated_facts(info)

    def describe(self, info: TargetInfo) -> dict[str, Any]:
        gpu = info.architecture
        identity = {
            "target": info.name,
            "architecture": str(gpu.target),
            "name": gpu.name,
            "products": list(gpu.products),
            "cuda_arch": gpu.cuda_arch,
            "family": _name(gpu.family),
            "tegra": gpu.tegra,
            "renamed_to": _name(gpu.renamed_to),
            "cuda": {end: value and str(value) for end, value in info.cuda._asdict().items()},
            "targets": list(map(str, self._targets_of(gpu))),
        }
        common = {name: getattr(self.common, name) for name in COMMON_FIELDS}
        return identity | super().stated_facts(info) | common | super().describe(info)

    def _targets_of(self, gpu: Architecture) -> list[Target]:
        siblings = (Target(gpu.number, variant) for variant in VARIANTS)
        return [target for target in siblings if target in self.targets]


def _name(number: int | None) -> str | None:
    return str(Target(number)) if number else None
