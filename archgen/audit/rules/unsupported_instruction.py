"""Finds inline PTX, an intrinsic or a header that is reached on a target that lacks it.

The compiler refuses the file, but only once somebody builds for that target:

    #if __CUDA_ARCH__ >= 900  // only sm_90a has wgmma
      asm volatile("wgmma.fence.sync.aligned;");

Test the feature instead: `#if ARCHGEN_HAS(WGMMA)`.
"""

from collections.abc import Iterator

from ..analysis.compiled import Compiled
from ..analysis.shortfalls import Shortfall
from ..analysis.unit import Cause, Hit, Rule, Unit
from ..preprocessor.targets import Mask


def check(unit: Unit) -> Iterator[Hit]:
    bare = [x.locations[0].source for x in unit.shortfalls if x.is_bare and unit.is_a_fault(x)]
    root, folder = unit.root.source, unit.root.source.folder.as_posix()
    for each in unit.shortfalls:
        hit = _hit(unit, each)
        if unit.one_chip and each.is_bare and unit.is_a_fault(each):
            lead = root if root in bare else bare[0]
            fix, entry = unit.advice.build_only_for(unit.one_chip)
            cause = Cause("with no guard", 2, lead.path.as_posix(), folder if lead is root else "")
            yield hit._replace(targets=each.passes, fix=fix, entry=entry, cause=cause)
        elif unit.is_a_fault(each):
            yield hit
        elif each.path.doubt and not each.uncalled and unit.is_built:
            yield hit._replace(doubt=each.path.doubt)


def _hit(unit: Unit, shortfall: Shortfall) -> Hit:
    lacking, (location, *others) = shortfall.lacking, shortfall.locations
    features = list(dict.fromkeys(use.feature for use in lacking))
    is_only_slow = all(
        getattr(unit.targets.vendor.features[x], "is_only_slow", False) for x in features
    )
    what = " and ".join(dict.fromkeys(use.what for use in lacking))
    problem = f"{what} is reached on targets that lack {' or '.join(features)}"
    if shortfall.copies > 1:
        problem += f" ({shortfall.copies} statements in this function)"
    if len(path := dict.fromkeys(shortfall.path.names)) > 1:
        problem += f", by {' -> '.join(path)}"
    fix = unit.advice.guard_for(features)
    if not shortfall.is_guarded:
        fix += f", or narrow the file's targets with `archgen flags --needs {','.join(features)}`"
    alike = f"that need {' or '.join(features)} in this file"
    is_own = shortfall.is_bare and shortfall.file is unit.root
    folder = location.source.folder.as_posix() if is_own else ""
    cause = Cause(alike, 3, location.source.path.as_posix(), folder)
    return Hit(
        *location,
        0 if is_only_slow and not unit.are_targets_known else shortfall.passes & unit.wanted,
        problem,
        fix,
        uncalled=shortfall.uncalled,
        cause=cause,
        copies=shortfall.copies,
        also_at=tuple(others),
        is_refused=not is_only_slow and not shortfall.uncalled,
    )


def refuted(hit: Hit, compiled: Compiled) -> Mask:
    return compiled.passing if hit.is_refused else 0


RULE = Rule(
    "unsupported-instruction",
    "Inline PTX or an intrinsic on a target that lacks it",
    check_unit=check,
    refuted=refuted,
    names_variants=True,
)
