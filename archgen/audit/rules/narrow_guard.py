"""Finds a guard that shuts out a target which has all that the guarded code uses.

That target gets the slow path, a trap, or nothing at all:

    #if defined(__CUDA_ARCH_FEAT_SM100_ALL)  // sm_103a has it, too
      asm("redux.sync.max.f32 ...");

Test the feature instead: `#if ARCHGEN_HAS(REDUX_F32)`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import reduce
from operator import or_
from typing import NamedTuple

from ..analysis.file import File
from ..analysis.shortfalls import fewest
from ..analysis.splits import Arm, arms_of
from ..analysis.switches import passes_once_switched_on
from ..analysis.unit import Hit, Rule, Unit
from ..analysis.uses import features_in_asm, uses_in
from ..preprocessor.reach import CONDITIONS
from ..preprocessor.targets import Mask
from ..preprocessor.view import Chain

# Anything that the project defines may need more than we can see.
_OWN_CALL = re.compile(
    r"\b(?!__|asm\b|volatile\b|if\b|for\b|constexpr\b|return\b|sizeof\b|\w+_(?:cast|t)\b|\w+_ptr_to_uint"
    r"|\w+_HAS\b)"
    r"[A-Za-z_]\w*\s*(?:<[^;()]*>\s*)?\("
)
_ONLY_A_SWITCH = re.compile(r"[\s(]*defined[\s(]+(\w+)[\s)]*")
_STRICTLY_ABOVE = re.compile(r"(?<![>-])>(?![=>])")


class _Guard(NamedTuple):
    offset: int
    condition: str
    features: list[str]
    lacking: Mask
    admitted: Mask
    shut_out: Mask  # has the features, and gets a branch that uses none
    by_one: Mask  # those of them that `>=` in place of `>` would admit

    @property
    def switch(self) -> str:
        found = _ONLY_A_SWITCH.fullmatch(self.condition)
        return found[1] if found else ""


def _guards(file: File) -> Iterator[_Guard]:
    for chain in file.view.chains if file.listed(uses_in) or "asm" in file.source.names else ():
        test = chain.branches[0].directive
        guarded, *others = arms_of(chain)
        features = _features(file, guarded) if chain.outer.sure else []
        if not features or _OWN_CALL.search(file.source.code, guarded.start, guarded.end):
            continue
        if file.outline.block_at(test.start).function:
            lacking = reduce(or_, map(file.targets.lacking, features))
            fallen = sum(arm.reach.sure for arm in others if not _has_own_path(file, arm))
            shut_out = fallen & file.targets.everything & ~lacking
            condition = CONDITIONS[test.keyword].format(test.rest)
            by_one = _one_short(file, chain, shut_out)
            admitted = guarded.reach.maybe
            yield _Guard(test.start, condition, features, lacking, admitted, shut_out, by_one)


def _features(file: File, arm: Arm) -> list[str]:
    """None if it holds an instruction that the database does not know."""
    by_statement = features_in_asm(file, arm.start, arm.end)
    uses = file.listed(uses_in)
    first, last = (bisect_left(uses, each, key=lambda use: use.offset) for each in arm[:2])
    by_name = [use.feature for use in uses[first:last] if use.is_name]
    found = [*(name for each in by_statement for name in each), *by_name]
    return list(fewest({x: file.targets.lacking(x) for x in found})) if all(by_statement) else []


def _has_own_path(file: File, arm: Arm) -> bool:
    return bool(arm.condition.strip() or _features(file, arm))


def _one_short(file: File, chain: Chain, among: Mask) -> Mask:
    test = chain.branches[0].directive
    widened = _STRICTLY_ABOVE.sub(">=", test.rest)
    return file.view.values(widened, test.start, among).get(1, 0) if widened != test.rest else 0


def check(unit: Unit) -> Iterator[Hit]:
    targets = unit.targets
    not_dropped = targets.where(lambda info: info.cuda.until is None)
    for file in unit.audited:
        for guard in (each for each in file.listed(_guards) if each.shut_out & unit.wanted):
            admitted = guard.admitted & targets.everything
            if not admitted and guard.switch:
                admitted = passes_once_switched_on(unit.calls, guard.switch)
            if admitted & guard.lacking:
                continue  # it tests for something else, which unsupported-instruction reports
            # A special case for a chip that the toolkit has dropped was not meant for later ones.
            current = admitted & targets.with_the_hosts_toolkit
            if guard.switch and admitted and not admitted & not_dropped:
                continue
            in_family = targets.successors(current, in_family=True)
            later = targets.successors(admitted) if unit.are_targets_known else in_family
            if missed := (guard.by_one | guard.shut_out & later & ~admitted) & unit.wanted:
                yield Hit(
                    file.source,
                    guard.offset,
                    missed,
                    f"this guard shuts out targets that have {' and '.join(guard.features)}",
                    _mend(unit, guard),
                    cause=_cause(unit, guard, missed),
                )


def _cause(unit: Unit, guard: _Guard, missed: Mask) -> str:
    if chip := unit.only_chip(missed):
        return f"leave out {chip}"
    return f"test {guard.switch}" if guard.switch else ""


def _mend(unit: Unit, guard: _Guard) -> str:
    if all(map(unit.advice.feature_test, guard.features)):
        return unit.advice.guard_for(guard.features)
    return "let it admit them too"


RULE = Rule(
    "narrow-guard",
    "A guard that is narrower than what it protects",
    check_unit=check,
    names_variants=True,
)
