"""The headers' tables of numbers, in labelled columns."""

from collections.abc import Mapping
from typing import Any

from ....cpp import Case, switch_cases
from ..facts import LIMITS, Architecture, Database

# Libraries in one process share the type Arch, so removing GPUs must not make it smaller.
_MIN_CARVEOUT_SLOTS = 10


class Tables:
    def __init__(self, database: Database) -> None:
        self.database = database
        self.tma = database.tma

    def arch_fields(self) -> str:
        counts = (len(each.carveouts) for each in self.database.architectures.values())
        longest = max(_MIN_CARVEOUT_SLOTS, *counts)
        lines = []
        for name, limit in LIMITS.items():
            if limit.is_list:
                lines.append(
                    f"  int {name}[{longest}];  // the sizes below the full one, then zeros"
                )
            elif limit.default is None:
                lines.append(f"  int {name};")
            else:
                lines.append(f"  int {name} = {limit.default};")
        return "\n".join(lines)

    def first_with_a_target(self) -> int:
        """One past the newest architecture, if none has an "a" target."""
        numbers = (target.number for target in self.database.targets if target.variant == "a")
        return min(numbers, default=max(self.database.architectures) + 1)

    def architectures(self) -> str:
        labels = ["cc", "known", *(name.replace("_", " ") for name in LIMITS)]
        return switch_cases(labels, map(_architecture, self.database.architectures.values()))

    def tma_types(self) -> str:
        labels = "bits,floating,since,alignment,dim multiple,box dim,interleavable,swizzles"
        cases = []
        for name, entry in self.tma["data_types"].items():
            cells = (
                entry["bits"],
                entry.get("floating", False),
                _since(entry),
                entry.get("alignment", self.tma["alignment"]),
                entry.get("dim_multiple", 1),
                entry.get("box_dim", 0),
                entry.get("interleavable", True),
                self._swizzle_bits(entry),
            )
            cases.append(Case(entry["value"], cells, name.upper()))
        return switch_cases(labels.split(","), cases)

    def tma_swizzles(self) -> str:
        cases = [
            Case(entry["value"], (True, entry["span"], _since(entry)), name.upper())
            for name, entry in self.tma["swizzles"].items()
        ]
        return switch_cases(("exists", "span", "since"), cases)

    def tma_interleaves(self) -> str:
        cases = []
        for name, entry in self.tma["interleaves"].items():
            cells = (entry.get("alignment", self.tma["alignment"]), self._swizzle_bits(entry))
            cases.append(Case(entry["value"], cells, name.upper()))
        return switch_cases(("alignment", "swizzles"), cases)

    def with_tensor_maps(self) -> list[Architecture]:
        plain = (info for info in self.database.targets.values() if not info.target.variant)
        return [info.architecture for info in plain if "tma" in info.features]

    def _swizzle_bits(self, entry: Mapping[str, Any]) -> str:
        if "swizzles" not in entry:
            return "~0u"
        return hex(sum({1 << self.tma["swizzles"][name]["value"] for name in entry["swizzles"]}))


def _architecture(architecture: Architecture) -> Case:
    limits = {name: getattr(architecture, name) for name in LIMITS}
    limits["carveouts_kib"] = tuple(size // 1024 for size in architecture.carveouts[:-1])
    cells = (architecture.number, True, *limits.values())
    return Case(architecture.number, cells, architecture.name)


def _since(entry: Mapping[str, Any]) -> int:
    return entry["since"].number if "since" in entry else 0
