"""A tuning as it was declared. `archgen.tunings` works out what follows from it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..errors import Place
from .gpu import Architecture

Scalar = bool | int | str  # a string is a name, which C++ gets as an enumerator

# What a choice asks of a GPU. Each is an expression of the tuning, or a value of every choice.
DEMANDS = ("threads", "shared_memory", "blocks")

KINDS = {bool: "true or false", int: "a number", str: "a name"}

MAX_INT = (1 << 31) - 1
MAX_LONG_LONG = (1 << 63) - 1


class Range(NamedTuple):
    """Whole numbers from `least` to `most`, both included. With no `most` it has no end."""

    least: int = 0
    most: int | None = None

    @property
    def last(self) -> int:
        """The largest of its numbers that C++ can hold."""
        return MAX_LONG_LONG if self.most is None else self.most

    def includes(self, value: int) -> bool:
        return self.least <= value and (self.most is None or value <= self.most)

    def covers(self, other: "Range") -> bool:
        return self.least <= other.least and other.last <= self.last


class Expression(NamedTuple):
    text: str
    place: Place


class Device(NamedTuple):
    """What the driver says about one card. None is for what is not known."""

    name: str | None = None
    sms: int | None = None


class Measured(NamedTuple):
    """The device that a table of choices was measured on."""

    name: str
    vendor: str
    gpu: int  # the architecture's number

    def is_on(self, gpu: Architecture) -> bool:
        return (self.vendor, self.gpu) == (gpu.vendor, gpu.number)


class Choice(NamedTuple):
    """One choice of a tuning, with its `when`. What that leaves out admits anything."""

    position: int  # in the order that choices are tried, from 0
    number: int  # its `index` in C++; choices that share a kernel share it
    place: Place
    needs: tuple[str, ...]
    # For each vendor that has its `needs` and `gpus`: the architectures' numbers, or none for all.
    gpus: Mapping[str, tuple[Range, ...]]
    keys: Mapping[str, tuple[Scalar, ...]]
    sizes: Mapping[str, Range]
    values: Mapping[str, Scalar]  # with the defaults
    devices: tuple[str, ...]  # as `words_of` gives them
    sms: Range | None
    measured_on: Measured | None = None
    is_candidate: bool = False  # it is taken only when `archgen tune` asks for it
    warp_size: int | None = None  # what its expressions see; by default the first vendor's

    @property
    def is_hand_written(self) -> bool:
        return not self.measured_on and not self.is_candidate

    @property
    def asks_for_a_device(self) -> bool:
        return bool(self.devices or self.sms)

    def admits_keys(self, keys: Mapping[str, Scalar]) -> bool:
        return all(keys[name] in values for name, values in self.keys.items())

    def admits_sizes(self, sizes: Mapping[str, int]) -> bool:
        return all(within.includes(sizes[name]) for name, within in self.sizes.items())

    def admits(self, gpu: Architecture) -> bool:
        ranges = self.gpus.get(gpu.vendor)
        return ranges == () or any(each.includes(gpu.number) for each in ranges or ())

    def only_on(self, gpu: Architecture) -> "Choice":
        return self._replace(gpus={gpu.vendor: (Range(gpu.number, gpu.number),)})

    def admits_name(self, name: str | None) -> bool:
        return not self.devices or any(has_words(name or "", each) for each in self.devices)

    def admits_sms(self, sms: int | None) -> bool:
        return self.sms is None or (sms is not None and self.sms.includes(sms))


class Search(NamedTuple):
    """An entry of `search`: a `when`, and all that each value may be."""

    when: Choice  # without values
    options: Mapping[str, tuple[Scalar, ...]]


class Tuning(NamedTuple):
    name: str
    place: Place
    keys: Mapping[str, tuple[Scalar, ...]]
    sizes: tuple[str, ...]
    demands: Mapping[str, Expression]
    choices: tuple[Choice, ...]  # by position: the measured ones come first
    derived: Mapping[str, Expression]
    places: Mapping[str, Place]  # where each name is first written, enumerators included
    warnings: tuple[str, ...]  # about its entry, each with its place
    search: tuple[Search, ...] = ()
    constraint: Expression | None = None
    measured: tuple[Measured, ...] = ()  # those whose tables are empty too
    build_id: str = ""  # only in a header that `archgen tune` builds

    @property
    def hand_written(self) -> list[Choice]:
        return [choice for choice in self.choices if choice.is_hand_written]

    @property
    def value_names(self) -> list[str]:
        return list(self.choices[0].values)

    @property
    def by_number(self) -> list[Choice]:
        """The hand-written choices, then the measured ones, then the candidates."""
        return sorted(self.choices, key=lambda x: (x.is_candidate, bool(x.measured_on)))

    def table_for(self, gpu: Architecture, name: str | None) -> tuple[Measured | None, bool]:
        """The measured table that a device gets, and whether that is another device's."""
        tables = [each for each in self.measured if each.is_on(gpu)]
        for table in tables:
            if words_of(table.name) == words_of(name or ""):
                return table, False
        return (tables[0], True) if tables else (None, False)


def values_of(choice: Choice) -> tuple[Scalar, ...]:
    return tuple(choice.values.values())


def in_order(*groups: Iterable[Choice]) -> tuple[Choice, ...]:
    """The choices as one list, with their positions in it."""
    choices = [choice for group in groups for choice in group]
    return tuple(choice._replace(position=at) for at, choice in enumerate(choices))


def numbered(choices: Iterable[Choice], first: int, known: Sequence[Choice] = ()) -> list[Choice]:
    """The choices with numbers from `first` on.

    One that repeats the values and keys of an earlier or a `known` one gets its number instead,
    so that the two are one type in C++, and their kernel is compiled once.
    """
    earlier: dict[tuple[Scalar, ...], list[Choice]] = {}
    for choice in known:
        earlier.setdefault(values_of(choice), []).append(choice)
    result = []
    for number, choice in enumerate(choices, first):
        alike = earlier.setdefault(values_of(choice), [])
        twin = next((x for x in alike if has_keys_of(x, choice)), None)
        result.append(choice._replace(number=twin.number if twin else number))
        if twin is None:
            alike.append(result[-1])
    return result


def has_keys_of(wider: Choice, choice: Choice) -> bool:
    """Whether `wider` admits every combination of keys that the choice does."""
    return all(
        name in choice.keys and set(choice.keys[name]) <= set(values)
        for name, values in wider.keys.items()
    )


def spelled(value: Scalar) -> str:
    """A value as YAML and C++ spell it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def describe(values: Mapping[str, Scalar]) -> str:
    return ", ".join(f"{name} {spelled(value)}" for name, value in values.items())


def words_of(name: str) -> str:
    """A device's name in lower case, with one space between its runs of letters and digits."""
    return " ".join(re.findall("[A-Za-z0-9]+", name)).lower()


def has_words(name: str, words: str) -> bool:
    """Whether the words stand in the device's name, whole and in a row."""
    return f" {words_of(words)} " in f" {words_of(name)} "
