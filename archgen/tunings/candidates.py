"""A tuning's candidates: its hand-written choices, and those that its search spells out."""

from collections.abc import Iterator
from itertools import product
from math import prod

from ..errors import ArchgenError
from ..model.gpu import Architecture
from ..model.tuning import Choice, Range, Tuning, has_keys_of, values_of
from .table import Table, Values

# The limits of `archgen tune`.
MAX_COMBINATIONS = 100_000  # of the search's values, before the constraint
MAX_CANDIDATES = 1000
MAX_KERNELS = 2000  # candidates, once for each combination of keys
MAX_CALLS = 1000  # distinct combinations of keys and sizes


def all_candidates(table: Table, gpu: Architecture) -> list[Choice]:
    """The hand-written choices, then those of the search that meet the constraint for some keys.

    They are for that GPU's vendor and warp size.
    """
    tuning = table.tuning
    count = sum(prod(map(len, entry.options.values())) for entry in tuning.search)
    if count > MAX_COMBINATIONS:
        raise ArchgenError(
            f"the search has {count:,} combinations before its constraint, and the limit is "
            f"{MAX_COMBINATIONS:,}; list fewer values, or search with another tool and use --from",
            tuning.search[0].when.place,
        )
    candidates = [each for each in tuning.hand_written if gpu.vendor in each.gpus]
    distinct = set(map(values_of, candidates))
    for when, options in (entry for entry in tuning.search if gpu.vendor in entry.when.gpus):
        for values in product(*options.values()):
            named = dict(zip(options, values, strict=True))
            candidate = when._replace(values=named, is_candidate=True)
            if any(_verdicts(table, table.on(candidate, gpu), candidate)):
                candidates.append(candidate)
                distinct.add(values)
            if len(distinct) > MAX_CANDIDATES:
                raise ArchgenError(
                    f"more than {MAX_CANDIDATES:,} candidates; list fewer values, narrow the "
                    f'"constraint", or search with another tool and use --from',
                    when.place,
                )
    return candidates


def _verdicts(table: Table, candidate: Choice, keys_from: Choice) -> Iterator[bool]:
    """Whether the candidate meets the constraint, for each of the keys that a choice admits."""
    for keys in table.cases(keys_from, table.constraint_keys):
        yield candidate.is_hand_written or table.meets_constraint(candidate, keys)


def candidates_with(tuning: Tuning, values: Values) -> Iterator[Choice]:
    """The candidates with these values, whatever the constraint. The search may be of any size."""
    yield from (x for x in tuning.hand_written if x.values == values)
    for when, options in tuning.search:
        if all(values[name] in listed for name, listed in options.items()):
            yield when._replace(values=values, is_candidate=True)


def is_allowed(table: Table, candidate: Choice, keys: Values) -> bool:
    """Whether it is a candidate for those keys. The constraint is for the search alone."""
    if not candidate.admits_keys(keys):
        return False
    return candidate.is_hand_written or table.meets_constraint(candidate, keys)


def is_among_candidates(table: Table, measured: Choice, gpu: Architecture) -> bool:
    """Whether a candidate has a measured choice's values, and allows all that its `when` does."""
    return any(
        candidate.admits(gpu)
        and _admits_all_of(candidate, measured)
        and all(_verdicts(table, table.on(candidate, gpu), measured))
        for candidate in candidates_with(table.tuning, measured.values)
    )


def _admits_all_of(candidate: Choice, measured: Choice) -> bool:
    return (
        has_keys_of(candidate, measured)
        and set(candidate.needs) <= set(measured.needs)
        and all(x.covers(measured.sizes.get(name, Range())) for name, x in candidate.sizes.items())
        and (not candidate.devices or set(measured.devices or [""]) <= set(candidate.devices))
        and (candidate.sms or Range()).covers(measured.sms or Range())
    )
