"""Builds NVIDIA's facts from the YAML."""

from typing import Any, TypeVar

from ...documents.inheritance import Inheritance, sources_of
from ...documents.overlay import Merged
from ...documents.readers import Value, require
from ...errors import ArchgenError
from ...model.versions import Toolkits, Version
from ..entries import architecture_fields, feature_fields, is_feature
from .facts import (
    INHERITED_LIMITS,
    LIMITS,
    MEASURED_LIMITS,
    Common,
    CudaArchitecture,
    CudaFacts,
    CudaFeature,
    CudaTargetInfo,
    Legacy,
    Tool,
)
from .invariants import check_common, check_limits, check_tma
from .schema import COMMON_FIELDS, SOURCED_FACTS
from .targets import VARIANTS, Target

Facts = TypeVar("Facts", bound=CudaFacts)

_ANY_TOOLKIT = Toolkits()


def _toolkits(written: Value | None, within: Toolkits = _ANY_TOOLKIT) -> Toolkits:
    if written is None:
        return within
    starts = [end for end in (written.get("since"), within.since) if end]
    stops = [end for end in (written.get("until"), within.until) if end]
    since, until = max(starts, default=None), min(stops, default=None)
    if since and until and since > until:
        raise ArchgenError(f"since ({since}) is later than until ({until})", written.place)
    return Toolkits(since, until)


def _number(entry: Value, key: str) -> int | None:
    target: Target | None = entry.get(key)
    return target.number if target else None


def _feature(name: str, entry: Value) -> CudaFeature:
    return CudaFeature(
        **feature_fields(name, entry),
        since=_number(entry, "since"),
        cuda=_toolkits(entry.value.get("cuda")),
        instructions=tuple(entry.bare_at("instructions")),
        directives=entry.get("directives", ""),
        ptx=entry.get("ptx", ""),
        probes=tuple(entry.bare_at("probes")),
        superseded=tuple(entry.bare_at("superseded")),
        intrinsics=tuple(entry.bare_at("intrinsics")),
        headers=tuple(entry.bare_at("headers")),
        is_only_slow=entry.get("only_slow", False),
    )


def _tool(name: str, entry: Value) -> Tool:
    options = {target.number: option for target, option in entry.bare_at("options").items()}
    return Tool(entry.get("name", name), frozenset(entry.bare_at("accepts")), options)


class Builder:
    def __init__(self, merged: Merged) -> None:
        self.document = merged.document
        self.removed, self.replaceable = merged.removed, merged.replaceable
        self.entries: dict[Target, Value] = dict(sorted(self.document.get("architectures").items()))
        self.features = {
            name: _feature(name, entry) for name, entry in self.document.get("features").items()
        }
        common = self.document.need("common")
        check_common(common)
        self.common = Common(
            **{name: common.need(name).value for name in COMMON_FIELDS},
            large_static_shared_on=tuple(common.bare_at("large_static_shared_on")),
        )
        self.default_sources = self.document.bare_at("sources")
        self.inheritance = Inheritance(self.entries, INHERITED_LIMITS)

    def build(self, kind: type[Facts]) -> Facts:
        tma = self.document.need("tma")
        check_tma(tma)
        architectures = [self.architecture(*item) for item in self.entries.items()]
        targets = [info for each in architectures for info in self.targets(each)]
        retired = [*self.document.bare_at("retired"), *self.removed]
        toolkits = [self.document.get("checked_toolkit"), *(info.cuda.since for info in targets)]
        binaries = self.document.need("binaries")
        self.check_macros(self.document)
        return kind(
            common=self.common,
            architectures={each.number: each for each in architectures},
            targets={info.target: info for info in targets},
            features=self.features,
            tma=tma.bare(),
            retired=frozenset(each.number for each in retired if isinstance(each, Target)),
            legacy=self.legacy(),
            newest_toolkit=max(filter(None, toolkits), default=Version(0, 0)),
            ptx_toolkits=binaries.bare_at("ptx_toolkits"),
            reserve_in_cubins_since=binaries.need("reserve_counted_since").value.number,
            tools={
                name: _tool(name, each) for name, each in self.document.get("tools", {}).items()
            },
        )

    def legacy(self) -> dict[int, Legacy]:
        """The targets that are known only by their toolkits.

        The newest architectures are among them once an overlay has removed them.
        """

        def since(entry: Value) -> Version:
            return _toolkits(entry.value.get("cuda")).since or Version(0, 0)

        highest, latest = max(self.entries), max(map(since, self.entries.values()))
        beyond = {
            key: entry
            for key, entry in self.removed.items()
            if isinstance(key, Target) and (key > highest or since(entry) > latest)
        }
        return {
            target.number: Legacy(entry.get("name", ""), _toolkits(entry.value.get("cuda")))
            for target, entry in (self.document.get("legacy", {}) | beyond).items()
            if target not in self.entries
        }

    def architecture(self, target: Target, entry: Value) -> CudaArchitecture:
        limits = {
            name: entry.need(name, "add it (`like` does not supply it), or run `archgen add`")
            for name in MEASURED_LIMITS
        } | self.inheritance.limits_of(target)
        for name in INHERITED_LIMITS:
            if name not in limits and LIMITS[name].default is None:
                entry.need(name, 'add it, or name a similar architecture with "like"')
        check_limits(limits, self.common)
        self.check_references(target, entry)
        self.check_macros(entry)

        values: dict[str, Any] = {name: limit.default for name, limit in LIMITS.items()}
        values |= {name: limit.bare() for name, limit in limits.items()}
        values["carveouts_kib"] = tuple(values["carveouts_kib"])
        return CudaArchitecture(
            **architecture_fields(target, entry),
            number=target.number,
            warp_size=self.common.warp_size,
            family=_number(entry, "family"),
            tegra=entry.get("tegra", False),
            by_name=entry.get("by_name", True),
            renamed_to=_number(entry, "renamed_to"),
            cuda=_toolkits(entry.value.get("cuda")),
            sources=sources_of(entry, limits, SOURCED_FACTS, self.default_sources),
            **values,
        )

    def check_references(self, target: Target, entry: Value) -> None:
        for name in filter(None, map(entry.value.get, ("family", "renamed_to"))):
            if name.value not in self.entries and name.value not in self.removed:
                raise self.inheritance.unknown_architecture(name)
        if "f" in entry.get("variants", {}):
            entry.need("family", 'an "f" variant needs one')
        if family := entry.value.get("family"):
            founder = self.entries.get(family.value)
            require(
                family.value <= target and (not founder or founder.get("family") == family.value),
                f"a family is named after its first member, and {family.value} is not that",
                family,
                founder or family,
            )

    def check_macros(self, owner: Value) -> None:
        for name, value in owner.get("macros", {}).items():
            feature = name.removeprefix("HAS_").lower() if name.startswith("HAS_") else None
            taken = feature in self.features and feature not in self.replaceable
            require(not taken, f"the headers already define {name}; choose another name", value)

    def targets(self, architecture: CudaArchitecture) -> list[CudaTargetInfo]:
        entry = self.entries[architecture.target]
        variants = {"": entry, **entry.get("variants", {})}
        # Each variant adds to the one before it: an `a` target has its `f` features too.
        names = {
            name for name, each in self.features.items() if each.is_baseline_on(architecture.number)
        }
        infos = []
        for variant in (variant for variant in VARIANTS if variant in variants):
            spec = variants[variant]
            names |= {name.value for name in spec.get("features", []) if self.is_feature(name)}
            toolkits = {name: each.cuda for name, each in self.features.items() if name in names}
            for name, exception in spec.get("exceptions", {}).items():
                if not self.is_feature(Value(name, exception.place)) or exception.value is False:
                    toolkits.pop(name, None)
                else:
                    limited = None if exception.value is True else exception
                    toolkits[name] = _toolkits(limited, self.features[name].cuda)
            cuda = _toolkits(spec.value.get("cuda"), architecture.cuda)
            infos.append(
                CudaTargetInfo(Target(architecture.number, variant), architecture, cuda, toolkits)
            )
        return sorted(infos, key=lambda info: info.target)

    def is_feature(self, name: Value) -> bool:
        return is_feature(name, self.features, self.removed)
