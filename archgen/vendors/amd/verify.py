"""Reads AMD's facts off clang, for `archgen verify` and `archgen add`."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...errors import ArchgenError, quoted
from ...model.gpu import Architecture, TargetInfo
from ..compiler import Compiler, Measured, Reading, Result, Verdict
from .clang import open_clang
from .facts import ASSUMED, GFX_PATTERN, MEASURED, UNMEASURED, AmdFacts, is_generic
from .registers import measure_registers

_BEST_FIRST = ("has", "unclear", "lacks")


class ClangCompiler(Compiler):
    name = "clang"
    help = "the clang to ask about AMD's targets"
    accepts = "compiles"
    probe_is_wrong = 'its "hip" is wrong'
    never_checked = (
        f"These are not checked, since clang does not state them: {', '.join(UNMEASURED)}."
    )

    def __init__(self, catalog: AmdFacts, path: str | None, timeout: float | None) -> None:
        if path is None:
            raise ArchgenError("an AMD target is measured by clang; pass --clang PATH")
        self.facts, self.clang = catalog, open_clang(path, timeout)
        self.path, self.version, self.targets = path, self.clang.version, self.clang.targets

    def check_target_list(self) -> Iterator[Result]:
        ours, theirs = self.facts.targets, self.clang.targets
        if theirs.isdisjoint(ours):
            raise ArchgenError(f"{self} and the database have no AMD target in common")
        for target in ours:
            if target not in theirs:
                yield Result(
                    "unchecked", target, "limits and features", "this clang lacks the target"
                )
        for target in sorted(theirs - ours.keys() - self.facts.undescribed):
            yield Result(
                "unchecked", target, "limits and features", "the database lacks the target"
            )

    def limits(self, info: TargetInfo) -> Iterator[Reading]:
        gpu = info.architecture
        for fact, measured in self._limits(info.target, gpu).items():
            why_not = "its entry leaves it out" if gpu.sources.get(fact) == ASSUMED else ""
            yield Reading(fact, getattr(gpu, fact), measured, why_not)

    def features(self, info: TargetInfo) -> dict[str, list[Verdict]]:
        verdicts = self._verdicts(info.target)
        for name, feature in self.facts.features.items():
            # A project need not think of generic targets when it adds a feature.
            if is_generic(info.target) and not feature.is_built_in and not info.has(name):
                verdicts[name] = Verdict("untried", "the overlay does not give it to this target")
        return {name: [verdict] for name, verdict in verdicts.items()}

    @classmethod
    def parse_new_target(cls, text: str) -> str:
        target = text.strip().lower()
        if not re.fullmatch(GFX_PATTERN, target):
            fix = "write gfx and its number alone"
            raise ArchgenError(f"{quoted(target)} is not one GPU's target; {fix}")
        return target

    def measure(self, target: str, like: Architecture) -> Measured:
        values, verdicts = self._limits(target, like), self._verdicts(target)
        values["features"] = [name for name, each in verdicts.items() if each.state == "has"]
        values["sources"] = dict.fromkeys((*MEASURED, "features"), str(self))
        unknown = [name for name, each in verdicts.items() if each.state in ("unclear", "untried")]
        comment = f"not measured, since their probes fail: {', '.join(unknown)}"
        return Measured(values, {"features": comment} if unknown else {})

    def _limits(self, target: str, like: Architecture) -> dict[str, Any]:
        """`like` gives the SIMDs of an SM, which clang does not state."""
        known = {name for gpu in self.facts.architectures.values() for name in gpu.target_features}
        limits = self.clang.limits(target, sorted(known.union(self.facts.all_target_features)))
        lanes = limits["warp_size"] * like.simds_per_sm
        return limits | measure_registers(self.clang, target, lanes)

    def _verdicts(self, target: str) -> dict[str, Verdict]:
        features = self.facts.features.values()
        statements = dict.fromkeys(each for feature in features for each in feature.hip)
        found = self.clang.verdicts(target, list(statements))
        return {each.name: _best([found[statement] for statement in each.hip]) for each in features}


def _best(verdicts: Sequence[Verdict]) -> Verdict:
    """The verdict on a feature, which a target has if one of its statements compiles."""
    if not verdicts:
        return Verdict("untried", 'the feature has no "hip" to probe it with')
    best = min(verdicts, key=lambda verdict: _BEST_FIRST.index(verdict.state))
    if "undeclared identifier '__builtin_" in best.message:
        return Verdict("untried", "this clang has no such builtin")
    return best
