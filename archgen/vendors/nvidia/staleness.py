"""Finds where an overlay contradicts or repeats NVIDIA's facts, variants included."""

from collections.abc import Iterator
from typing import Any

from ...documents.readers import Value
from ..staleness import Restated, both_values, stale_warning
from .facts import INHERITED_LIMITS, LIMITS, CudaArchitecture, CudaFacts, CudaTargetInfo
from .targets import VARIANTS, Target

# Each fact, and the keys of an entry that decide it.
_DECIDED_BY = {
    **{name: (name, "like") if name in INHERITED_LIMITS else (name,) for name in LIMITS},
    **{name: (name,) for name in ("name", "family", "tegra")},
    "cuda": ("cuda", "variants"),
    "features": ("variants", "exceptions"),
}
_FACT_KEYS = {key for keys in _DECIDED_BY.values() for key in keys}
_FEATURE_KEYS = ("since", "cuda")


def warnings(entries: Restated, shipped: CudaFacts, merged: CudaFacts) -> Iterator[str]:
    for target, entry in entries.architectures.items():
        if target in merged.targets and entry.value.keys() & _FACT_KEYS:
            yield from _architecture_warnings(target, entry, shipped, merged)
    for name, entry in entries.features.items():
        if name not in merged.features or "note" in entry.value:
            continue
        for key in (key for key in _FEATURE_KEYS if key in entry.value):
            ours, theirs = (getattr(each.features[name], key) for each in (shipped, merged))
            if ours != theirs:
                yield stale_warning(entry.value[key], _both(key, theirs, ours), 'a "note"')


def _architecture_warnings(
    target: Target, entry: Value, shipped: CudaFacts, merged: CudaFacts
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
            yield stale_warning(at, "; ".join(differences), f"`notes: {{{fact}: why}}`")

    adds_nothing = (
        _identity(ours) == _identity(theirs)
        and all((each in shipped.targets) == (each in merged.targets) for each in siblings)
        and not any(_own_features(info, shipped, merged) for _, info in pairs)
    )
    if is_same and adds_nothing and not notes:
        but = ', but for its "macros"' if "macros" in entry.value else ""
        yield f"{entry.place}: warning: archgen ships the same facts, so this entry can go{but}"


def _differences(
    fact: str, pairs: list[tuple[CudaTargetInfo, CudaTargetInfo]], shipped: CudaFacts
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


def _features(ours: CudaTargetInfo, theirs: CudaTargetInfo, shipped: CudaFacts) -> Iterator[str]:
    our_names = set(ours.features)
    their_names = set(theirs.features) & shipped.features.keys()
    if lost := sorted(our_names - their_names):
        yield f"{ours.name} loses {', '.join(lost)}"
    if gained := sorted(their_names - our_names):
        yield f"{ours.name} gains {', '.join(gained)}"


def _own_features(info: CudaTargetInfo, shipped: CudaFacts, merged: CudaFacts) -> set[str]:
    """The project's own features that this target has, or lacks, by its entry."""
    by_entry = info.feature_toolkits.keys() ^ merged.baseline_features(info.target.number)
    return by_entry - shipped.features.keys()


def _identity(architecture: CudaArchitecture) -> tuple[object, ...]:
    return architecture.by_name, architecture.renamed_to, architecture.products


def _both(fact: str, theirs: Any, ours: Any) -> str:
    if fact in ("family", "since"):  # these hold the number of a target
        return both_values(theirs and Target(theirs), ours and Target(ours))
    return both_values(theirs, ours)
