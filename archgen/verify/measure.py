"""Measures a new architecture, as an overlay entry."""

from typing import Any, NamedTuple

from ..errors import ArchgenError
from ..vendors.nvidia.facts import INHERITED_LIMITS, Architecture, Database
from ..vendors.nvidia.probes import (
    measure_family,
    measure_features,
    measure_limits,
    measure_shared_memory,
)
from ..vendors.nvidia.ptxas import Ptxas
from ..vendors.nvidia.targets import VARIANTS, Target


class Entry(NamedTuple):
    """`comments` go above the keys of `values` that they name."""

    target: str
    values: dict[str, Any]
    comments: dict[str, str]
    section: tuple[str, ...] = ("architectures",)


def measure_entry(
    database: Database, ptxas: Ptxas, target: Target, like: Architecture, name: str | None
) -> Entry:
    if target.variant:
        raise ArchgenError(f"name {target.plain}; its variants are measured with it")
    if target in database.targets:
        raise ArchgenError(f"{target} is in the database already; `archgen verify` checks it")
    if target not in ptxas.targets:
        raise ArchgenError(
            f"ptxas {ptxas.version} does not know {target}; pass a newer one with --ptxas, "
            f"or write the overlay by hand"
        )
    source = f"ptxas {ptxas.version}"
    values: dict[str, Any] = {"name": name or str(target), "like": str(like.target)}
    if (family_target := Target(target.number, "f")) in ptxas.targets:
        values["family"] = str(measure_family(ptxas, family_target))
    values["cuda"] = {"since": str(ptxas.version)}
    values |= measure_limits(ptxas, target, database.common, like)._asdict()

    comments = {"cuda": "the toolkit that was measured; an earlier one may have it too"}
    sources = dict.fromkeys([key for key in values if key not in ("name", "like")], source)
    specific = Target(target.number, "a")
    if specific in ptxas.targets and (shared := measure_shared_memory(ptxas, specific)):
        values["max_shared_memory_per_block"] = shared
        sources["max_shared_memory_per_block"] = source
        if shared != like.max_shared_memory_per_block:
            values["shared_memory_per_sm"] = shared + like.reserved_shared_memory
            sources["shared_memory_per_sm"] = comments["shared_memory_per_sm"] = (
                "not measured; the limit per block plus the inherited reserve"
            )
    inherited = ", ".join(limit for limit in INHERITED_LIMITS if limit not in values)
    comments["like"] = f"inherited, not measured: {inherited}"
    if not name:
        comments["name"] = "not measured; write the generation's name"

    features, unclear = _measure_variants(database, ptxas, target)
    values |= features | {"sources": sources | {"features": source}}
    if unclear:
        comments["sources"] = f"not measured, since their probes fail: {', '.join(unclear)}"
    return Entry(str(target), values, comments)


def _measure_variants(
    database: Database, ptxas: Ptxas, plain: Target
) -> tuple[dict[str, Any], list[str]]:
    """The keys that turn the baseline features into the measured ones, and what was unclear."""
    features = database.features.values()
    probed = [each for each in features if each.ptx and each.cuda.includes(ptxas.version)]
    assumed = database.baseline_features(plain.number)
    unclear: set[str] = set()
    specs: dict[str, dict[str, Any]] = {}
    for target in (Target(plain.number, variant) for variant in VARIANTS):
        if target not in ptxas.targets:
            continue
        verdicts = measure_features(ptxas, target, probed)
        unclear |= {name for name, verdict in verdicts.items() if verdict.state == "unclear"}
        found = {name for name, verdict in verdicts.items() if verdict.state == "has"}
        spec = specs[target.variant] = {}
        if target.variant and found - assumed:
            spec["features"] = sorted(found - assumed)
            assumed |= found
        if differing := sorted(found ^ (assumed & verdicts.keys())):
            spec["exceptions"] = {name: name in found for name in differing}
    values = specs.pop("")
    return values | ({"variants": specs} if specs else {}), sorted(unclear)
