"""Divides the measured sizes into a few boxes, each with one kernel.

It grows a regression tree over the kernels' costs, prunes the splits that save little, and joins
neighbours that have the same kernel.
"""

from collections.abc import Sequence
from math import ceil
from operator import add
from typing import NamedTuple

from ..model.tuning import Range

# Costs are logarithms of times, so these are roughly shares of a time.
_PRICE_OF_A_BOX = 0.03  # summed over its sizes
_MOST_REGRET = 0.15  # a kernel that loses by more is out, however much more

Box = tuple[Range, ...]


class Point(NamedTuple):
    sizes: tuple[int, ...]
    costs: tuple[float, ...]  # of each kernel; infinite where it may not be taken
    as_timed: tuple[float, ...]  # the same, but all finite

    @property
    def winner(self) -> int:
        return self.costs.index(min(self.costs))


class Part(NamedTuple):
    box: Box
    kernel: int


def divide(points: Sequence[Point]) -> list[Part]:
    """Boxes that together reach from the least to the greatest of each size, in rising order."""
    columns = zip(*(point.sizes for point in points), strict=True)
    _, parts = _best_parts(points, tuple(Range(min(each), max(each)) for each in columns))
    count = 0
    while count != len(parts):
        count = len(parts)
        for axis in range(len(points[0].sizes)):
            parts = _joined(parts, axis)
    return sorted(parts)


def _best_parts(points: Sequence[Point], box: Box) -> tuple[float, list[Part]]:
    """The box whole or divided, whichever costs less, with that cost."""
    totals = list(map(sum, zip(*(point.costs for point in points), strict=True)))
    whole = min(totals) + _PRICE_OF_A_BOX, [Part(box, totals.index(min(totals)))]
    if min(totals) <= sum(min(point.costs) for point in points) + _PRICE_OF_A_BOX:
        return whole
    axis, below, above = _split(points)
    last = _boundary(below, above, axis)
    lower = _best_parts(below, _with_side(box, axis, Range(box[axis].least, last)))
    upper = _best_parts(above, _with_side(box, axis, Range(last + 1, box[axis].most)))
    return min(whole, (lower[0] + upper[0], lower[1] + upper[1]), key=lambda each: each[0])


def _split(points: Sequence[Point]) -> tuple[int, list[Point], list[Point]]:
    """Splits along the size, and at the place, where the kernels' regrets differ most."""
    regrets = {
        point.sizes: [min(cost - min(point.costs), _MOST_REGRET) for cost in point.costs]
        for point in points
    }
    totals = list(map(sum, zip(*regrets.values(), strict=True)))
    count = len(points)
    splits = []
    for axis in range(len(points[0].sizes)):
        rising = sorted(points, key=lambda point: point.sizes[axis])
        sums = [0.0] * len(totals)
        for at, point in enumerate(rising[:-1], 1):
            sums = list(map(add, sums, regrets[point.sizes]))
            if point.sizes[axis] < rising[at].sizes[axis]:
                spread = sum((x - y * at / count) ** 2 for x, y in zip(sums, totals, strict=True))
                splits.append((spread / (at * (count - at)), axis, at))
    # A lopsided split would let the tree grow as deep as there are sizes.
    even = [each for each in splits if count // 16 <= each[2] <= count - count // 16]
    _, axis, at = max(even or splits)
    rising = sorted(points, key=lambda point: point.sizes[axis])
    return axis, rising[:at], rising[at:]


def _boundary(below: Sequence[Point], above: Sequence[Point], axis: int) -> int:
    """The last size of the lower side: where the two sides' times cross, on logarithmic scales."""
    lower, upper = below[-1].sizes[axis], above[0].sizes[axis]
    facing = {point.sizes: point for point in above}
    lead_below = lead_above = _PRICE_OF_A_BOX  # so that it is the middle if they barely differ
    for one in below:
        other = facing.get((*one.sizes[:axis], upper, *one.sizes[axis + 1 :]))
        if other and one.sizes[axis] == lower:
            lead_below += max(0, one.as_timed[other.winner] - one.as_timed[one.winner])
            lead_above += max(0, other.as_timed[one.winner] - other.as_timed[other.winner])
    start = max(lower, 1)
    crossing = start * (upper / start) ** (lead_below / (lead_below + lead_above))
    return min(max(lower, ceil(crossing) - 1), upper - 1)


def _with_side(box: Box, axis: int, side: Range) -> Box:
    return (*box[:axis], side, *box[axis + 1 :])


def _joined(parts: Sequence[Part], axis: int) -> list[Part]:
    """Joins the boxes of one kernel that touch along that size, and are alike in the others."""
    lines: dict[Part, list[Range]] = {}
    for box, kernel in sorted(parts):
        sides = lines.setdefault(Part(_with_side(box, axis, Range()), kernel), [])
        if sides and sides[-1].last + 1 == box[axis].least:
            sides[-1] = Range(sides[-1].least, box[axis].most)
        else:
            sides.append(box[axis])
    return [
        Part(_with_side(box, axis, side), kernel)
        for (box, kernel), sides in lines.items()
        for side in sides
    ]
