"""Finds where an overlay contradicts the built-in facts, as it may after an upgrade."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ..documents.readers import Value
from ..model.catalog import Catalog


class Restated(NamedTuple):
    """The overlays' entries for architectures and features that are built in."""

    architectures: dict[Any, Value]
    features: dict[str, Value]


def restated(built_in: Value, overlays: Sequence[Value]) -> Restated:
    """Collects those entries, each with the keys of all overlays. Call it before they merge."""
    found = Restated({}, {})
    for section, entries in found._asdict().items():
        for overlay in overlays:
            for key, entry in (overlay.get(section) or {}).items():
                if key in built_in.get(section) and entry.value:
                    earlier = entries[key].value if key in entries else {}
                    entries[key] = Value(earlier | entry.value, entry.place)
    return found


def contradictions(
    merged: Catalog, shipped: Catalog, entries: Restated, limits: Sequence[str]
) -> Iterator[str]:
    """Yields a warning for each limit that an overlay changes, and for features that it drops."""
    for target, entry in entries.architectures.items():
        if target not in merged.targets or entry.value.keys().isdisjoint((*limits, "features")):
            continue
        ours, theirs = shipped.targets[target], merged.targets[target]
        differences = {}
        for name in limits:
            our, their = getattr(ours.architecture, name), getattr(theirs.architecture, name)
            if our != their:
                differences[name] = both_values(their, our)
        if lost := [name for name in ours.features if name not in theirs.features]:
            differences["features"] = f"{target} loses {', '.join(lost)}"
        for fact, difference in differences.items():
            written = entry.value.get(fact) or entry.value.get("like")
            if written and fact not in theirs.architecture.notes:
                yield stale_warning(written, difference, f"`notes: {{{fact}: why}}`")


def both_values(theirs: object, ours: object) -> str:
    """Says what the overlay states and what archgen ships."""

    def shown(value: object) -> object:
        if value is None:
            return "none"
        return list(value) if type(value) is tuple else value

    return f"the overlay says {shown(theirs)}, where archgen ships {shown(ours)}"


def stale_warning(written: Value, difference: str, note: str) -> str:
    return f"{written.place}: warning: {difference}; remove it, or keep it with {note}"
