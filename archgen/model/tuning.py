"""A tuning as it was declared. `archgen.tunings` works out what follows from it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ..errors import Place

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


class Expression(NamedTuple):
    text: str
    place: Place


class Device(NamedTuple):
    """What the driver says about one card. None is for what is not known."""

    name: str | None = None
    sms: int | None = None


class Choice(NamedTuple):
    """One choice of a tuning, with its `when`. What that leaves out admits anything."""

    position: int  # in the list, from 0
    place: Place
    needs: tuple[str, ...]
    gpus: tuple[Range, ...]  # of architectures' numbers
    keys: Mapping[str, tuple[Scalar, ...]]
    sizes: Mapping[str, Range]
    values: Mapping[str, Scalar]  # with the defaults
    devices: tuple[str, ...]  # as `words_of` gives them
    sms: Range | None
    is_for_cuda: bool  # false if only another vendor has its `needs` or `gpus`

    def admits(self, gpu: int) -> bool:
        return not self.gpus or any(each.includes(gpu) for each in self.gpus)

    def admits_name(self, name: str | None) -> bool:
        return not self.devices or any(has_words(name or "", each) for each in self.devices)

    def admits_sms(self, sms: int | None) -> bool:
        return self.sms is None or (sms is not None and self.sms.includes(sms))


class Tuning(NamedTuple):
    name: str
    place: Place
    keys: Mapping[str, tuple[Scalar, ...]]
    sizes: tuple[str, ...]
    demands: Mapping[str, Expression]
    choices: tuple[Choice, ...]
    derived: Mapping[str, Expression]
    places: Mapping[str, Place]  # where each name is first written, enumerators included
    warnings: tuple[str, ...]  # about its entry, each with its place


def spelled(value: Scalar) -> str:
    """A value as YAML and C++ spell it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def words_of(name: str) -> str:
    """A device's name in lower case, with one space between its runs of letters and digits."""
    return " ".join(re.findall("[A-Za-z0-9]+", name)).lower()


def has_words(name: str, words: str) -> bool:
    """Whether the words stand in the device's name, whole and in a row."""
    return f" {words_of(words)} " in f" {words_of(name)} "
