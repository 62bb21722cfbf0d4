"""The headers' tables of numbers, in labelled columns."""

from collections.abc import Iterator, Mapping
from typing import Any

from ....cpp import Case, switch_cases
from ..facts import LIMITS, CudaArchitecture, CudaFacts
from ..loading import LATER, MAJOR, OWN, SPANS, may_load, span_of
from ..targets import VARIANTS, CudaImage, Target

# Libraries in one process share the type Arch, so removing GPUs must not make it smaller.
_MIN_CARVEOUT_SLOTS = 10


class Tables:
    def __init__(self, facts: CudaFacts) -> None:
        self.facts = facts
        self.tma = facts.tma

    def arch_fields(self) -> str:
        counts = (len(each.carveouts) for each in self.facts.architectures.values())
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

    def first_with_large_static_shared(self) -> int:
        """The first GPU with a target that allows it; failing that, one past the newest."""
        allowing = filter(self.facts.common.allows_large_static_shared, self.facts.targets)
        return min((each.number for each in allowing), default=max(self.facts.architectures) + 1)

    def loading_spans(self) -> dict[str, str]:
        """For each variant's enumerator, the C++ test that `cc` is within the span of `image`."""
        tests = {}
        for variant in VARIANTS:
            span = SPANS["ptx", variant]
            usual = f"cc >= image.cc && cc / {span} == image.cc / {span}"
            tests[variant or "plain"] = {OWN: "cc == image.cc", LATER: "cc >= image.cc"}.get(
                span, usual
            )
        return tests

    def loading_exceptions(self) -> Iterator[tuple[Target, int, bool]]:
        """Yields each target and GPU that the span is wrong about, with the right answer."""
        known = self.facts.architectures
        for own in known.values():
            for target in (Target(own.number, variant) for variant in VARIANTS):
                span = span_of(CudaImage(target, "ptx"))
                # Only a family or a renaming makes an exception, and a family has one major.
                nearby = {gpu for gpu in span[:MAJOR] if gpu in known}
                for gpu in sorted(nearby | {own.renamed_to or own.number}):
                    answer = may_load(self.facts, target, gpu)
                    if answer != (gpu in span):
                        yield target, gpu, answer

    def architectures(self) -> str:
        labels = ["cc", "known", *(name.replace("_", " ") for name in LIMITS)]
        return switch_cases(labels, map(_architecture, self.facts.architectures.values()))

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

    def with_tensor_maps(self) -> list[CudaArchitecture]:
        plain = (info for info in self.facts.targets.values() if not info.target.variant)
        return [info.architecture for info in plain if "tma" in info.features]

    def _swizzle_bits(self, entry: Mapping[str, Any]) -> str:
        if "swizzles" not in entry:
            return "~0u"
        return hex(sum({1 << self.tma["swizzles"][name]["value"] for name in entry["swizzles"]}))


def _architecture(architecture: CudaArchitecture) -> Case:
    limits = {name: getattr(architecture, name) for name in LIMITS}
    limits["carveouts_kib"] = tuple(size // 1024 for size in architecture.carveouts[:-1])
    cells = (architecture.number, True, *limits.values())
    return Case(architecture.number, cells, architecture.name)


def _since(entry: Mapping[str, Any]) -> int:
    return entry["since"].number if "since" in entry else 0
