"""Finds a guard that shuts out a target which has all that the guarded code uses.

That target gets the slow path, a trap, or nothing at all:

    #if defined(__CUDA_ARCH_FEAT_SM100_ALL)  // sm_103a has it, too
      asm("redux.sync.max.f32 ...");

Test the feature instead: `#if ARCHGEN_HAS(REDUX_F32)`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..analysis.file import File
from ..analysis.flow import varies
from ..analysis.splits import Branch, branches_of, function_around, once_switched_on
from ..analysis.unit import Cause, Hit, Rule, Unit
from ..analysis.uses import Use, fewest, uses_between, uses_in
from ..preprocessor.reach import CONDITIONS
from ..preprocessor.targets import Mask, union

_ONLY_A_SWITCH = re.compile(r"[\s(]*defined[\s(]+(\w+)[\s)]*")
_STRICTLY_ABOVE = re.compile(r"(?<![>-])>(?![=>])")


class _Guard(NamedTuple):
    offset: int
    guarded: Branch
    switch: str  # the macro, if its definition is all that is tested
    uses: list[Use]
    shut_out: Mask  # has the features, and gets a branch that uses none
    by_one: Mask  # those of them that `>=` in place of `>` would admit


def _guards(file: File) -> Iterator[_Guard]:
    has_uses = file.listed(uses_in) or "asm" in file.source.names
    for chain in (each for each in file.view.chains if has_uses and each.outer.sure):
        test = chain.branches[0].directive
        guarded, *others = branches_of(chain)
        switch = _ONLY_A_SWITCH.fullmatch(CONDITIONS[test.keyword].format(test.rest))
        uses = uses_between(file, *guarded[:2]) if guarded.reach.maybe or switch else []
        bare = (
            x
            for x in others
            if not x.condition.strip() and not any(y.feature for y in uses_between(file, *x[:2]))
        )
        shut_out = union(each.reach.sure for each in bare) & ~_lacking(file, uses) if uses else 0
        if shut_out := shut_out & file.targets.everything:
            widened = _STRICTLY_ABOVE.sub(">=", test.rest)
            by_one = file.view.values(widened, test.start, shut_out) if widened != test.rest else {}
            yield _Guard(
                test.start, guarded, switch[1] if switch else "", uses, shut_out, by_one.get(1, 0)
            )


def _lacking(file: File, uses: list[Use]) -> Mask:
    """An instruction that the database does not know may be lacking anywhere."""
    return union(file.targets.lacking(each.feature) for each in uses)


def check(file: File, unit: Unit) -> Iterator[Hit]:
    targets = unit.targets
    not_dropped = targets.where(lambda info: info.cuda.until is None)
    for guard in (each for each in file.listed(_guards) if each.shut_out & unit.wanted):
        admitted = guard.guarded.reach.maybe & targets.everything
        if not admitted and guard.switch:
            admitted = once_switched_on(unit.names.files_naming(guard.switch), guard.switch)
        if admitted & _lacking(file, guard.uses):
            continue  # it tests for something else, which unsupported-instruction reports
        # A special case for a chip that the toolkit has dropped was not meant for later ones.
        if guard.switch and not admitted & not_dropped:
            continue
        in_family = targets.successors(admitted & targets.with_the_hosts_toolkit, in_family=True)
        later = targets.successors(admitted) if unit.are_targets_known else in_family
        missed = (guard.by_one | guard.shut_out & later & ~admitted) & unit.wanted
        if missed and function_around(file, guard.offset):
            able = guard.by_one | _has_callees(unit, file, guard)
            yield _hit(unit, file, guard, missed & able)


def _has_callees(unit: Unit, file: File, guard: _Guard) -> Mask:
    """The targets that have what the code calls. An unseen function may need anything."""
    passes, span = unit.targets.everything, guard.guarded[:2]
    for name in file.with_live(*span).called_between(*span) - {x.what for x in guard.uses}:
        passes &= passes if unit.names.functions(name) else 0
        for each in unit.names.functions(name):
            start, end = map(each.file.code.offset, each.body.byte_range)
            uses = [x for x in uses_between(each.file, start, end) if x.feature]
            is_simple = not each.file.called_between(start + 1, end - 1) and not varies(
                each.file, each.body
            )
            passes &= ~_lacking(file, uses) if is_simple else 0
    return passes


def _hit(unit: Unit, file: File, guard: _Guard, missed: Mask) -> Hit:
    needs = fewest({use: file.targets.lacking(use.feature) for use in guard.uses})
    features = [each.feature for each in needs]
    problem = f"this guard leaves out targets that have {' and '.join(features)}"
    has_macros = all(map(unit.advice.feature_test, features))
    fix = unit.advice.guard_for(features) if has_macros else "widen the guard to include them"
    chip = unit.only_chip(missed)
    same = f"that test {guard.switch}" if guard.switch else f"like it in {file.source.path.name}"
    cause = Cause(f"that leave out {chip}" if chip else same)
    return Hit(file.source, guard.offset, missed, problem, fix, cause=cause)


RULE = Rule(
    "narrow-guard",
    "A guard that is narrower than what it protects",
    check,
    names_variants=True,
)
