"""missing-arch: an equality ladder that lets a known architecture fall to its default."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import reduce
from operator import or_

from ..banner import generated_name
from .comparisons import arch_names
from .expression import tokenize
from .limits import ladders, wrong_targets
from .reach import Chain
from .unit import Hit, Unit

_RANGES = frozenset(("<", ">", "<=", ">=", "!="))


def check(unit: Unit) -> Iterator[Hit]:
    if generated_name(unit.source.text):
        return  # its defaults are what the YAML asks for
    names = frozenset(arch_names(unit))
    chains = [chain for chain in unit.flow.chains if _is_equality_ladder(chain, names)]
    # For a limit we know whether the default is right, and it is no fault where it is.
    limits = sorted(
        (setting.offset, wrong_targets(unit, ladder.limit, setting))
        for ladder in (ladders(unit) if chains else ())
        for setting in ladder.settings
    )
    for chain in chains:
        default = chain.branches[-1]
        fallen = default.reach.sure & unit.flow.reported
        inside = limits[
            bisect_left(limits, (default.directive.start,)) : bisect_left(limits, (chain.end,))
        ]
        if inside:
            fallen &= reduce(or_, (wrong for _, wrong in inside))
        if fallen:
            yield Hit(
                default.directive.start,
                unit.targets.architectures(fallen),
                "this ladder of equalities lets known architectures fall to its default",
                'name them, or set the value under "macros" in an overlay and use the generated macro',
            )


def _is_equality_ladder(chain: Chain, names: frozenset[str]) -> bool:
    """One equality and an #else is a special case, not a ladder."""
    *tests, default = (branch.directive for branch in chain.branches)
    about_arch = [tokens for each in tests if not names.isdisjoint(tokens := tokenize(each.rest))]
    return (
        default.keyword == "else"
        and sum("==" in tokens for tokens in about_arch) >= 2
        and all(map(_RANGES.isdisjoint, about_arch))
    )
