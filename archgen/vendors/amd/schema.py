"""The keys of the `amd` section, and building AMD's facts from them."""

from typing import TypeVar

from ...documents.inheritance import Inheritance, sources_of
from ...documents.overlay import Merged
from ...documents.readers import (
    BUILT_IN,
    Value,
    list_of,
    matching,
    one_or_more,
    record,
    require,
    table,
    text,
)
from ...errors import ArchgenError
from ...model.gpu import TargetInfo
from ...model.versions import Toolkits
from ..entries import (
    COUNT,
    KEYWORD,
    MACROS,
    NAME,
    SIZE,
    SUMMARY,
    architecture_fields,
    feature_fields,
    is_feature,
)
from .facts import (
    ASSUMED,
    FACTS,
    GFX_PATTERN,
    SPIRV,
    AmdArchitecture,
    AmdFacts,
    AmdFeature,
    gfx_number,
    is_generic,
)

Facts = TypeVar("Facts", bound=AmdFacts)

_KIB = 1024

_RULE = "write gfx and its number, with no target feature"
_GFX = matching(GFX_PATTERN, _RULE, lower=True)
_TARGET = matching(AmdFacts.target_pattern, _RULE, lower=True)
_BUILTIN = matching(
    r"[a-z][\w*]{0,80}", "write what follows __builtin_amdgcn_, with * for any text"
)
_SIZES = ("max_shared_memory_per_block", "registers_per_sm", "shared_memory_per_sm")
_TEXTS = record(dict.fromkeys((*FACTS, "features"), text))
_LIMITS = {
    **dict.fromkeys(FACTS, COUNT),
    **dict.fromkeys(_SIZES, SIZE),
    "sgpr_steps": list_of(COUNT).described("Above each count of SGPRs, a SIMD holds a wave fewer"),
    "target_features": list_of(KEYWORD).described("What may follow its name, such as xnack"),
}
_ARCHITECTURE = record(
    {
        "name": NAME.described("The generation, such as CDNA3"),
        "like": _GFX.described("Supplies any limit that is left out, and no feature"),
        "products": list_of(NAME),
        "runs_on": list_of(_GFX).described("For a generic target: the GPUs that load its code"),
        **_LIMITS,
        "features": list_of(KEYWORD),
        "macros": MACROS,
        "sources": _TEXTS,
        "notes": record(dict.fromkeys((*FACTS, "features", "products"), text)),
    }
)
_FEATURE = record(
    {
        "summary": SUMMARY,
        "note": text,
        "hip": one_or_more(text).described("What archgen verify compiles; one must pass"),
        "builtins": list_of(_BUILTIN).described("The builtins that archgen audit looks for"),
    }
)
SCHEMA = {
    "sources": _TEXTS,
    "max_warp_size": COUNT,
    "max_threads_per_block": COUNT,
    "assumed": record(_LIMITS),
    "all_target_features": list_of(KEYWORD),
    "undescribed": list_of(matching(AmdFacts.target_pattern, "write an AMD target")),
    "architectures": table(_TARGET, _ARCHITECTURE),
    "features": table(KEYWORD, _FEATURE),
}


def build_amd(kind: type[Facts], merged: Merged) -> Facts:
    section = merged.document
    features = {
        name: AmdFeature(
            **feature_fields(name, entry),
            hip=tuple(entry.bare_at("hip")),
            builtins=tuple(entry.bare_at("builtins")),
            is_built_in=entry.place.file == BUILT_IN,
        )
        for name, entry in section.get("features").items()
    }
    entries = section.get("architectures")
    inheritance = Inheritance(entries, FACTS)
    targets, architectures = {}, {}
    for target in sorted(entries, key=gfx_number):
        entry = entries[target]
        if is_generic(target) and entries.keys().isdisjoint(entry.need("runs_on").bare()):
            continue  # an overlay has removed its GPUs
        if "runs_on" in entry.value and not is_generic(target):
            problem = "only a generic target runs on other GPUs; remove this"
            raise ArchgenError(problem, entry.value["runs_on"].place)
        gpu = _architecture(target, entry, dict(inheritance.limits_of(target)), section)
        listed = {
            x.value for x in entry.get("features", []) if is_feature(x, features, merged.removed)
        }
        toolkits = {name: Toolkits() for name in features if name in listed}
        targets[target] = TargetInfo(target, gpu, Toolkits(), toolkits)
        if not is_generic(target):
            architectures[target] = gpu
    return kind(
        architectures=architectures,
        targets=targets,
        features=features,
        undescribed=frozenset([*section.bare_at("undescribed"), *entries, SPIRV]).difference(
            targets
        ),
        all_target_features=tuple(section.bare_at("all_target_features")),
        max_warp_size=section.need("max_warp_size").value,
        max_threads_per_block=section.need("max_threads_per_block").value,
    )


def _architecture(
    target: str, entry: Value, limits: dict[str, Value], section: Value
) -> AmdArchitecture:
    sources = sources_of(entry, limits, (*FACTS, "features"), section.bare_at("sources"))
    for name, value in section.get("assumed", {}).items():
        if name not in limits:
            limits[name], sources[name] = value, ASSUMED
    for name in FACTS:
        if name not in limits:
            entry.need(name, 'add it, or name a similar architecture with "like"')
    _reconcile(limits, section.need("max_warp_size"))
    values = {name: limit.bare() for name, limit in limits.items()}
    for name in ("target_features", "sgpr_steps"):
        values[name] = tuple(sorted(values[name]))
    waves = values["max_waves_per_simd"] * values["simds_per_sm"]
    return AmdArchitecture(
        **architecture_fields(target, entry),
        **values,
        max_blocks_per_sm=waves,
        max_threads_per_sm=waves * values["warp_size"],
        runs_on=tuple(entry.bare_at("runs_on")),
        sources=sources,
    )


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
