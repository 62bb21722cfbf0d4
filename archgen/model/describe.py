"""The model as plain data, for JSON."""

from dataclasses import asdict
from typing import Any

from ..vendors.amd.facts import AmdArchitecture
from ..vendors.nvidia.facts import LIMITS, Database, TargetInfo
from ..vendors.nvidia.targets import VARIANTS, Target


def describe(database: Database, info: TargetInfo) -> dict[str, Any]:
    architecture = info.architecture
    siblings = (Target(architecture.number, variant) for variant in VARIANTS)
    return {
        "target": info.name,
        "architecture": str(architecture.target),
        "name": architecture.name,
        "products": list(architecture.products),
        "cuda_arch": architecture.cuda_arch,
        "family": _name(architecture.family),
        "tegra": architecture.tegra,
        "renamed_to": _name(architecture.renamed_to),
        "cuda": {end: str(value) if value else None for end, value in info.cuda._asdict().items()},
        "targets": [str(target) for target in siblings if target in database.targets],
        **{limit: getattr(architecture, limit) for limit in LIMITS},
        **asdict(database.common),
        "features": sorted(info.features),
        "macros": {**database.macros, **architecture.macros},
        "sources": dict(architecture.sources),
        "notes": dict(architecture.notes),
    }


def _name(number: int | None) -> str | None:
    return str(Target(number)) if number else None


def describe_amd(database: Database, architecture: AmdArchitecture) -> dict[str, Any]:
    return asdict(architecture) | {
        "max_threads_per_sm": architecture.max_threads_per_sm,
        "max_blocks_per_sm": architecture.max_blocks_per_sm,
        "features": sorted(architecture.features),
        "macros": {**database.macros, **architecture.macros},
    }
