"""wrong-limit: a ladder that gives a name a per-SM limit other than the database's."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from .targets import Mask
from .unit import MAX_EXPRESSION, Hit, Unit

# The part of a name that makes a file worth reading; the case is folded first.
PER_SM = re.compile(r"per_?(?:sm|mp|multi_?proc)|sm_?(?:max|thread|smem|shared)")

_PER_SM_WORDS = re.compile(r"per (?:sm|mp|multi ?processor)\b|\bsm (?:max|threads?|smem|shared)\b")
_A_CHOICE = re.compile(
    r"\b(?:min|minimum|target|desired|launch|kernel|used|usable|reserved|default|cap|block size"
    r"|per (?:block|cta|thread|warp))\b"
)
_KINDS = (
    (r"\b(?:shared|smem|shmem)\b", "shared_memory_per_sm"),
    (r"\bthreads?\b(?! blocks?)|\bmax\b.*\bwarps?\b", "max_threads_per_sm"),
    # Without "max", blocks per SM are a kernel's own choice.
    (r"\bmax\b.*\b(?:blocks?|ctas?)\b|\b(?:blocks?|ctas?)\b.*\bmax\b", "max_blocks_per_sm"),
)
_DECLARATION = re.compile(
    r"\b(\w++)(?:\s*+(?P<assigned>=(?!=)|\{)|\s*+\((?:void)?\)[\s\w]{0,40}+(?P<function>\{))"
)


class Limit(NamedTuple):
    field: str
    unit: int  # of the field's own, in one of the name's


class _Setting(NamedTuple):
    offset: int
    value: int
    targets: Mask


@dataclass
class Ladder:
    name: str
    limit: Limit
    settings: list[_Setting] = field(default_factory=list)


@lru_cache(maxsize=1 << 14)
def limit_named(name: str, warp_size: int) -> Limit | None:
    if not PER_SM.search(name.lower()):
        return None
    spaced = " ".join(
        re.findall(r"Ki?B|[A-Z]+(?:s\b|s(?=[A-Z])|(?![a-z]))|[A-Z]?[a-z]+", name)
    ).lower()
    spaced = spaced.replace("maximum", "max")
    if not _PER_SM_WORDS.search(spaced) or _A_CHOICE.search(spaced):
        return None
    kind = next((kind for pattern, kind in _KINDS if re.search(pattern, spaced)), None)
    unit = 1024 if re.search(r"\bki?b\b", spaced) else warp_size if "warp" in spaced else 1
    return Limit(kind, unit) if kind else None


def ladders(unit: Unit) -> list[Ladder]:
    """Each name of a limit whose value depends on the target."""
    found: dict[str, Ladder] = {}
    for name, offset, values in (*_defined(unit), *_declared(unit)):
        limit = limit_named(name, unit.database.common.warp_size)
        assert limit
        settings = found.setdefault(name, Ladder(name, limit)).settings
        settings += [_Setting(offset, value, mask) for value, mask in values.items() if value]
    return [
        ladder
        for ladder in found.values()
        if any(setting.targets != unit.targets.everything for setting in ladder.settings)
    ]


def _defined(unit: Unit) -> Iterator[tuple[str, int, dict[int | None, Mask]]]:
    for offset, name, body, sure in unit.flow.defines:
        if limit_named(name, unit.database.common.warp_size):
            yield name, offset, unit.flow.macros.values(body, offset, sure)


def _declared(unit: Unit) -> Iterator[tuple[str, int, dict[int | None, Mask]]]:
    code = unit.source.code
    if not PER_SM.search(code.lower()):
        return
    for found in _DECLARATION.finditer(code):
        if not limit_named(found[1], unit.database.common.warp_size):
            continue
        start = found.end()
        rest = code[start : start + MAX_EXPRESSION]
        among = unit.flow.at(found.start()).sure
        is_assignment = found["assigned"] == "="
        # Each branch of a ladder may bring its own `return` or its own semicolon.
        for end in (
            start + each.start() for each in re.finditer(";" if is_assignment else "[;}]", rest)
        ):
            ending = among & unit.flow.at(end).maybe
            first = start
            if found["function"]:
                first = code.rfind("return", start, end) + len("return")
                is_plain = not re.search(r"\b(?:if|switch)\b", _statements(unit, start, end))
                if first < start or not is_plain:
                    break
            if ending:
                values = unit.values(first, end, ending & unit.flow.at(end).sure)
                yield found[1], end, values
            among &= ~ending
            if not among or code[end] == "}":
                break


def _statements(unit: Unit, start: int, end: int) -> str:
    return " ".join(unit.source.code[first:last] for first, last, _ in unit.flow.pieces(start, end))


def wrong_targets(unit: Unit, limit: Limit, setting: _Setting) -> Mask:
    stated = setting.value * limit.unit
    return (
        setting.targets
        & unit.flow.reported
        & unit.targets.where(lambda info: getattr(info.architecture, limit.field) != stated)
    )


def check(unit: Unit) -> Iterator[Hit]:
    for ladder in ladders(unit):
        limit = ladder.limit
        for setting in ladder.settings:
            wrong = wrong_targets(unit, limit, setting)
            by_value: dict[int, Mask] = {}
            for index in unit.targets.indices(wrong):
                right = getattr(unit.targets.infos[index].architecture, limit.field) // limit.unit
                by_value[right] = by_value.get(right, 0) | 1 << index
            rights = "; ".join(
                f"{right} on {', '.join(unit.targets.architectures(mask))}"
                for right, mask in by_value.items()
            )
            if wrong:
                scale = f" / {limit.unit}" if limit.unit > 1 else ""
                yield Hit(
                    setting.offset,
                    unit.targets.architectures(wrong),
                    f"{ladder.name} is {setting.value}, but the limit is {rights}",
                    f"use ARCHGEN_{limit.field.upper()}{scale}",
                )
