"""The times of a tuning's candidates on one device, and which calls each candidate can take."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..errors import abridged
from ..model.tuning import Choice, Range, Scalar, Tuning, describe, values_of
from ..tunings.candidates import candidates_with, is_allowed
from ..tunings.fit import Fit, Situation
from ..tunings.table import Keys, Table

Values = tuple[Scalar, ...]  # a candidate's, in the tuning's order


class Call(NamedTuple):
    keys: Keys
    sizes: tuple[int, ...]

    def described(self, tuning: Tuning) -> str:
        names = [*tuning.keys, *tuning.sizes]
        return describe(dict(zip(names, (*self.keys, *self.sizes), strict=True))) or "every call"


def listed(calls: Sequence[Call], tuning: Tuning) -> str:
    return abridged([f"({call.described(tuning)})" for call in calls])


class Option(NamedTuple):
    """A candidate that suits the device, for one combination of keys."""

    choice: Choice
    sizes: tuple[Range, ...]  # those that it admits and fits with

    @property
    def values(self) -> Values:
        return values_of(self.choice)

    def takes(self, call: Call) -> bool:
        return all(map(Range.includes, self.sizes, call.sizes))


class Timings:
    def __init__(
        self,
        table: Table,
        fit: Fit,
        usual: Situation,
        by_keys: Mapping[Keys, Situation] | None = None,
    ) -> None:
        """`by_keys` is for keys that are dispatched in a unit with another image."""
        self.table, self.tuning, self.fit = table, table.tuning, fit
        self.usual, self.by_keys = usual, by_keys or {}
        self.gpu, self.device = usual.gpu, usual.device
        self.notes = ""
        self.microseconds: dict[Call, dict[Values, list[float]]] = {}  # each measurement
        self.failed: set[Values] = set()
        self._options: dict[tuple[Values, Keys], list[Option]] = {}

    def add(self, call: Call, values: Values, microseconds: float) -> None:
        self.microseconds.setdefault(call, {}).setdefault(values, []).append(microseconds)

    def reject(self, values: Values) -> None:
        self.failed.add(values)
        for times in self.microseconds.values():
            times.pop(values, None)
        self.microseconds = {call: times for call, times in self.microseconds.items() if times}

    @property
    def candidates(self) -> set[Values]:
        return {values for times in self.microseconds.values() for values in times}

    def named(self, values: Values) -> Mapping[str, Scalar]:
        return dict(zip(self.tuning.value_names, values, strict=True))

    def situation(self, keys: Keys) -> Situation:
        return self.by_keys.get(keys, self.usual)

    def option(self, candidate: Choice, keys: Keys) -> Option | None:
        """The candidate with its sizes; None if it does not suit the device or those keys."""
        named = dict(zip(self.tuning.keys, keys, strict=True))
        # A file of timings does not tell the SMs. A candidate that was timed had the right number.
        judged = candidate if self.device.sms else candidate._replace(sms=None)
        situation = self.situation(keys)
        in_waves = self.table.on(candidate, situation.gpu)
        if situation.objection(judged) or not is_allowed(self.table, in_waves, named):
            return None
        demand = self.table.demand_of(in_waves, named)
        if min(demand.threads, demand.blocks) < 1 or demand.shared_memory < 0:
            return None
        sizes = self.fit.sizes(candidate, demand, situation.gpu, self.tuning.sizes)
        return None if sizes is None else Option(candidate, sizes)

    def options(self, values: Values, keys: Keys) -> list[Option]:
        """The candidates with those values that suit. They differ in their `when`."""
        if (values, keys) not in self._options:
            found = (self.option(x, keys) for x in candidates_with(self.tuning, self.named(values)))
            self._options[values, keys] = list(filter(None, found))
        return self._options[values, keys]

    def by_hand(self, call: Call) -> list[Values]:
        """The call's hand-written choice. Without the device's SMs, each that it may be."""
        possible = []
        for choice in self.tuning.hand_written:
            options = self.options(values_of(choice), call.keys)
            if any(each.choice == choice and each.takes(call) for each in options):
                possible.append(values_of(choice))
                if self.device.sms or not choice.sms:
                    break
        return possible

    def lacks_baseline(self, call: Call) -> bool:
        """Whether the call's hand-written choice has neither a time nor a failure."""
        by_hand = self.by_hand(call)
        known = self.microseconds[call].keys() | self.failed
        return bool(by_hand) and known.isdisjoint(by_hand)
