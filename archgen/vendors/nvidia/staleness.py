"""Where an overlay contradicts or repeats the built-in facts, as it will after an upgrade."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from ...documents.readers import Value
from ..amd.facts import FACTS, AmdArchitecture
from .facts import INHERITED_LIMITS, LIMITS, Architecture, Database, TargetInfo
from .targets import VARIANTS, Target

# Each fact, and the keys of an entry that decide it.
_DECIDED_BY = {
    **{name: (name, "like") if name in INHERITED_LIMITS else (name,) for name in LIMITS},
    **{name: (name,) for name in ("name", "family", "tegra")},
    "cuda": ("cuda", "variants"),
    "features": ("variants", "exceptions"),
}
_FACT_KEYS = {key for keys in _DECIDED_BY.values() for key in keys}
_AMD_FACTS = (*FACTS, "features")
_FEATURE_KEYS = ("since", "cuda")


class Restated(NamedTuple):
    """The overlays' entries that state facts about something built in."""

    architectures: dict[Target, Value]
    features: dict[str, Value]
    amd: dict[str, Value]


def restated(built_in: Value, overlays: Sequence[Value]) -> Restated:
    """Each with the keys of all the overlays together. Call it before they are merged."""

    amd = [each.value["amd"] for each in overlays if each.get("amd")]
    return Restated(
        _entries(built_in, overlays, "architectures", _FACT_KEYS),
        _entries(built_in, overlays, "features", _FEATURE_KEYS),
        _entries(built_in.value["amd"], amd, "architectures", _AMD_FACTS),
    )


def _entries(
    built_in: Value, overlays: Sequence[Value], section: str, fact_keys: Collection[str]
) -> dict[Any, Value]:
    found: dict[Any, Value] = {}
    for overlay in overlays:
        for key, entry in (overlay.get(section) or {}).items():
            if key in built_in.get(section) and entry.value:
                earlier = found[key].value if key in found else {}
                found[key] = Value(earlier | entry.value, entry.place)
    return {key: entry for key, entry in found.items() if entry.value.keys() & fact_keys}


def warnings(entries: Restated, shipped: Database, merged: Database) -> Iterator[str]:
    for target, entry in entries.architectures.items():
        if target in merged.targets:
            yield from _architecture_warnings(target, entry, shipped, merged)
    for gfx, entry in entries.amd.items():
        if gfx in merged.amd.architectures:
            yield from _amd_warnings(entry, *(x.amd.architectures[gfx] for x in (shipped, merged)))
    for name, entry in entries.features.items():
        if name not in merged.features or "note" in entry.value:
            continue
        for key in (key for key in _FEATURE_KEYS if key in entry.value):
            ours, theirs = (getattr(each.features[name], key) for each in (shipped, merged))
            if ours != theirs:
                yield _warning(entry.value[key], _both(key, theirs, ours), 'a "note"')


def _amd_warnings(entry: Value, ours: AmdArchitecture, theirs: AmdArchitecture) -> Iterator[str]:
    for fact in _AMD_FACTS:
        written = entry.value.get(fact) or entry.value.get("like")
        our, their = getattr(ours, fact), getattr(theirs, fact)
        difference = _both(fact, their, our) if our != their else ""
        if fact == "features":
            lost = [name for name in our if name not in their]
            difference = f"{ours.target} loses {', '.join(lost)}" if lost else ""
        if written and difference and fact not in theirs.notes:
            yield _warning(written, difference, f"`notes: {{{fact}: why}}`")


def _architecture_warnings(
    target: Target, entry: Value, shipped: Database, merged: Database
) -> Iterator[str]:
    ours, theirs = shipped.architectures[target.number], merged.architectures[target.number]
    siblings = [Target(target.number, variant) for variant in VARIANTS]
    pairs = [
        (shipped.targets[each], merged.targets[each])
        for each in siblings
        if each in shipped.targets and each in merged.targets
    ]
    notes = entry.get("notes") or {}
    is_same = True
    for fact, keys in _DECIDED_BY.items():
        written = next((entry.value[key] for key in keys if key in entry.value), None)
        differences = list(_differences(fact, pairs, shipped))
        is_same = is_same and not differences
        if written and differences and fact not in notes:
            at = written._replace(place=written.place.under(f"{target}.{fact}"))
            yield _warning(at, "; ".join(differences), f"`notes: {{{fact}: why}}`")

    adds_nothing = (
        _identity(ours) == _identity(theirs)
        and all((each in shipped.targets) == (each in merged.targets) for each in siblings)
        and not any(_own_features(info, shipped, merged) for _, info in pairs)
    )
    if is_same and adds_nothing and not notes:
        but = ', but for its "macros"' if "macros" in entry.value else ""
        yield f"{entry.place}: warning: archgen ships the same facts, so this entry can go{but}"


def _differences(
    fact: str, pairs: list[tuple[TargetInfo, TargetInfo]], shipped: Database
) -> Iterator[str]:
    (our_plain, their_plain), *variants = pairs
    if fact == "features":
        yield from (line for ours, theirs in pairs for line in _features(ours, theirs, shipped))
        return
    ours, theirs = (getattr(each.architecture, fact) for each in (our_plain, their_plain))
    if ours != theirs:
        yield _both(fact, theirs, ours)
    elif fact == "cuda":
        for our, their in variants:
            if our.cuda != their.cuda:
                yield f"on {our.name} {_both(fact, their.cuda, our.cuda)}"


def _features(ours: TargetInfo, theirs: TargetInfo, shipped: Database) -> Iterator[str]:
    our_names = set(ours.features)
    their_names = set(theirs.features) & shipped.features.keys()
    if lost := sorted(our_names - their_names):
        yield f"{ours.name} loses {', '.join(lost)}"
    if gained := sorted(their_names - our_names):
        yield f"{ours.name} gains {', '.join(gained)}"


def _own_features(info: TargetInfo, shipped: Database, merged: Database) -> set[str]:
    """The project's own features that this target has, or lacks, by its entry."""
    by_entry = info.feature_toolkits.keys() ^ merged.baseline_features(info.target.number)
    return by_entry - shipped.features.keys()


def _identity(architecture: Architecture) -> tuple[object, ...]:
    return architecture.by_name, architecture.renamed_to, architecture.products


def _both(fact: str, theirs: object, ours: object) -> str:
    def shown(value: object) -> object:
        if value is None:
            return "none"
        if isinstance(value, int) and fact in ("family", "since"):
            return Target(value)
        return list(value) if type(value) is tuple else value

    return f"the overlay says {shown(theirs)}, where archgen ships {shown(ours)}"


def _warning(written: Value, difference: str, note: str) -> str:
    return f"{written.place}: warning: {difference}; remove it, or keep it with {note}"
