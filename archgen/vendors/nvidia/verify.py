"""Reads NVIDIA's facts off ptxas, for `archgen verify` and `archgen add`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from ...errors import ArchgenError
from ...programs import LOOKED_FOR
from ..compiler import Compiler, Measured, Reading, Result, Verdict
from .facts import (
    INHERITED_LIMITS,
    MEASURED_LIMITS,
    CudaArchitecture,
    CudaFacts,
    CudaFeature,
    CudaTargetInfo,
)
from .ptxas import (
    REVEALS_SHARED_MEMORY,
    SYNTAX_ERROR,
    Ptxas,
    measure_family,
    measure_features,
    measure_limits,
    measure_shared_memory,
    open_ptxas,
)
from .targets import VARIANTS, Target

_TOO_NEW = re.compile(r"requires PTX ISA|(Unknown|Illegal) modifier|Parsing error")
_OPT_IN = "max_shared_memory_per_block"
_UNSEEN = ", ".join(name for name in INHERITED_LIMITS if name != _OPT_IN)


class PtxasCompiler(Compiler):
    name = "ptxas"
    help = f"the ptxas to ask about NVIDIA's targets; {LOOKED_FOR}"
    accepts = "assembles"
    probe_is_wrong = 'its "ptx" or its "cuda" range is wrong'
    never_checked = f"Never checked, since no ptxas shows them: {_UNSEEN}, tma."

    def __init__(self, catalog: CudaFacts, path: str | None, timeout: float | None) -> None:
        self.facts, self.ptxas = catalog, open_ptxas(path, timeout)
        self.path, self.targets = self.ptxas.path, self.ptxas.targets
        self.version = self.cuda = self.ptxas.version
        self._unparsed: dict[str, Verdict] = {}

    def check_target_list(self) -> Iterator[Result]:
        facts, ptxas = self.facts, self.ptxas
        if ptxas.targets.isdisjoint(facts.targets):
            raise ArchgenError(f"{self} and the database have no target in common")
        for target, info in facts.targets.items():
            present = target in ptxas.targets
            if present == info.cuda.includes(ptxas.version):
                yield Result("passed", target, "cuda")
            else:
                said = f"ptxas {ptxas.version} {'has' if present else 'lacks'} this target"
                yield Result(
                    "mismatch",
                    target,
                    "cuda",
                    f'the database says {info.cuda}, but {said}; set "cuda"',
                )
            if not present:
                yield Result(
                    "unchecked", target, "limits and features", "this ptxas lacks the target"
                )
        for target in sorted(ptxas.targets - facts.targets.keys()):
            if target.number < min(facts.architectures):
                reason = "ptxas has the target, which is older than any in the database"
                yield Result("unchecked", target, "limits and features", reason)
            else:
                is_variant = target.number in facts.architectures
                fix = (
                    'list it under "variants"'
                    if is_variant
                    else f"run `archgen add {target.plain}`, with a similar GPU as --like"
                )
                problem = f"ptxas knows this target and the database does not; {fix}"
                yield Result("mismatch", target, "target", problem)

    def limits(self, info: CudaTargetInfo) -> Iterator[Reading]:
        ptxas, target, gpu = self.ptxas, info.target, info.architecture
        limits = measure_limits(ptxas, target, self.facts.common, gpu)
        for fact in MEASURED_LIMITS:
            yield Reading(fact, getattr(gpu, fact), getattr(limits, fact))

        stated = gpu.max_shared_memory_per_block
        if (shared := measure_shared_memory(ptxas, target)) is not None:
            yield Reading(_OPT_IN, stated, shared)
        elif not target.variant and (
            ptxas.version < REVEALS_SHARED_MEMORY or Target(target.number, "a") not in ptxas.targets
        ):
            reason = (
                f'only ptxas {REVEALS_SHARED_MEMORY} and later reveal it, and only on an "a" target'
            )
            yield Reading(_OPT_IN, stated, why_not=reason)

        if target.variant == "f" and gpu.family:
            family = Target(gpu.family)
            if Target(family.number, "f") in ptxas.targets:
                yield Reading("family", family, measure_family(ptxas, target))
            else:
                yield Reading(
                    "family", family, why_not="this ptxas lacks the family's first member"
                )

    def features(self, info: CudaTargetInfo) -> dict[str, list[Verdict]]:
        features = self.facts.features.values()
        witnesses = {
            each.name: [
                replace(each, name=f"{each.name}__{index}", ptx=ptx)
                for index, ptx in enumerate(each.probes)
            ]
            for each in features
        }
        probes = [*(each for each in features if each.ptx), *chain(*witnesses.values())]
        found = self._probe(info.target, probes)

        verdicts = {}
        for feature in features:
            main = found.get(
                feature.name, Verdict("untried", 'the feature has no "ptx" to probe it with')
            )
            is_too_new = not feature.cuda.includes(self.ptxas.version)
            if main.state == "unclear" and is_too_new:
                main = Verdict("untried", "newer than this toolkit")
            verdicts[feature.name] = [main]
            for witness in witnesses[feature.name]:
                verdict = found[witness.name]
                # An old toolkit may lack this one instruction on every target.
                if verdict.state != "unclear" or not _TOO_NEW.search(verdict.message):
                    verdicts[feature.name].append(verdict._replace(probe=witness.ptx.split()[0]))
        return verdicts

    def _probe(self, target: Target, probes: Sequence[CudaFeature]) -> dict[str, Verdict]:
        """Assembles the probes. One that did not parse for an earlier target is not tried again."""
        unparsed = dict(self._unparsed)
        found = measure_features(self.ptxas, target, [x for x in probes if x.name not in unparsed])
        self._unparsed |= {name: x for name, x in found.items() if SYNTAX_ERROR in x.message}
        return unparsed | found

    @classmethod
    def parse_new_target(cls, text: str) -> Target:
        target = Target.parse(text)
        if target.variant:
            raise ArchgenError(f"name {target.plain}; its variants are measured with it")
        return target

    def measure(self, target: Target, like: CudaArchitecture) -> Measured:
        facts, ptxas = self.facts, self.ptxas
        source = f"ptxas {ptxas.version}"
        values: dict[str, Any] = {}
        if (family_target := Target(target.number, "f")) in ptxas.targets:
            values["family"] = str(measure_family(ptxas, family_target))
        values["cuda"] = {"since": str(ptxas.version)}
        values |= measure_limits(ptxas, target, facts.common, like)._asdict()

        comments = {"cuda": "the toolkit that was measured; an earlier one may have it too"}
        sources = dict.fromkeys(values, source)
        specific = Target(target.number, "a")
        if specific in ptxas.targets and (shared := measure_shared_memory(ptxas, specific)):
            values["max_shared_memory_per_block"] = shared
            sources["max_shared_memory_per_block"] = source
            if shared != like.max_shared_memory_per_block:
                values["shared_memory_per_sm"] = shared + like.reserved_shared_memory
                sources["shared_memory_per_sm"] = comments["shared_memory_per_sm"] = (
                    "not measured; the limit per block plus the inherited reserve"
                )

        features, unclear = _measure_variants(facts, ptxas, target)
        values |= features | {"sources": sources | {"features": source}}
        if unclear:
            comments["sources"] = f"not measured, since their probes fail: {', '.join(unclear)}"
        return Measured(values, comments)


def _measure_variants(
    facts: CudaFacts, ptxas: Ptxas, plain: Target
) -> tuple[dict[str, Any], list[str]]:
    """The keys that turn the baseline features into the measured ones, and what was unclear."""
    features = facts.features.values()
    probed = [each for each in features if each.ptx and each.cuda.includes(ptxas.version)]
    assumed = facts.baseline_features(plain.number)
    unclear: set[str] = set()
    specs: dict[str, dict[str, Any]] = {}
    for target in (Target(plain.number, variant) for variant in VARIANTS):
        if target not in ptxas.targets:
            continue
        verdicts = measure_features(ptxas, target, probed)
        unclear |= {name for name, verdict in verdicts.items() if verdict.state == "unclear"}
        found = {name for name, verdict in verdicts.items() if verdict.state == "has"}
        spec = specs[target.variant] = {}
        if target.variant and found - assumed:
            spec["features"] = sorted(found - assumed)
            assumed |= found
        if differing := sorted(found ^ (assumed & verdicts.keys())):
            spec["exceptions"] = {name: name in found for name in differing}
    values = specs.pop("")
    return values | ({"variants": specs} if specs else {}), sorted(unclear)
