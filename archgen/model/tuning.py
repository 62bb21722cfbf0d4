"""A tuning as it was declared. `archgen.tunings` works out what follows from it."""

from collections.abc import Mapping
from typing import NamedTuple

from ..errors import Place

Scalar = bool | int | str  # a string is a name, which C++ gets as an enumerator

# What a choice asks of a GPU. Each is an expression of the tuning, or a value of every choice.
DEMANDS = ("threads", "shared_memory", "blocks")


class Range(NamedTuple):
    """Whole numbers from `least` to `most`, both included. With no `most` it has no end."""

    least: int = 0
    most: int | None = None

    def includes(self, value: int) -> bool:
        return self.least <= value and (self.most is None or value <= self.most)


class Expression(NamedTuple):
    text: str
    place: Place


class Choice(NamedTuple):
    """One choice of a tuning, with its `when`. What that leaves out admits anything."""

    position: int  # in the list, from 0
    place: Place
    needs: tuple[str, ...]
    gpus: tuple[Range, ...]  # of architectures' numbers
    keys: Mapping[str, tuple[Scalar, ...]]
    sizes: Mapping[str, Range]
    values: Mapping[str, Scalar]

    def admits(self, gpu: int) -> bool:
        return not self.gpus or any(each.includes(gpu) for each in self.gpus)


class Tuning(NamedTuple):
    name: str
    place: Place
    keys: Mapping[str, tuple[Scalar, ...]]
    sizes: tuple[str, ...]
    demands: Mapping[str, Expression]
    choices: tuple[Choice, ...]


def spelled(value: Scalar) -> str:
    """A value as YAML and C++ spell it."""
    return str(value).lower() if isinstance(value, bool) else str(value)
