"""Sets of calls to a tuning, and an index of the choices that admit them.

A set of choices is a number, with one bit for each choice's position.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import accumulate
from operator import and_, or_
from typing import NamedTuple

from ..model.tuning import Range, Scalar


def positions(choices: int) -> Iterator[int]:
    while choices:
        yield (position := first_of(choices))
        choices ^= 1 << position


def first_of(choices: int) -> int:
    return (choices & -choices).bit_length() - 1


def last_of(choices: int) -> int:
    return choices.bit_length() - 1


def set_of(positions: Iterable[int]) -> int:
    return reduce(or_, (1 << each for each in positions), 0)


class Box(NamedTuple):
    """The calls that have one of these values for each key, and each size in its range."""

    keys: tuple[frozenset[Scalar], ...]
    sizes: tuple[Range, ...]

    def with_key(self, at: int, values: frozenset[Scalar]) -> "Box":
        return Box((*self.keys[:at], values, *self.keys[at + 1 :]), self.sizes)

    def with_size(self, at: int, within: Range) -> "Box":
        return Box(self.keys, (*self.sizes[:at], within, *self.sizes[at + 1 :]))

    def split_by(self, other: "Box") -> tuple["Box | None", list["Box"]]:
        """The part that is inside the other box, and the parts that are outside it."""
        inside, outside = self, []
        for at, (own, theirs) in enumerate(zip(self.keys, other.keys, strict=True)):
            if own.isdisjoint(theirs):
                return None, [self]
            if not own <= theirs:
                outside.append(inside.with_key(at, own - theirs))
                inside = inside.with_key(at, own & theirs)
        for at, (ours, cut) in enumerate(zip(self.sizes, other.sizes, strict=True)):
            if cut.last < ours.least or ours.last < cut.least:
                return None, [self]
            if ours.least < cut.least:
                outside.append(inside.with_size(at, Range(ours.least, cut.least - 1)))
            if cut.last < ours.last:
                outside.append(inside.with_size(at, Range(cut.last + 1, ours.most)))
            most = cut.most if cut.last < ours.last else ours.most
            inside = inside.with_size(at, Range(max(ours.least, cut.least), most))
        return inside, outside


class Index:
    """Finds the choices whose boxes meet or contain a box, without looking at each one."""

    def __init__(self, boxes: Mapping[int, Box], everything: Box) -> None:
        self.all = set_of(boxes)
        self.keys = [
            _KeyIndex({position: box.keys[at] for position, box in boxes.items()}, declared)
            for at, declared in enumerate(everything.keys)
        ]
        self.sizes = [
            _SizeIndex({position: box.sizes[at] for position, box in boxes.items()})
            for at in range(len(everything.sizes))
        ]

    def meeting_keys(self, keys: Sequence[frozenset[Scalar]]) -> int:
        return reduce(and_, (x.meeting(y) for x, y in zip(self.keys, keys, strict=True)), self.all)

    def meeting(self, box: Box) -> int:
        found = self.meeting_keys(box.keys)
        for index, within in zip(self.sizes, box.sizes, strict=True):
            found &= index.starting_by(within.last) & index.ending_from(within.least)
        return found

    def widest(self, box: Box, choices: int) -> int:
        """The position of the first choice that contains the box, or of one that takes much."""
        sides = [key.containing(values) for key, values in zip(self.keys, box.keys, strict=True)]
        for index, within in zip(self.sizes, box.sizes, strict=True):
            sides += [index.starting_by(within.least), index.ending_from(within.last)]
        if containing := reduce(and_, sides, choices):
            return first_of(containing)
        for covering in sides:
            choices = choices & covering or choices
        return last_of(choices)  # later choices tend to be wider


class _KeyIndex:
    def __init__(self, admitted: Mapping[int, frozenset[Scalar]], declared: frozenset[Scalar]):
        unconditional = set_of(at for at, values in admitted.items() if values is declared)
        self.admitting = dict.fromkeys(declared, unconditional)
        for position, values in admitted.items():
            if values is not declared:
                for value in values:
                    self.admitting[value] |= 1 << position
        self.meeting = cache(self._meeting)
        self.containing = cache(self._containing)

    def _meeting(self, values: frozenset[Scalar]) -> int:
        return reduce(or_, (self.admitting[value] for value in values))

    def _containing(self, values: frozenset[Scalar]) -> int:
        return reduce(and_, (self.admitting[value] for value in values))


class _SizeIndex:
    def __init__(self, ranges: Mapping[int, Range]) -> None:
        by_start = sorted(ranges, key=lambda position: ranges[position].least)
        by_end = sorted(ranges, key=lambda position: ranges[position].last)
        self._starts = [ranges[position].least for position in by_start]
        self._ends = [ranges[position].last for position in by_end]
        # At n, the n choices that start first, or end first.
        self._started = list(accumulate((1 << each for each in by_start), or_, initial=0))
        self._ended = list(accumulate((1 << each for each in by_end), or_, initial=0))

    def starting_by(self, size: int) -> int:
        return self._started[bisect_right(self._starts, size)]

    def ending_from(self, size: int) -> int:
        return self._ended[-1] ^ self._ended[bisect_left(self._ends, size)]
