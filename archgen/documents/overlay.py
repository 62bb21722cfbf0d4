"""Merges overlays into the database's document."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from ..errors import ArchgenError, unknown
from .readers import BUILT_IN, LEFT_EMPTY, Value

_DEFINING_KEYS = {"summary", "since", "ptx", "instructions"}
_REQUIRED_SECTIONS = ("architectures", "features", "common", "tma")


@dataclass
class Merged:
    """One vendor's section, with overlays applied.

    Mappings merge, other values replace, and null removes.
    """

    document: Value
    inheritable: Sequence[str]
    removed: dict[Hashable, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.replaceable = {name.value for name in self.document.get("replaceable", [])}

    def apply(self, overlay: Value) -> None:
        for section in _REQUIRED_SECTIONS:
            if section in overlay.value and overlay.get(section) is None:
                raise ArchgenError(
                    "the whole section cannot be removed; remove its entries one by one",
                    overlay.value[section].place,
                )
        # Removals come last, so that an entry may be `like` one that the same overlay removes.
        removals = [
            (section, key, entry)
            for section in ("architectures", "features")
            for key, entry in list(overlay.get(section, {}).items())
            if _is_removal(entry)
        ]
        for section, key, _ in removals:
            del overlay.get(section)[key]
        for name, entry in overlay.get("features", {}).items():
            if name in self.replaceable and entry.value.keys() & _DEFINING_KEYS:
                self._forget(name)
        _merge(self.document, overlay)
        for section, key, entry in removals:
            self._remove(section, key, entry)

    def _forget(self, feature: str) -> None:
        """Removes every trace of a built-in feature, which an overlay defines anew."""
        self.replaceable.discard(feature)
        self.document.get("features").pop(feature, None)
        for entry in self.document.get("architectures").values():
            for spec in (entry, *entry.get("variants", {}).values()):
                if (exception := spec.get("exceptions", {}).get(feature)) and _is_built_in(
                    exception
                ):
                    del spec.get("exceptions")[feature]
                listed = spec.get("features", [])
                listed[:] = [x for x in listed if x.value != feature or not _is_built_in(x)]

    def _remove(self, section: str, key: Hashable, null: Value) -> None:
        entries = self.document.get(section)
        if key not in entries and key not in self.removed:
            raise ArchgenError(unknown("entry to remove", str(key), map(str, entries)), null.place)
        gone = entries.pop(key, None)
        if not entries and section == "architectures":
            raise ArchgenError("this removes the last architecture; keep at least one", null.place)
        if gone is None:
            return
        self.removed[key] = gone
        for heir in (entry for entry in entries.values() if entry.get("like") == key):
            del heir.value["like"]
            for name in (*self.inheritable, "like"):
                if name in gone.value:
                    heir.value.setdefault(name, gone.value[name])


def _is_built_in(value: Value) -> bool:
    return value.place.file == BUILT_IN


def _is_removal(entry: Value) -> bool:
    if entry.value == {}:
        raise ArchgenError(LEFT_EMPTY, entry.place)
    return entry.value is None


def _merge(base: Value, overlay: Value) -> None:
    for key, new in overlay.value.items():
        old = base.value.get(key)
        if new.value is None:
            base.value.pop(key, None)
        elif isinstance(new.value, dict):
            # The overlay's place is kept: a fault that merging causes is the overlay's to fix.
            kept = old.value if old and isinstance(old.value, dict) else {}
            base.value[key] = Value(kept, new.place)
            _merge(base.value[key], new)
        else:
            base.value[key] = new
