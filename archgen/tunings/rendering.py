"""A tuning's table, as tunings.h spells it."""

from collections.abc import Iterable
from typing import NamedTuple

from ..database.database import Database
from ..model.tuning import DEMANDS, Range, Scalar, spelled
from ..vendors.nvidia.facts import assuming, smallest_architecture
from ..vendors.nvidia.rendering.features import enumerators
from ..vendors.nvidia.targets import Target
from .table import Keys, Row, Table, enumerations, tables_of

_INT_BITS = 32


class Field(NamedTuple):
    name: str
    type: str


class CppTable:
    def __init__(self, table: Table, features: dict[str, str]) -> None:
        self.table, self.features = table, features
        tuning = table.tuning
        self.name, self.sizes = tuning.name, tuning.sizes
        self.enumerations = {
            f"{self.name}_{field}": names for field, names in enumerations(tuning).items()
        }
        self.keys = [self._field(name, values) for name, values in tuning.keys.items()]
        values = [
            self._field(name, [choice.values[name] for choice in tuning.choices])
            for name in tuning.choices[0].values
        ]
        demands = [Field(name, "int") for name in DEMANDS]
        # A key or a value may be one of the demands.
        self.fields = list(dict.fromkeys([*self.keys, Field("index", "int"), *values, *demands]))
        self.row_count = sum(map(len, table.rows.values()))
        self.most_needs = max(len(choice.needs) for choice in tuning.choices) or 1
        self.most_gpus = max(len(choice.gpus) for choice in tuning.choices) or 1

    def _field(self, name: str, values: Iterable[Scalar]) -> Field:
        first, *others = values
        if isinstance(first, str):
            return Field(name, f"{self.name}_{name}")
        if isinstance(first, bool):
            return Field(name, "bool")
        is_wide = any(int(each).bit_length() >= _INT_BITS for each in (first, *others))
        return Field(name, "long long" if is_wide else "int")

    def literal(self, field: str, value: Scalar) -> str:
        return f"{self.name}_{field}::{value}" if isinstance(value, str) else spelled(value)

    def declared(self, key: Field) -> list[tuple[str, str]]:
        """Each of the key's values, in C++ and in words."""
        values = self.table.tuning.keys[key.name]
        return [(self.literal(key.name, each), spelled(each)) for each in values]

    def rows(self) -> str:
        """The table's rows in labelled columns, grouped by their keys and best first."""
        labels = [*(field.name for field in self.fields), "needs", "gpus", *self.sizes]
        lines = [["  //", *labels]]
        for keys, rows in self.table.rows.items():
            lines += [["   {", *self._cells(keys, row)] for row in rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  " + " ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def _cells(self, keys: Keys, row: Row) -> list[str]:
        choice, values = row.choice, self.table.values(keys, row)
        cells = [self.literal(field.name, values[field.name]) for field in self.fields]
        cells.append(_braced(f"Feature::{self.features[name]}" for name in choice.needs))
        cells.append(_braced(map(_range, choice.gpus)))
        if sizes := [_range(choice.sizes.get(name, Range())) for name in self.sizes]:
            sizes[0] = "{" + sizes[0]
            sizes[-1] += "}"
        cells += sizes
        cells[-1] += "}"
        return [f"{cell}," for cell in cells]


def _braced(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"


def _range(within: Range) -> str:
    return _braced([str(within.least), "kAny" if within.most is None else str(within.most)])


class CppTunings:
    def __init__(self, database: Database) -> None:
        facts = database.nvidia
        features = enumerators(facts)
        self.tables = [CppTable(table, features) for table in tables_of(database).values()]
        needs = (x for each in database.tunings.values() for y in each.choices for x in y.needs)
        self.needed = {name: features[name] for name in needs}

        # No tuning tells the GPUs from this one on apart.
        self.beyond = max({*facts.architectures, *facts.retired}) + 1
        self.unknown = assuming(facts, [Target(self.beyond)]).architectures[self.beyond]
        self.smallest = smallest_architecture(facts)
