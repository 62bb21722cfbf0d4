"""What `like` supplies to an architecture, and where each of its values comes from."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..errors import ArchgenError, unknown
from .readers import BUILT_IN, Value, require


class Inheritance:
    def __init__(self, entries: Mapping[Any, Value], inheritable: Sequence[str]) -> None:
        self.entries, self.inheritable = entries, inheritable
        self._resolved: dict[Any, dict[str, Value]] = {}

    def limits_of(self, start: object) -> dict[str, Value]:
        """An architecture's own limits and those that it inherits through `like`."""
        chain: dict[Any, Value] = {}
        target = start
        while target and target not in self._resolved:
            chain[target] = entry = self.entries[target]
            target = entry.get("like")
            if target in chain:
                cycle = [*chain][[*chain].index(target) :]
                path = " -> ".join(map(str, [*cycle, target]))
                likes = [chain[member].value["like"] for member in cycle]
                require(False, f'"like" forms a cycle ({path}); break it', *likes)
            if target and target not in self.entries:
                raise self.unknown_architecture(entry.value["like"])
        limits = self._resolved[target] if target else {}
        for member, entry in reversed(chain.items()):
            own = {name: entry.value[name] for name in self.inheritable if name in entry.value}
            self._resolved[member] = limits = limits | own
        return self._resolved[start]

    def unknown_architecture(self, name: Value) -> ArchgenError:
        problem = unknown("architecture", str(name.value), map(str, self.entries))
        return ArchgenError(problem, name.place)


def sources_of(
    entry: Value, limits: Mapping[str, Value], facts: Iterable[str], defaults: Mapping[str, str]
) -> dict[str, str]:
    written = {"features": entry.value.get("variants", entry), **entry.value, **limits}
    stated = entry.get("sources", {})
    like = entry.value.get("like")
    sources = {}
    for fact in (fact for fact in facts if fact in written):
        place = written[fact].place
        if fact in limits and fact not in entry.value and like and like.place.file != BUILT_IN:
            sources[fact] = f"inherited from {like.value}; not measured"
        elif fact in stated and (stated[fact].place.file != BUILT_IN or place.file == BUILT_IN):
            sources[fact] = stated[fact].value
        elif place.file == BUILT_IN:
            sources[fact] = defaults.get(fact, "")
        else:
            sources[fact] = f"{place.file}:{place.line}"
    return sources
