"""What CUTLASS's arch/config.h says of each architecture."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from ....cpp import Condition, Term
from ..facts import CudaArchitecture, CudaFacts
from ..targets import Target
from .features import toolkit_terms


class Chip(NamedTuple):
    architecture: CudaArchitecture
    stem: str  # of its macros' names
    supported: str  # the test for a toolkit that has it
    has_a: bool
    has_f: bool
    f_supported: str  # the test for a toolkit with its "f" target, if that came later


class CutlassConfig:
    """The chips and conditions of config.h. The preset's `options` hold CUTLASS's own choices."""

    def __init__(self, facts: CudaFacts, options: Mapping[str, Any], prefix: str) -> None:
        self.facts, self.options, self.prefix = facts, options, prefix
        self.first = Target.parse(options["first"])
        self.chips = [
            self._chip(each)
            for each in facts.architectures.values()
            if each.target >= self.first and str(each.target) not in options["omitted"]
        ]

    def _chip(self, architecture: CudaArchitecture) -> Chip:
        version = f"{self.prefix}_DETAIL_CUDA"
        a, f = (self.facts.targets.get(Target(architecture.number, each)) for each in "af")
        toolkits = a.cuda if a else architecture.cuda
        supported = toolkit_terms(version, toolkits) or [f"{version} > 0"]
        if architecture.target >= Target.parse(self.options["first_without_clang"]):
            supported.append("!defined(CUTLASS_CLANG_CUDA)")
        f_supported = toolkit_terms(version, f.cuda) if f and f.cuda != toolkits else []
        return Chip(
            architecture,
            stem=f"{self.prefix}_ARCH_MMA_SM{architecture.number}",
            supported=" && ".join(supported),
            has_a=a is not None,
            has_f=f is not None,
            f_supported=" && ".join(f_supported),
        )

    def has_clc(self) -> Condition:
        first = Target.parse(self.options["first_with_clc"])
        terms = []
        for chip in (each for each in self.chips if each.architecture.target >= first):
            for target in (Target(chip.architecture.number, variant) for variant in "af"):
                if target in self.facts.targets:
                    test = f"defined({chip.stem}{target.variant.upper()}_ENABLED)"
                    terms.append(Term(test, f"{target}, {chip.architecture.name}"))
        return Condition(terms)

    def has_modifiable_tma(self, macro: str) -> Condition:
        terms = [
            Term(f"CUDA_ARCH_CONDITIONAL({target.cuda_arch})", str(target))
            for target in map(Target.parse, self.options["modifiable_tma_on"])
        ]
        return Condition(terms, [f"!defined({macro})"])
