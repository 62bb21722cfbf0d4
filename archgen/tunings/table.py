"""A tuning worked out: one row for each choice and each combination of keys that it admits."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

from ..database.database import Database
from ..errors import ArchgenError
from ..model.tuning import DEMANDS, Choice, Scalar, Tuning, spelled
from .expressions import Formula
from .fit import Demand, Fit

MAX_ROWS = 20_000  # in all of a database's tunings together

_MAX_DEMAND = (1 << 31) - 1  # an int in C++

Keys = tuple[Scalar, ...]


class Row(NamedTuple):
    choice: Choice
    demand: Demand


class Table(NamedTuple):
    tuning: Tuning
    rows: dict[Keys, list[Row]]  # best first; a combination that no choice admits is absent

    def named(self, keys: Keys) -> dict[str, Scalar]:
        return dict(zip(self.tuning.keys, keys, strict=True))

    def values(self, keys: Keys, row: Row) -> dict[str, Scalar]:
        """The members that the choice's type has in C++."""
        index = {"index": row.choice.position}
        return {**index, **self.named(keys), **row.choice.values, **row.demand._asdict()}


def describe_keys(keys: Mapping[str, Scalar]) -> str:
    return ", ".join(f"{name} {spelled(value)}" for name, value in keys.items())


def enumerations(tuning: Tuning) -> dict[str, list[str]]:
    """Each key or value that holds names, with those names."""
    columns = {name: list(values) for name, values in tuning.keys.items()}
    for name in tuning.choices[0].values:
        columns[name] = [choice.values[name] for choice in tuning.choices]
    return {
        name: list(dict.fromkeys(map(str, values)))
        for name, values in columns.items()
        if isinstance(values[0], str)
    }


@lru_cache(maxsize=1)  # a JIT compiler asks again for every kernel
def tables_of(database: Database) -> dict[str, Table]:
    """Each tuning's table, by name. Raises if a choice is impossible."""
    tunings = database.tunings.values()
    count = 0
    for tuning in tunings:
        count += sum(prod(map(len, _admitted(tuning, choice))) for choice in tuning.choices)
        if count > MAX_ROWS:
            raise ArchgenError(
                f"the tunings come to more than {MAX_ROWS:,} rows, one for each choice and each "
                f'combination of keys that it admits; use fewer keys, or name them under "when"',
                tuning.place,
            )
    fit = Fit(database.nvidia)
    return {tuning.name: _table(tuning, fit) for tuning in tunings}


def _admitted(tuning: Tuning, choice: Choice) -> list[tuple[Scalar, ...]]:
    return [choice.keys.get(name, values) for name, values in tuning.keys.items()]


def _table(tuning: Tuning, fit: Fit) -> Table:
    names = [*tuning.keys, *tuning.choices[0].values]
    enumerators = [name for each in enumerations(tuning).values() for name in each]
    # Each may use those before it.
    formulas = {
        name: Formula(tuning.demands[name], [*names, *DEMANDS[:position]], enumerators)
        for position, name in enumerate(DEMANDS)
    }
    table = Table(tuning, {})
    for choice in tuning.choices:
        rows = {}
        for keys in product(*_admitted(tuning, choice)):
            values = {**table.named(keys), **choice.values}
            demands: dict[str, int] = {}
            for name, formula in formulas.items():
                demands[name] = formula.value_for(choice, values | demands)
            demand = Demand(**demands)
            _require_sensible(demand, choice, table.named(keys))
            rows[keys] = Row(choice, demand)
        _require_a_gpu(fit, table, rows)
        for keys, row in rows.items():
            table.rows.setdefault(keys, []).append(row)

    return table


def _with(keys: Mapping[str, Scalar]) -> str:
    return f"with {describe_keys(keys)}, " if keys else ""


def _require_sensible(demand: Demand, choice: Choice, keys: Mapping[str, Scalar]) -> None:
    for name, value in demand._asdict().items():
        least = 0 if name == "shared_memory" else 1
        if not least <= value <= _MAX_DEMAND:
            problem = f"{_with(keys)}{name} comes to {value}; it must be {least} to {_MAX_DEMAND}"
            raise ArchgenError(problem, choice.place)


def _require_a_gpu(fit: Fit, table: Table, rows: Mapping[Keys, Row]) -> None:
    """Raises unless the choice fits some GPU that it admits, for at least one set of keys."""
    keys, (choice, demand) = min(rows.items(), key=lambda item: item[1].demand.shared_memory)
    admitted = [gpu for gpu in fit.facts.architectures.values() if choice.admits(gpu.number)]
    able = fit.able(choice.needs)
    if not admitted or not able:
        return  # an overlay has removed what it is for
    gpus = [gpu for gpu in admitted if gpu.number in able]
    if not gpus:
        problem = f"none of its gpus has {' and '.join(choice.needs)}; change one of the two"
        raise ArchgenError(problem, choice.place)
    demands = {row.demand for row in rows.values()}
    if all(fit.problem(each, gpu) for each in demands for gpu in reversed(gpus)):
        largest = max(gpus, key=lambda gpu: gpu.max_shared_memory_per_block)
        raise ArchgenError(
            f"this choice fits no GPU that it admits: {_with(table.named(keys))}on "
            f"{largest.target}, {fit.problem(demand, largest)}; make it smaller",
            choice.place,
        )
