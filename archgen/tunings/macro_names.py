"""Refuses a tuning's name that the preprocessor would replace in its header."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..errors import ArchgenError
from .table import Table


def require_no_macro_names(tables: Iterable[Table], prefix: str, headers: Iterable[str]) -> None:
    """The macros are the system's, and those with the prefix that the headers define."""
    definition = re.compile(rf"define ({re.escape(prefix)}_\w+)\s")
    macros = system_macros().union(*map(definition.findall, headers))
    for table in tables:
        places = table.tuning.places
        for name, owner in _names_in_cpp(table).items():
            if name in macros:
                raise ArchgenError(
                    f'"{name}" is a macro where the header is compiled; choose another name',
                    places.get(name) or places[owner],
                )


@cache
def system_macros() -> frozenset[str]:
    _, names = Path(__file__).with_name("system_macros.txt").read_text("utf-8").split("\n", 1)
    return frozenset(names.split())


def _names_in_cpp(table: Table) -> dict[str, str]:
    """Each name that the header declares, with the name of the entry that brings it."""
    tuning = table.tuning
    declared = [tuning.name, *tuning.keys, *tuning.value_names, *tuning.derived]
    names = {name: name for name in [*declared, *filter(None, [table.size])]}
    for column in table.enumerations:
        names |= dict.fromkeys([column.type, *map(str, column.values)], column.name)
    return names
