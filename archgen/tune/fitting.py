"""Picks a few kernels from the timings, and the ranges of sizes that each is to take."""

from collections.abc import Sequence
from math import inf, log
from statistics import median
from typing import NamedTuple

from ..model.tuning import Range
from ..tunings.table import Keys
from .ranges import Point, divide
from .timings import Call, Option, Timings, Values

MARGIN = 0.03  # by which a candidate must beat the hand-written choice
_MAD_TO_DEVIATION = 1.4826  # for a normal distribution
_WITHOUT_A_CHOICE = 1000  # a call that the hand-written choices fail counts as so many times slower


class Worth(NamedTuple):
    """What one more kernel must save: this share over all sizes, or that at some size."""

    overall: float = 0.004
    somewhere: float = 0.15


class Timed(NamedTuple):
    """One call's microseconds."""

    call: Call
    chosen: float
    by_hand: float | None  # None if there is no such choice, or it failed
    best: float


class Row(NamedTuple):
    """A range of sizes, and the calls that were measured in it."""

    keys: Keys
    sizes: tuple[Range, ...]
    option: Option | None  # None keeps the hand-written choice
    calls: Sequence[Timed]


def fitted_rows(timings: Timings, most_kernels: int) -> list[Row]:
    return [row for each in _contests(timings) for row in each.rows(most_kernels)]


def contenders(timings: Timings, most_kernels: int, worth: Worth) -> set[Values]:
    """The candidates that a table would have."""
    contests = _contests(timings)
    return {each.options[at].values for each in contests for at in each.pick(most_kernels, worth)}


def _contests(timings: Timings) -> list["_Contest"]:
    by_keys: dict[Keys, list[Call]] = {}
    declared = timings.tuning.keys.values()
    for call in sorted(
        timings.microseconds, key=lambda x: (*map(tuple.index, declared, x.keys), x)
    ):
        by_keys.setdefault(call.keys, []).append(call)
    return [_Contest(timings, calls) for calls in by_keys.values()]


class _Time(NamedTuple):
    microseconds: float
    noise: float

    def beats(self, other: "_Time") -> bool:
        lead = other.microseconds - self.microseconds
        return lead > max(MARGIN * other.microseconds, self.noise + other.noise)


def _time_of(measurements: Sequence[float]) -> _Time:
    """The median and its spread. Neither moves much for one disturbed run."""
    middle = median(measurements)
    return _Time(middle, _MAD_TO_DEVIATION * median(abs(each - middle) for each in measurements))


class _Contest:
    """The calls with one combination of keys. A cost is the logarithm of a time."""

    def __init__(self, timings: Timings, calls: Sequence[Call]) -> None:
        self.calls, self.keys = calls, calls[0].keys
        self.times = [
            {values: _time_of(each) for values, each in timings.microseconds[call].items()}
            for call in calls
        ]
        self.by_hand = [
            min(
                (times[values] for values in timings.by_hand(call) if values in times), default=None
            )
            for call, times in zip(calls, self.times, strict=True)
        ]
        self.hand_costs = [
            log(own.microseconds if own else _WITHOUT_A_CHOICE * max(times.values()).microseconds)
            for own, times in zip(self.by_hand, self.times, strict=True)
        ]
        timed = sorted({values for times in self.times for values in times})
        self.options = [each for values in timed for each in timings.options(values, self.keys)]
        self.costs = list(map(self._costs_of, self.options))

    def _costs_of(self, option: Option) -> list[float]:
        """For each call; infinite where the option may not replace the hand-written choice."""
        costs = []
        for call, times, own in zip(self.calls, self.times, self.by_hand, strict=True):
            time = times.get(option.values)
            if time and option.takes(call) and (own is None or time.beats(own)):
                costs.append(log(time.microseconds))
            else:
                costs.append(inf)
        return costs

    def pick(self, most: int, worth: Worth) -> list[int]:
        """Adds the option that saves most, while that is worth a kernel."""
        picked: list[int] = []
        while self.options and len(picked) < most:
            before = self._costs_with(picked)
            worthy = [at for at, x in enumerate(self.costs) if _is_worth(x, before, worth)]
            if not worthy:
                break
            picked = self._after_swaps([*picked, self._best_beside(picked, worthy)])
        # Later picks may have taken most of an earlier one's calls.
        for at in picked[::-1]:
            others = [each for each in picked if each != at]
            if not _is_worth(self.costs[at], self._costs_with(others), worth):
                picked = others
        return picked

    def _after_swaps(self, picked: list[int]) -> list[int]:
        """Replaces each in turn by the best beside the others."""
        for _ in picked:
            first, *others = picked
            picked = [*others, self._best_beside(others, [first, *range(len(self.options))])]
        return picked

    def _best_beside(self, picked: Sequence[int], among: Sequence[int]) -> int:
        before = self._costs_with(picked)
        return min(among, key=lambda at: sum(map(min, before, self.costs[at])))

    def _costs_with(self, picked: Sequence[int]) -> list[float]:
        return list(map(min, zip(self.hand_costs, *(self.costs[at] for at in picked), strict=True)))

    def rows(self, most_kernels: int) -> list[Row]:
        picked = self.pick(most_kernels, Worth())
        points = [self._point(at, picked) for at in range(len(self.calls))]
        rows = []
        for sizes, winner in divide(points):
            option = self.options[picked[winner - 1]] if winner else None
            if option:  # its `when` may be a condition of correctness
                sizes = tuple(map(_overlap, sizes, option.sizes))
            inside = (
                x for x in enumerate(self.calls) if all(map(Range.includes, sizes, x[1].sizes))
            )
            timed = [each for at, _ in inside if (each := self._timed(at, option))]
            if timed:
                rows.append(Row(self.keys, sizes, option, timed))
        return rows

    def _point(self, at: int, picked: Sequence[int]) -> Point:
        """A call's costs: the hand-written choice's, then each picked option's."""
        own = self.hand_costs[at]
        times = [self.times[at].get(self.options[each].values) for each in picked]
        return Point(
            self.calls[at].sizes,
            costs=(own, *(self.costs[each][at] for each in picked)),
            as_timed=(own, *(log(each.microseconds) if each else own for each in times)),
        )

    def _timed(self, at: int, option: Option | None) -> Timed | None:
        times, own = self.times[at], self.by_hand[at]
        chosen = times[option.values] if option else own
        if chosen is None:
            return None
        by_hand = own.microseconds if own else None
        return Timed(self.calls[at], chosen.microseconds, by_hand, min(times.values()).microseconds)


def _is_worth(costs: Sequence[float], before: Sequence[float], worth: Worth) -> bool:
    savings = [old - new for old, new in zip(before, costs, strict=True) if new < old]
    return sum(savings) > worth.overall * len(costs) or max(savings, default=0) > worth.somewhere


def _overlap(one: Range, other: Range) -> Range:
    return Range(max(one.least, other.least), min(one.last, other.last))
