"""One vendor's GPUs, targets and features, and finding them by name."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

from ..errors import ArchgenError, quoted, suggestion, unknown
from .gpu import Architecture, Feature, TargetInfo
from .products import Products

NOT_KNOWN_FIX = "`archgen list` shows what is, and `archgen add` measures a new architecture"


@dataclass(frozen=True, kw_only=True)
class Catalog:
    """What the database holds about one vendor. It is empty if an overlay removes the vendor."""

    name: ClassVar[str]
    brands: ClassVar[Collection[str]] = ()  # words that a product's name may have or leave out
    target_prefix: ClassVar[str]
    target_pattern: ClassVar[str]  # matches the name of any target, known or not

    architectures: Mapping[Any, Architecture] = field(default_factory=dict)
    targets: Mapping[Any, TargetInfo] = field(default_factory=dict)
    features: Mapping[str, Feature] = field(default_factory=dict)
    undescribed: frozenset[str] = frozenset()  # real targets, whose facts are not known
    others: Sequence["Catalog"] = field(default=(), compare=False, repr=False)

    @cached_property
    def products(self) -> Products:
        return Products(self.architectures.values(), self.brands)

    @classmethod
    def parse_target(cls, text: str) -> Hashable | None:
        """The key in `targets` that the text spells; None if it is no target of this vendor."""
        name = text.strip().lower()
        return name if name.startswith(cls.target_prefix) else None

    def claims(self, text: str) -> bool:
        """Whether the text spells one of this vendor's targets or products."""
        return bool(self.parse_target(text) or self.products.named(text))

    def refuse_typo(self, target: str) -> None:
        """Raises unless the target is real, or is spelled as a new one would be."""
        if target not in self.undescribed and not re.fullmatch(self.target_pattern, target):
            self.lookup(target)  # raises, and suggests a name

    def caveat(self, target: str) -> str:
        """The note for a target that a list passes through."""
        if target in self.undescribed:
            return f"{target} is not described in the database; it is passed through"
        return f"{target} is not in the database, and is passed through; `archgen add` measures it"

    def refuse_other_vendors(self, text: str) -> None:
        """Raises if the text names another vendor's GPU."""
        for other in self.others:
            if other.claims(text):
                problem = f"{quoted(text)} is {other.name}'s"
                raise ArchgenError(f"{problem}, and only {self.name}'s GPUs can be named here")

    def lookup(self, text: str) -> TargetInfo:
        """The facts about a target, by its name or a product's."""
        if gpu := self.products.named(text):
            return self.targets[gpu.target]
        target = self.parse_target(text) or text.strip().lower()
        if target in self.targets:
            return self.targets[target]
        name, fix = str(target), NOT_KNOWN_FIX
        meant = suggestion(name, map(str, self.targets))
        if meant and not re.fullmatch(self.target_pattern, name):
            fix = f"did you mean {meant}?"
        raise ArchgenError(f"{quoted(name)} is not in the database; {fix}")

    def products_of(self, gpu: Any) -> tuple[str, ...]:
        products: tuple[str, ...] = gpu.products
        return products

    def gpu_named(self, text: str) -> Hashable:
        """The target of the one GPU that the text names. The database need not have it."""
        gpu = self.products.named(text)
        target = str(gpu.target if gpu else self.parse_target(text))
        self.refuse_typo(target)
        return target

    def generation(self, name: str) -> list[Architecture]:
        """The GPUs of the generation with that name, in any case."""
        return [gpu for gpu in self.architectures.values() if gpu.name.lower() == name.lower()]

    def own_and_foreign(self, features: Sequence[str]) -> tuple[list[str], list[str]]:
        """Takes out of the features those that only another vendor has."""
        others = {name for other in self.others for name in other.features} - self.features.keys()
        foreign = [name for name in features if name.lower() in others]
        return [name for name in features if name not in foreign], foreign

    def feature_names(self, written: Iterable[str], kind: str = "feature") -> list[str]:
        """The features' names as the database spells them. Raises for an unknown one."""
        names = []
        for name in written:
            if name.lower() not in self.features:
                raise ArchgenError(unknown(kind, name, self.features))
            names.append(name.lower())
        return names
