"""Reads what Python callers pass, or refuses it with an ArchgenError that names the argument."""

import operator
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, SupportsIndex, TypeAlias

from .documents.readers import whole_number
from .errors import ArchgenError
from .model.gpu import TargetInfo

# (9, 0) is what torch.cuda.get_device_capability() returns.
TargetLike: TypeAlias = str | float | tuple[int, int] | TargetInfo
ListLike: TypeAlias = TargetLike | Iterable[TargetLike]
VersionLike: TypeAlias = str | float | tuple[int, ...]
PathLike: TypeAlias = str | os.PathLike[str]


def refuse(name: str, expected: str, given: object) -> ArchgenError:
    return ArchgenError(f"{name} must be {expected}, not {repr(given)[:60]}")


def text(name: str, given: object) -> str:
    if not isinstance(given, str):
        raise refuse(name, "a string", given)
    return given


def optional_text(name: str, given: object) -> str | None:
    return None if given is None else text(name, given)


def number(name: str, given: object) -> int:
    if isinstance(given, SupportsIndex) and not isinstance(given, bool):
        return operator.index(given)
    if isinstance(given, float) and given.is_integer():
        return int(given)
    if isinstance(given, str) and (value := whole_number(given.strip())) is not None:
        return value
    raise refuse(name, "a whole number", given)


def optional_number(name: str, given: object) -> int | None:
    return None if given is None else number(name, given)


def _is_number(given: object) -> bool:
    return isinstance(given, int | float | SupportsIndex) and not isinstance(given, bool)


def _as_target(given: Any) -> str | None:
    """Spells a target as text; None if the value is not one."""
    match given:
        case TargetInfo():
            return given.name
        case [int(major), int(minor)] if 0 <= minor <= 9:  # (9, 0), and not the list (80, 90)
            return f"{major}.{minor}"
        case str():
            return given
        case object(number=int(), variant=str()):  # the `target` of a TargetInfo
            return str(given)
    return str(given) if _is_number(given) else None


def target(name: str, given: object) -> str:
    spelled = _as_target(given)
    if spelled is None:
        raise refuse(name, 'a target, such as "sm_90a" or (9, 0)', given)
    return spelled


def target_list(name: str, given: object) -> str:
    if (alone := _as_target(given)) is not None:
        return alone
    items = _items(name, given, 'a list, such as "8.0;9.0+PTX"')
    return ";".join(target(f"each of {name}", item) for item in items)


def version(name: str, given: object) -> str | None:
    if given is None:
        return None
    if isinstance(given, tuple | list):
        return ".".join(map(str, given))
    if isinstance(given, str) or _is_number(given) or hasattr(given, "minor"):
        return str(given)
    raise refuse(name, 'a version, such as "12.9"', given)


def texts(name: str, given: object, expected: str = "strings") -> list[str]:
    items = [given] if isinstance(given, str) else _items(name, given or (), expected)
    return [text(f"each of {name}", item) for item in items]


def features(name: str, given: object) -> list[str]:
    """Reads names of features. One item may hold several, between commas, semicolons or spaces."""
    return (
        " ".join(texts(name, given, "names of features"))
        .replace(",", " ")
        .replace(";", " ")
        .split()
    )


def paths(name: str, given: object) -> list[Path]:
    items = [given] if isinstance(given, str | os.PathLike) else _items(name, given, "paths")
    for item in items:
        if not isinstance(item, str | os.PathLike) or "\0" in str(item):
            raise refuse(f"each of {name}", "a path", item)
    return list(map(Path, items))


def mapping(name: str, given: object) -> Mapping[str, Any]:
    if given is not None and not isinstance(given, Mapping):
        raise refuse(name, "a mapping from names to values", given)
    return given or {}


def _items(name: str, given: object, expected: str) -> list[Any]:
    if not isinstance(given, Iterable) or isinstance(given, bytes):
        raise refuse(name, expected, given)
    return list(given)
