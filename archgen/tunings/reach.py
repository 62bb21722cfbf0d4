"""Which calls the choices of a tuning take on a GPU, and which they leave."""

from collections.abc import Hashable, Iterator

from ..errors import ArchgenError
from ..model.gpu import Architecture
from ..model.tuning import Choice, Range
from .boxes import Box, Index, last_of, positions
from .fit import Fit, Situation, key_of
from .table import Keys, Table

MAX_STEPS = 500_000  # for one tuning, over all GPUs

Sizes = tuple[Range, ...]


class TooIntricate(ArchgenError):
    """The choices overlap in so many ways that the search gives up."""


class Reach:
    """A table's choices as boxes. After the tuning's sizes, a box has the device's SMs as one more.

    0 SMs stands for a number that is not known.
    """

    def __init__(self, table: Table, fit: Fit) -> None:
        self.table, self.fit = table, fit
        tuning = table.tuning
        declared = tuple(frozenset(values) for values in tuning.keys.values())
        self.everything = Box(declared, (Range(),) * (len(tuning.sizes) + 1))
        self.boxes = {choice.position: self._box(choice) for choice in table.choices}
        self.index = Index(self.boxes, self.everything)
        self._demand_keys = [list(tuning.keys).index(name) for name in table.demand_keys]
        self._fitting: dict[tuple[int, Hashable], dict[Keys, Sizes | None]] = {}
        self._misfits: dict[Hashable, int] = {}  # for each GPU, the choices found never to fit
        self._steps = 0

    def _box(self, choice: Choice) -> Box:
        tuning = self.table.tuning
        keys = tuple(
            frozenset(choice.keys[name]) if name in choice.keys else declared
            for name, declared in zip(tuning.keys, self.everything.keys, strict=True)
        )
        sizes = [choice.sizes.get(name, Range()) for name in tuning.sizes]
        sms = choice.sms or Range()
        return Box(keys, (*sizes, sms))

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise TooIntricate(
                f"its choices overlap in too many ways to follow in {MAX_STEPS:,} steps; "
                f"let their ranges share their ends, or split the tuning",
                self.table.tuning.place,
            )

    def admitted(self, situation: Situation) -> int:
        """The choices whose `needs`, `gpus` and `device` hold. The boxes tell about `sms`."""
        choices = (each._replace(sms=None) for each in self.table.choices)
        return situation.admitted(choices, self.table.tuning)

    def fitting_sizes(self, position: int, gpu: Architecture) -> dict[Keys, Sizes | None]:
        """The sizes with which the choice fits, by the keys that its demand uses.

        If those keys make no difference, the one entry is for no keys.
        """
        if (position, key_of(gpu)) not in self._fitting:
            tuning = self.table.tuning
            fitting = {
                keys: self.fit.sizes(tuning.choices[position], demand, gpu, tuning.sizes)
                for keys, demand in self.table.demands(position, gpu).items()
            }
            distinct = set(fitting.values()) or {None}
            self._fitting[position, key_of(gpu)] = (
                {(): distinct.pop()} if len(distinct) == 1 else fitting
            )
        return self._fitting[position, key_of(gpu)]

    def fitting_boxes(self, position: int, gpu: Architecture) -> Iterator[Box]:
        """The calls that the choice admits and fits with."""
        for keys, sizes in self.fitting_sizes(position, gpu).items():
            if sizes is not None:
                box = self._with_sizes(position, sizes)
                for at, value in zip(self._demand_keys, keys, strict=False):
                    box = box.with_key(at, frozenset([value]))
                yield box

    def _with_sizes(self, position: int, sizes: Sizes) -> Box:
        keys, (*_, sms) = self.boxes[position]
        return Box(keys, (*sizes, sms))

    def divide(self, box: Box, choices: int, gpu: Architecture) -> Iterator[tuple[Box, int]]:
        """Divides the box into parts, each with one of the choices that can take it, or -1."""
        pending = [(box, choices)]
        while pending:
            self.spend()
            box, choices = pending.pop()
            choices &= self.index.meeting(box) & ~self._misfits.get(key_of(gpu), 0)
            if not choices:
                yield box, -1
                continue
            position = self.index.widest(box, choices)
            fitting = self.fitting_sizes(position, gpu)
            keys: Keys = ()
            if len(fitting) > 1:
                if parts := self._split_by_a_demand_key(box):
                    pending += [(part, choices) for part in reversed(parts)]
                    continue
                keys = tuple(value for at in self._demand_keys for value in box.keys[at])
            inside, outside = None, [box]
            if (sizes := fitting[keys]) is not None:
                inside, outside = box.split_by(self._with_sizes(position, sizes))
            elif not keys:
                self._misfits[key_of(gpu)] = self._misfits.get(key_of(gpu), 0) | 1 << position
            if inside:
                yield inside, position
            pending += [(part, choices ^ 1 << position) for part in reversed(outside)]

    def _split_by_a_demand_key(self, box: Box) -> list[Box]:
        for at in self._demand_keys:
            if len(box.keys[at]) > 1:
                return [box.with_key(at, frozenset([value])) for value in sorted(box.keys[at])]
        return []

    def gaps(self, situation: Situation) -> Iterator[Box]:
        """The calls that get no choice, though some choice is for their keys."""
        sms = situation.device.sms or 0
        calls = self.everything.with_size(len(self.table.tuning.sizes), Range(sms, sms))
        for part, position in self.divide(calls, self.admitted(situation), situation.gpu):
            pending = [part] if position < 0 else []
            while pending:
                self.spend()
                box = pending.pop()
                if declared := self.index.meeting_keys(box.keys):
                    gap, rest = box.split_by(Box(self.boxes[last_of(declared)].keys, box.sizes))
                    assert gap
                    yield gap
                    pending += reversed(rest)

    def objections(self, gap: Box, situation: Situation) -> dict[int, str]:
        """Why each choice that admits the gap's first call does not take it."""
        call = Box(
            tuple(frozenset([min(values)]) for values in gap.keys),
            (*(Range(each.least, each.least) for each in gap.sizes[:-1]), Range()),
        )
        tuning = self.table.tuning
        keys = dict(zip(tuning.keys, map(min, gap.keys), strict=True))
        sizes = dict(zip(tuning.sizes, (each.least for each in gap.sizes), strict=False))
        found = {}
        for choice in (tuning.choices[at] for at in positions(self.index.meeting(call))):
            reason = situation.objection(choice)
            if reason := reason or self.table.misfit(choice, keys, sizes, situation.gpu, self.fit):
                found[choice.number] = reason
        return found
