"""All that the audit guesses from the spelling of a name. `[audit.guesses]` adds to it."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

_OF_A_GPU = "sm|cc|compute|capability|arch|dev|device|gpu"
_PER_SM = "per sm|mp|multiprocessor|multi"

# A pattern is a list of whole words. `a|b` is a choice, `*` any words or none, and `#` a number.
GUESSES = {
    # Values that the audit cannot see: the compute capability, or something else about the GPU.
    "major": ("major", f"* {_OF_A_GPU} major *"),
    "minor": ("minor", f"* {_OF_A_GPU} minor *"),
    "capability": ("sm", "get sm", "* cc|arch|capability", "* sm|arch version", "version num"),
    "gpu_facts": ("* sm # *", "* arch tag *", "* max smem|shared *", "* optin *"),
    # Functions and macros whose definition it cannot see.
    "gpu_checks": ("* supported|supports|available *",),
    "assertions": ("* check|icheck|assert|enforce|require|expects *",),
    "traps": (
        "* not implemented|supported *",
        "* unimplemented|unsupported|unreachable|fatal|throw *",
        "* invalid * path *",
        "* device|at error",
        "no device code",
    ),
    "no_ops": ("unused", "* unused", "* unused var|vars"),
    "hip_switches": ("* use|with|enable hip|rocm", "* use|with|enable amd rocm"),
    # Constants that are meant to hold a limit of the GPU, unless they sound like a choice.
    "threads_per_sm": (f"* thread|threads {_PER_SM} *", "* sm max threads *", "* sm threads *"),
    "warps_per_sm": (f"* max|maximum * warp|warps {_PER_SM} *", "* sm max warps *"),
    "blocks_per_sm": (
        f"* max|maximum * block|blocks|cta|ctas {_PER_SM} *",
        f"* block|blocks|cta|ctas {_PER_SM} max",
        "* sm max blocks|ctas *",
    ),
    "shared_memory_per_sm": (f"* shared|smem|shmem * {_PER_SM} *", "* sm max smem|shared *"),
    "warp_size": ("* warp|wave|wavefront size", "* warpsize|wavesize"),
    "choices": (
        "* min|minimum|target|desired|launch|kernel|used|usable|reserved|default|cap|logical *",
        "* per block|cta|thread|warp *",
    ),
}

_WORD = re.compile(r"Ki?B|[A-Z]+(?:s\b|s(?=[A-Z_])|(?![a-z]))|[A-Z]?[a-z]+|\d+")


@cache
def words_of(name: str) -> str:
    """The name's words in lower case, each followed by a space."""
    return "".join(f"{word.lower()} " for word in _WORD.findall(name))


class Guesses:
    def __init__(self, added: Mapping[str, Iterable[str]], generations: Iterable[str] = ()) -> None:
        """`generations` are names such as Hopper, which mark a fact about the GPU."""
        table = {kind: [*own, *added.get(kind, ())] for kind, own in GUESSES.items()}
        table["gpu_facts"] += [f"* {each} *" for each in generations]
        self._patterns = {x: re.compile("|".join(map(_regex, own))) for x, own in table.items()}
        self._telling = set(words_of(" ".join(x for own in table.values() for x in own)).split())
        self.kinds = cache(self._kinds)

    def _kinds(self, name: str) -> frozenset[str]:
        """The rows of the table that know the name."""
        words = words_of(name)
        if self._telling.isdisjoint(words.split()):  # as with most names
            return frozenset()
        return frozenset(kind for kind, each in self._patterns.items() if each.fullmatch(words))


def _regex(pattern: str) -> str:
    special = {"*": r"(?:\w+ )*", "#": r"\d+ "}
    return "".join(
        special.get(part) or f"(?:{'|'.join(map(words_of, part.split('|')))})"
        for part in re.findall(r"[*#]|[\w|]+", pattern)
    )
