"""Finds inline PTX, an intrinsic or a header that is reached on a target that lacks it.

The compiler refuses the file, but only once somebody builds for that target:

    #if __CUDA_ARCH__ >= 900  // only sm_90a has wgmma
      asm volatile("wgmma.fence.sync.aligned;");

Test the feature instead: `#if ARCHGEN_HAS(WGMMA)`.
"""

from collections.abc import Iterator
from functools import reduce
from operator import or_

from ..analysis.shortfalls import Shortfall
from ..analysis.unit import Hit, Rule, Unit


def check(unit: Unit) -> Iterator[Hit]:
    for each in unit.faulty_shortfalls:
        yield from _hit(unit, each)


def _hit(unit: Unit, shortfall: Shortfall) -> Iterator[Hit]:
    file, site, lacking, way, is_guarded, _ = shortfall
    if not unit.are_targets_known:
        known = file.database.features
        lacking = {use: x for use, x in lacking.items() if not known[use.feature].is_only_slow}
    targets = reduce(or_, lacking.values(), 0) & unit.wanted
    if not targets:
        return
    what = " and ".join(dict.fromkeys(use.what for use in lacking))
    features = list(dict.fromkeys(use.feature for use in lacking))
    problem = f"{what} is reached on targets that lack {' or '.join(features)}"
    if site.statements > 1:
        problem += f" ({site.statements} statements in this function)"
    if len(path := dict.fromkeys(way.names)) > 1:
        problem += f", by {' -> '.join(path)}"
    mend = unit.advice.guard_for(features)
    if not is_guarded:
        mend += f", or narrow the file's targets with `archgen flags --needs {','.join(features)}`"
    start = site.uses[0].offset
    yield Hit(file.source, start, targets, problem, mend, way.uncalled, copies=site.statements)


RULE = Rule(
    "unsupported-instruction",
    "Inline PTX or an intrinsic on a target that lacks it",
    check_unit=check,
    names_variants=True,
)
