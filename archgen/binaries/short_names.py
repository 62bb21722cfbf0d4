"""Shortens lists of kernels for people to read."""

import re
from collections.abc import Sequence

from ..errors import abridged

# A choice of a tuning, as c++filt spells its type.
_CHOICE = re.compile(
    r"\b(?P<namespace>[\w:]+)::detail::\(anonymous namespace\)::Choice_<"
    r"(?P=namespace)::tunings::(?P<tuning>\w+(?:<[^<>]*>)?), (?P<index>\d+), "
    r"[^<>]*?(?P<wide>, true)?> ?"
)


def abridged_kernels(names: Sequence[str]) -> str:
    """Each choice comes with its number first, where cutting the name does not lose it."""
    return abridged([_CHOICE.sub(_in_words, name) for name in names])


def _in_words(choice: re.Match[str]) -> str:
    tuning = choice["tuning"].replace(f"{choice['namespace']}::tunings::", "")
    waves = " in wide waves" if choice["wide"] else ""
    return f"choice {choice['index']} of {tuning}{waves}"
