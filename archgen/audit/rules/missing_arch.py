"""Finds an `#if` chain that has no branch for a known architecture.

Its default was written for other GPUs than those that came out since, or there is none:

    #if __CUDA_ARCH__ == 800
    #elif __CUDA_ARCH__ == 900
    #else  // sm_120 lands here

Name them, or set the value in YAML under "macros".
"""

import re
from collections.abc import Iterator

from ...generate.banner import generated_name
from ..analysis.file import File
from ..analysis.limits import settings
from ..analysis.splits import arch_names, branches_of, declared_in, function_around, tested_in
from ..analysis.unit import Hit, Rule, Unit
from ..preprocessor.expression import tokenize
from ..preprocessor.source import occurrences
from ..preprocessor.targets import Mask, union
from ..preprocessor.view import Chain

_RANGES = frozenset(("<", ">", "<=", ">=", "!="))
_FIX = 'add a branch for them, or set the value in YAML under "macros" and use that macro'


def check(file: File, unit: Unit) -> Iterator[Hit]:
    if generated_name(file.source.text):  # whose defaults are what the YAML asks for
        return
    names = arch_names(file, unit.prefixes)
    for chain in (each for each in file.view.chains if len(each.branches) > 1):
        is_by_equality = _is_by_equality(chain, names)
        if chain.branches[-1].directive.keyword != "else":
            yield from _left_without(file, unit, chain, is_by_equality)
        elif is_by_equality:
            yield _fallen_to_the_default(file, unit, chain)


def _fallen_to_the_default(file: File, unit: Unit, chain: Chain) -> Hit:
    start, default = chain.branches[-1].directive.start, branches_of(chain)[-1]
    fallen = default.reach.sure & (unit.requested if unit.are_targets_known else unit.wanted)
    problem = "this #if chain has no branch for these architectures, so they get its #else"
    hit = Hit(file.source, start, fallen, problem, _FIX)
    # For a limit we know whether the default is right, and it is no fault where it is.
    found = file.remembered(settings, unit.values)
    if limits := [x for x in found if x.start < chain.end and start <= x.offset]:
        wrong = union(each.wrong_on(file) for each in limits)
        return hit._replace(targets=fallen & wrong, made_from=frozenset(x.name for x in limits))
    is_code = function_around(file, start) and not declared_in(file, default)
    is_type = any(each.kind != "variable" for each in declared_in(file, default).values())
    if (is_code or is_type) and not fallen & ~unit.wanted:
        return hit._replace(doubt="the other branches may be special cases")
    return hit


def _left_without(file: File, unit: Unit, chain: Chain, is_by_equality: bool) -> Iterator[Hit]:
    *branches, rest = branches_of(chain)
    served = union(each.reach.sure for each in branches) & unit.targets.everything
    fallen = rest.reach.sure & unit.wanted if served else 0
    if not unit.are_targets_known:
        fallen &= unit.targets.successors(served)
    defined = [
        {x.name for x in file.view.defines if start <= x.directive.start < end and x.macro.body}
        | declared_in(file, branch).keys()
        for branch in (branches if fallen else ())
        for start, end in [branch[:2]]
        if branch.reach.maybe
    ]
    names = frozenset(set.intersection(*defined) if defined else ())
    # A macro that is 1 wherever it is defined is a switch, which is meant to be off elsewhere.
    values = {(x.name, x.macro.body.strip()) for x in file.view.defines}
    for name in sorted(x for x in names if {y for own, y in values if own == x} != {"1"}):
        if undefined := _undefined(file, chain, name, fallen, is_by_equality):
            problem = f"this chain has no #else, so {name} is not defined for other targets"
            start = chain.branches[0].directive.start
            yield Hit(file.source, start, undefined, problem, _FIX, subjects=names)
            return


def _undefined(file: File, chain: Chain, name: str, fallen: Mask, is_by_equality: bool) -> Mask:
    """Those that nothing else defines it for, and that go on to use it."""
    start, used = chain.branches[0].directive.start, 0
    for each in file.declarations(name):
        fallen &= ~each.reach.maybe
    elsewhere = [x for x in occurrences(name, file.source.code) if not start <= x < chain.end]
    for offset in elsewhere:
        directive = file.source.directive_at(offset)
        if directive is None:
            used |= tested_in(file, offset)
        elif re.search(rf"def\w*[\s(]+{name}\b", f"{directive.keyword} {directive.rest}"):
            fallen &= ~tested_in(file, offset)
    # What a header's chain declares is for the files that include it.
    is_for_others = is_by_equality and not function_around(file, start)
    return fallen if is_for_others and max(elsewhere, default=0) < chain.end else fallen & used


def _is_by_equality(chain: Chain, names: frozenset[str]) -> bool:
    """One equality and an #else is a special case, and does not count."""
    tests = (tokenize(branch.directive.rest) for branch in chain.branches) if names else ()
    about_arch = [tokens for tokens in tests if not names.isdisjoint(tokens)]
    return sum("==" in x for x in about_arch) >= 2 and all(map(_RANGES.isdisjoint, about_arch))


RULE = Rule("missing-arch", "An #if chain that omits a known GPU", check)
