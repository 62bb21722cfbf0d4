"""The headers' `#if` chains, as functions of the model."""

from collections.abc import Iterator
from typing import Any

from ..cpp import Condition, Term, branches_by_value, define_by
from ..vendors.amd.facts import AmdFeature
from ..vendors.amd.rendering import is_target
from ..vendors.nvidia.facts import MACRO_LIMITS, Architecture, Database, Feature
from ..vendors.nvidia.rendering.features import f_or_a, feature_branches, in_macros, label
from ..vendors.nvidia.targets import Target


class Chains:
    """A `subject` is the macro that holds `__CUDA_ARCH__`."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.architectures = list(database.architectures.values())
        self._own_macros = set(database.macros).union(
            *(each.macros for each in self.architectures),
            *(each.macros for each in database.amd.architectures.values()),
        )

    def is_known(self, subject: str) -> Condition:
        return Condition([_is(subject, each) for each in self.architectures])

    def is_known_or_host(self, subject: str) -> Condition:
        return Condition([Term(f"{subject} == 0", "the host pass"), *self.is_known(subject).any_of])

    def is_a_target(self) -> Condition:
        """clang and CUDA before 12.9 have only the FEAT macros, and NVRTC lacks some of them."""
        terms = [
            Term(f"defined(__CUDA_ARCH_FEAT_SM{target.number}_ALL)", label(self.database, target))
            for target in self.database.targets
            if target.variant == "a"
        ]
        return Condition([Term("defined(__CUDA_ARCH_SPECIFIC__)", 'any "a" target'), *terms])

    def ladder(self, name: str, field: str, otherwise: Any, subject: str) -> str:
        values = [(_is(subject, each), getattr(each, field)) for each in self.architectures]
        return define_by(name, branches_by_value(values, otherwise), otherwise)

    def limits(self, prefix: str) -> Iterator[str]:
        for limit in MACRO_LIMITS:
            smallest = min(getattr(each, limit) for each in self.architectures)
            yield self.ladder(f"{prefix}_{limit.upper()}", limit, smallest, f"{prefix}_ARCH")

    def user_macros(self, prefix: str, with_amd: bool) -> list[str]:
        defaults = self.database.macros
        owners = [(_is(f"{prefix}_ARCH", each), each.macros) for each in self.architectures]
        if with_amd:
            owners += [(is_target(x), x.macros) for x in self.database.amd.architectures.values()]
        values: dict[str, list[tuple[Term, str]]] = {name: [] for name in defaults}
        for term, macros in owners:
            for name, value in macros.items():
                values.setdefault(name, []).append((term, value))
        return [
            define_by(
                f"{prefix}_{name}",
                branches_by_value(values[name], defaults.get(name)),
                defaults.get(name),
            )
            for name in sorted(values)
        ]

    def in_family(self, prefix: str) -> str:
        branches = []
        members: dict[int, list[Target]] = {}
        for each in self.architectures:
            if not each.family:
                continue
            so_far = members.setdefault(each.family, [Target(each.family)])
            if each.target not in so_far:
                so_far.append(each.target)
            tests = " || ".join(f"(arch) == {member.cuda_arch}" for member in so_far)
            is_member = f_or_a(self.database, each.target, in_macros(prefix))
            branches.append((Condition([is_member]), f"({tests})"))
        return define_by(f"{prefix}_IN_FAMILY(arch)", branches, 0)

    def is_free(self, name: str) -> bool:
        """False if the project has a macro of that name, which then wins over a newer built-in."""
        return name not in self._own_macros

    def features(self) -> list[Feature]:
        return [x for x in self.database.features.values() if self.is_free(f"HAS_{x.name.upper()}")]

    def amd_features(self) -> list[AmdFeature]:
        return [
            feature
            for name, feature in self.database.amd.features.items()
            if self.is_free(f"HAS_{name.upper()}") and name not in self.database.features
        ]

    def has_names(self, with_amd: bool) -> list[str]:
        """What may follow `P_HAS_`: the features, and the project's own macros of that form."""
        features = [*self.database.features, *(self.database.amd.features if with_amd else ())]
        own = (name.removeprefix("HAS_") for name in self._own_macros if name.startswith("HAS_"))
        return sorted({*map(str.upper, features), *own})

    def has(self, feature: Feature, prefix: str) -> str:
        branches = feature_branches(self.database, feature, in_macros(prefix))
        return define_by(f"{prefix}_HAS_{feature.name.upper()}", branches, 0)


def _is(subject: str, architecture: Architecture) -> Term:
    label = f"{architecture.target}, {architecture.name}"
    return Term(f"{subject} == {architecture.cuda_arch:<4}", label)
