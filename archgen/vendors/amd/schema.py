"""Builds the model of the `amd` section."""

from collections.abc import Collection, Mapping

from ...documents.inheritance import Inheritance, sources_of
from ...documents.overlay import Merged
from ...documents.readers import BUILT_IN, Value, require
from ...errors import ArchgenError, unknown
from .facts import FACTS, Amd, AmdArchitecture, AmdFeature, gfx_number

_KIB = 1024


def build_amd(merged: Merged | None, nvidia_features: Collection[str]) -> Amd:
    if merged is None or merged.is_removed:
        return Amd({}, {}, frozenset(), (), 0)
    section = merged.document
    features = {}
    for name, entry in section.get("features").items():
        # An overlay that is older than this section may have given NVIDIA a feature of that name.
        is_free = name not in nvidia_features or entry.place.file == BUILT_IN
        require(is_free, f"NVIDIA has a feature named {name}; choose another name", entry)
        hip = tuple(entry.bare_at("hip"))
        features[name] = AmdFeature(name, entry.get("summary", ""), entry.get("note", ""), hip)

    entries = section.get("architectures")
    inheritance = Inheritance(entries, FACTS)
    widest = section.need("max_warp_size")
    architectures = {}
    for target in sorted(entries, key=gfx_number):
        entry, limits = entries[target], dict(inheritance.limits_of(target))
        for name in (name for name in FACTS if name not in limits):
            entry.need(name, 'add it, or name a similar architecture with "like"')
        _reconcile(limits, widest)
        values = {name: limit.bare() for name, limit in limits.items()}
        values["target_features"] = tuple(sorted(values["target_features"]))
        architectures[target] = AmdArchitecture(
            target=target,
            name=entry.get("name", target),
            products=tuple(entry.bare_at("products")),
            features=_features_of(entry, features, merged.removed),
            macros=entry.bare_at("macros"),
            sources=sources_of(entry, limits, (*FACTS, "features"), section.bare_at("sources")),
            notes=entry.bare_at("notes"),
            **values,
        )
    undescribed = frozenset(section.bare_at("undescribed"))
    target_features = tuple(section.bare_at("all_target_features"))
    return Amd(architectures, features, undescribed, target_features, widest.value)


def _features_of(
    entry: Value, features: Mapping[str, AmdFeature], removed: Collection[object]
) -> tuple[str, ...]:
    for name in entry.get("features", []):
        if name.value not in features and name.value not in removed:
            raise ArchgenError(unknown("feature", name.value, features), name.place)
    listed = set(entry.bare_at("features"))
    return tuple(name for name in features if name in listed)


def _reconcile(limits: dict[str, Value], widest: Value) -> None:
    warp, simds, units = limits["warp_size"], limits["simds_per_sm"], limits["cus_per_sm"]
    sizes = (widest.value // 2, widest.value)
    require(warp.value in sizes, "a wave has {} or {} threads".format(*sizes), warp, widest)
    require(simds.value % units.value == 0, "each CU must have whole SIMDs", simds, units)

    per_block, total = limits["max_shared_memory_per_block"], limits["shared_memory_per_sm"]
    require(per_block.value >= _KIB, 'write bytes, or a size such as "64 KiB"', per_block)
    if per_block.value > total.value:
        problem = f"max_shared_memory_per_block ({per_block.value}) does not fit in it; change one"
        require(total.place.file == BUILT_IN, problem, total)
        # clang shows only the limit for a block, so an overlay may raise that alone.
        limits["shared_memory_per_sm"] = per_block
