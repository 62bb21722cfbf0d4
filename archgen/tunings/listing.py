"""Lists the choice that each GPU gets, for every combination of keys and range of sizes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from ..errors import ArchgenError
from ..model.tuning import Range, Scalar
from .boxes import first_of, positions, set_of
from .fit import Situation
from .reach import Reach, Sizes
from .table import Keys

MAX_COMBINATIONS = 50_000


class Region(NamedTuple):
    sizes: Sizes
    position: int | None  # of the choice
    shared_memory: Range | None = None  # from its least size to its greatest, if that matters


Regions = tuple[Region, ...]


class Listing:
    """For each combination of keys that has a choice, the regions of each situation.

    A situation is None for a GPU that gets no image.
    """

    def __init__(self, reach: Reach, situations: Sequence[Situation | None]) -> None:
        self.reach, self.table = reach, reach.table
        self.situations = situations
        choices, tuning = self.table.choices, self.table.tuning
        self._admitted = [each.admitted(choices, tuning) if each else 0 for each in situations]
        self._hand_written = set_of(each.position for each in tuning.hand_written)
        self._regions = cache(self._work_out_regions)
        self._divided = cache(self._divide)

    def __iter__(self) -> Iterator[tuple[dict[str, Scalar], tuple[Regions, ...]]]:
        tuning = self.table.tuning
        found = list(islice(self._combinations((), self.reach.index.all), MAX_COMBINATIONS + 1))
        if len(found) > MAX_COMBINATIONS:
            raise ArchgenError(
                f"more than {MAX_COMBINATIONS:,} combinations of keys are too many to list; "
                f"check them with --require, and without --json",
                tuning.place,
            )
        for combination, choices in sorted(found, key=lambda each: self._as_written(*each)):
            keys = dict(zip(tuning.keys, combination, strict=True))
            yield keys, self._regions(choices, tuple(keys[x] for x in self.table.demand_keys))

    def grouped(self) -> list[tuple[tuple[frozenset[Scalar], ...], tuple[Regions, ...]]]:
        """The same, with the values of a key put together where they give the same regions."""
        numbers: dict[tuple[Regions, ...], int] = {}
        groups = [
            (tuple(frozenset([x]) for x in keys.values()), numbers.setdefault(listed, len(numbers)))
            for keys, listed in self
        ]
        for at in reversed(range(len(self.table.tuning.keys))):
            merged: dict[tuple[Any, Any, int], set[Scalar]] = defaultdict(set)
            for keys, number in groups:
                merged[keys[:at], keys[at + 1 :], number] |= keys[at]
            groups = [
                ((*before, frozenset(values), *after), number)
                for (before, after, number), values in merged.items()
            ]
        by_number = list(numbers)
        return [(keys, by_number[number]) for keys, number in groups]

    def _as_written(self, combination: Keys, choices: int) -> list[int]:
        """Sorts a combination by the first choice that admits it, and its place in that `when`."""
        first = self.table.tuning.choices[first_of(choices & self._hand_written or choices)]
        admitted = self.table.admitted(first, list(self.table.tuning.keys))
        return [first.position, *map(tuple.index, admitted, combination)]

    def _combinations(self, start: Keys, choices: int) -> Iterator[tuple[Keys, int]]:
        """The combinations that begin so, each with the choices that admit it."""
        declared = list(self.table.tuning.keys.values())
        if choices and len(start) == len(declared):
            yield start, choices
        elif choices:
            admitting = self.reach.index.keys[len(start)].admitting
            for value in declared[len(start)]:
                yield from self._combinations((*start, value), choices & admitting[value])

    def _work_out_regions(self, choices: int, keys: Keys) -> tuple[Regions, ...]:
        listed = []
        for situation, admitted in zip(self.situations, self._admitted, strict=True):
            if situation is None:
                listed.append(self._divided(()))
                continue
            regions = self._divided(self._offered(choices & admitted, keys, situation))
            listed.append(tuple(self._with_bytes(each, keys, situation) for each in regions))
        return tuple(listed)

    def _offered(self, choices: int, keys: Keys, situation: Situation) -> Regions:
        """The choices that fit, in the order that they are tried."""
        tuning = self.table.tuning
        offered = tuple(self._fitting(choices, keys, situation))
        _, is_borrowed = tuning.table_for(situation.gpu, situation.device.name)
        if not is_borrowed:
            return offered
        by_hand = self._divided(tuple(self._fitting(choices & self._hand_written, keys, situation)))
        for_the_device = [
            region
            for region in by_hand
            if region.position is not None and tuning.choices[region.position].asks_for_a_device
        ]
        return (*for_the_device, *offered)

    def _fitting(self, choices: int, keys: Keys, situation: Situation) -> Iterator[Region]:
        """The choices that fit, with their sizes, up to the first that takes every size."""
        for position in positions(choices):
            fitting = self.reach.fitting_sizes(position, situation.gpu)
            if (sizes := fitting[keys if len(fitting) > 1 else ()]) is not None:
                yield Region(sizes, position)
                if all(each == Range() for each in sizes):
                    return

    def _with_bytes(self, region: Region, keys: Keys, situation: Situation) -> Region:
        if region.position is None:
            return region
        growth = self.table.demands(region.position, situation.gpu)[keys].growth
        if growth is None:
            return region
        within = region.sizes[self.table.tuning.sizes.index(growth.size)]
        return region._replace(shared_memory=Range(growth.at(within.least), growth.at(within.last)))

    def _divide(self, offered: Regions) -> Regions:
        """Divides the sizes into regions, each with the first of `offered` that holds all of it."""
        count = len(self.table.tuning.sizes)

        @cache
        def divided(at: int, among: int) -> Regions:
            """The regions of the sizes from that one on."""
            if not among or at == count:
                position = offered[first_of(among)].position if among else None
                return (Region((Range(),) * (count - at), position),)
            changes = defaultdict(int, {0: 0})  # where each starts or stops admitting the size
            for each in positions(among):
                within = offered[each].sizes[at]
                changes[within.least] ^= 1 << each
                if within.most is not None:
                    changes[within.most + 1] ^= 1 << each
            self.reach.spend(len(changes))
            starts: list[int] = []
            inner: list[Regions] = []
            admitting = 0
            for start in sorted(changes):
                admitting ^= changes[start]
                found = divided(at + 1, admitting if at + 1 < count else admitting & -admitting)
                if not inner or found != inner[-1]:
                    starts.append(start)
                    inner.append(found)
            ends = [*(start - 1 for start in starts[1:]), None]
            return tuple(
                Region((Range(start, end), *region.sizes), region.position)
                for start, end, regions in zip(starts, ends, inner, strict=True)
                for region in regions
            )

        return divided(0, (1 << len(offered)) - 1)
