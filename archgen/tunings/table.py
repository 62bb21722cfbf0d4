"""A tuning worked out: what each choice asks of a GPU, for the keys that it admits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import product
from math import prod

from ..database.database import Database
from ..database.tuning_schema import MAX_NUMBER, name_problem
from ..errors import ArchgenError, abridged, quoted
from ..model.gpu import Architecture
from ..model.tuning import DEMANDS, KINDS, MAX_INT, Choice, Range, Scalar, Tuning, describe, spelled
from .expressions import WARP_SIZE, Formula, Scope
from .fit import Demand, Fit
from .growth import Growth
from .in_cpp import Column, NotInCpp, column_of, in_cpp

MAX_CASES = 100_000  # for one expression

Keys = tuple[Scalar, ...]
Values = Mapping[str, Scalar]


class Table:
    """Each expression is evaluated for each choice, over only the keys that it uses."""

    def __init__(self, tuning: Tuning, fit: Fit) -> None:
        self.tuning = tuning
        self.choices = tuning.choices
        self.first_vendor, runtime = next(iter(fit.runtimes.items()))
        self.usual_warp_size = next(iter(runtime.facts.architectures.values())).warp_size
        self.columns = _declared_columns(tuning)
        self.formulas = _formulas(tuning, self.columns)
        shared = self.formulas.get("shared_memory")
        self.size = shared.size if shared else None  # the one that shared memory depends on

        # For each expression, the keys that it uses, directly or through others.
        self.keys_of: dict[str, tuple[str, ...]] = {name: (name,) for name in tuning.keys}
        for name, formula in self.formulas.items():
            self.keys_of[name] = self._keys_behind(formula.inputs)
        self.demand_keys = self._keys_behind(DEMANDS)
        self._require_few_cases("the fit", self.demand_keys)
        self.constraint = _constraint(tuning, self.columns, self.formulas)
        self.constraint_keys = self._keys_behind(self.constraint.inputs if self.constraint else [])

        self._results: dict[str, dict[Keys, Scalar]] = {name: {} for name in self.formulas}
        self._growths: dict[tuple[Keys, Range], Growth] = {}
        inputs = {name for formula in self.formulas.values() for name in formula.inputs}
        self.uses_warp_size = WARP_SIZE in inputs - {*self.columns, *self.formulas}
        names = dict.fromkeys([*self.formulas, *DEMANDS])
        self._known_at_compile_time = [x for x in names if x != "shared_memory" or not self.size]
        for name in self._known_at_compile_time:
            self._require_few_cases(name, self._keys_behind([name]))

        # By the choice's position and its warp size, then by the values of `demand_keys`.
        self._demands: dict[int, dict[int | None, dict[Keys, Demand]]] = {}
        self.failures: dict[int, str] = {}  # why a choice lacks its wider variant, by position
        self._work_out(fit)

    def _work_out(self, fit: Fit) -> None:
        """Evaluates the expressions. Only a failure at a choice's least warp size is an error.

        The author of a tuning for NVIDIA's GPUs need not think of wider waves.
        """
        variants = [self._variants(choice, fit) for choice in self.choices]
        usual = [first for first, *_ in variants]
        self._evaluate_everywhere(usual)
        self._note_columns(usual)
        for choice in usual:
            self._demands[choice.position] = {choice.warp_size: self._demands_of(choice)}
        for choice in (each for _, *wider in variants for each in wider):
            try:
                self._evaluate_everywhere([choice])
                self._demands[choice.position][choice.warp_size] = self._demands_of(choice)
            except ArchgenError as error:
                self.failures[choice.position] = f"with waves of {choice.warp_size}, {error}"
        if self.uses_warp_size:
            self._note_columns([x for choice in self.choices for x in self.variants(choice)])
        for choice in self.tuning.hand_written:
            self._require_a_gpu(choice, fit)

    def _variants(self, choice: Choice, fit: Fit) -> list[Choice]:
        if not self.uses_warp_size:
            return [choice]
        sizes = sorted({gpu.warp_size for gpu in fit.modes(choice)}) or [self.usual_warp_size]
        return [choice._replace(warp_size=size) for size in sizes]

    def variants(self, choice: Choice) -> list[Choice]:
        """The choice once for each warp size that it can have, if the expressions use that."""
        return [choice._replace(warp_size=size) for size in self._demands[choice.position]]

    def on(self, choice: Choice, gpu: Architecture) -> Choice:
        """The choice with that GPU's warp size."""
        return choice._replace(warp_size=gpu.warp_size) if self.uses_warp_size else choice

    def demands(self, position: int, gpu: Architecture) -> Mapping[Keys, Demand]:
        """By the values of `demand_keys`. Empty if the choice cannot have that warp size."""
        return self._demands[position].get(gpu.warp_size if self.uses_warp_size else None, {})

    @cached_property
    def names_other_vendors(self) -> bool:
        """Whether any `when` names a feature or a GPU of another vendor than the first."""
        return any(
            self.first_vendor not in choice.gpus or (vendor != self.first_vendor and ranges)
            for choice in self.choices
            for vendor, ranges in choice.gpus.items()
        )

    @property
    def enumerations(self) -> list[Column]:
        return [column for column in self.columns.values() if column.has_names]

    def admitted(self, choice: Choice, keys: Sequence[str]) -> list[tuple[Scalar, ...]]:
        """For each of those keys, the values that the choice admits."""
        return [choice.keys.get(name, self.tuning.keys[name]) for name in keys]

    def cases(self, choice: Choice, keys: Sequence[str]) -> Iterator[dict[str, Scalar]]:
        """Each combination of those keys that the choice admits."""
        for combination in product(*self.admitted(choice, keys)):
            yield dict(zip(keys, combination, strict=True))

    def misfit(
        self, choice: Choice, keys: Values, sizes: Mapping[str, int], gpu: Architecture, fit: Fit
    ) -> str | None:
        """Why the choice does not fit the GPU for that call; None if it does."""
        demands = self.demands(choice.position, gpu)
        if not demands:
            return self.failures.get(choice.position, "it is for another warp size")
        return fit.problem(demands[tuple(keys[name] for name in self.demand_keys)].at(sizes), gpu)

    def members(self, choice: Choice, keys: Values, sizes: Mapping[str, int]) -> dict[str, Scalar]:
        """What the choice has in C++."""
        derived = {name: self.value(name, choice, keys) for name in self.tuning.derived}
        demand = self.demand_of(choice, keys).at(sizes)
        demands = {name: getattr(demand, name) for name in DEMANDS}
        return {"index": choice.number, **keys, **choice.values, **derived, **demands}

    def value(self, name: str, choice: Choice, keys: Values) -> Scalar:
        """A key's, value's or expression's value. It must not depend on a size."""
        if name in keys:
            return keys[name]
        if name in choice.values:
            return choice.values[name]
        if name == WARP_SIZE and name not in self.formulas:
            return choice.warp_size or self.usual_warp_size
        inputs = self._inputs(name, choice, keys)
        results, given = self._results[name], tuple(inputs.values())
        if given not in results:
            results[given] = self._evaluate(name, choice, inputs)
        return results[given]

    def meets_constraint(self, choice: Choice, keys: Values) -> bool:
        formula = self.constraint
        if formula is None:
            return True
        inputs = {name: self.value(name, choice, keys) for name in formula.inputs}
        return bool(_evaluated(formula, choice, inputs))

    def _inputs(self, name: str, choice: Choice, keys: Values) -> dict[str, Scalar]:
        return {each: self.value(each, choice, keys) for each in self.formulas[name].inputs}

    def _keys_behind(self, names: Sequence[str]) -> tuple[str, ...]:
        used = {key for name in names for key in self.keys_of.get(name, ())}
        return tuple(key for key in self.tuning.keys if key in used)

    def _require_few_cases(self, what: str, keys: Sequence[str]) -> None:
        choices = self.tuning.choices
        count = sum(prod(map(len, self.admitted(choice, keys))) for choice in choices)
        if count > MAX_CASES:
            raise ArchgenError(
                f"{what} has more than {MAX_CASES:,} cases, one for each choice and each "
                f"combination of {abridged(keys)} that it allows; let expressions use fewer keys, "
                f'or name them under "when"',
                self.tuning.place,
            )

    def _evaluate_everywhere(self, choices: Sequence[Choice]) -> None:
        """Checks each value that an expression has for those choices, and notes it."""
        for name in self._known_at_compile_time:
            used = self._keys_behind([name])
            for choice in choices:
                for keys in self.cases(choice, used):
                    value = self.value(name, choice, keys)
                    if name in DEMANDS:
                        _require_in_range(name, value, choice, keys)

    def _note_columns(self, choices: Sequence[Choice]) -> None:
        """Gives each expression the type that holds all the values that it has had."""
        if self.uses_warp_size:
            sizes = sorted({choice.warp_size or self.usual_warp_size for choice in choices})
            self.columns[WARP_SIZE] = Column(WARP_SIZE, "int", sizes)
        for name in self._known_at_compile_time:
            if name in self.formulas:
                found = sorted(set(self._results[name].values()))
                self.columns[name] = column_of(self.tuning.name, name, found)
        if self.size:
            self._require_integer_arithmetic(self.formulas["shared_memory"])

    def _demands_of(self, choice: Choice) -> dict[Keys, Demand]:
        cases = self.cases(choice, self.demand_keys)
        return {tuple(keys.values()): self.demand_of(choice, keys) for keys in cases}

    def _evaluate(self, name: str, choice: Choice, inputs: Values) -> Scalar:
        formula = self.formulas[name]
        result = _evaluated(formula, choice, inputs)
        if isinstance(result, float) and result.is_integer():
            result = int(result)
        if problem := self._problem_with(name, result):
            where = _for(choice, formula)
            raise ArchgenError(f"it is {_shown(result)} {where}, {problem}", formula.place)
        assert isinstance(result, int | str)
        return result

    def _problem_with(self, name: str, result: object) -> str | None:
        if type(result) is not int and (name in DEMANDS or type(result) not in KINDS):
            return "which is not a whole number; use // or ceil_div to divide"
        earlier = next(iter(self._results[name].values()), result)
        if type(earlier) is not type(result):
            return f"but {KINDS[type(earlier)]} elsewhere; give it one kind"
        if isinstance(result, str) and (problem := name_problem(result)):
            return f"and {problem}"
        if name not in DEMANDS and isinstance(result, int) and abs(result) > MAX_NUMBER:
            return "which is over 2^62; make it smaller"
        return None

    def _growth(self, choice: Choice, keys: Values) -> Growth:
        """The choice's shared memory, once it is known never to fall."""
        formula, size = self.formulas["shared_memory"], str(self.size)
        inputs = self._inputs("shared_memory", choice, keys)
        within = choice.sizes.get(size, Range())
        given = tuple(inputs.values()), within
        if given in self._growths:
            return self._growths[given]
        least = self._evaluate("shared_memory", choice, inputs | {size: within.least})
        _require_in_range("shared_memory", least, choice, {**keys, size: within.least})
        growth = Growth(formula, inputs)
        try:
            flaw = growth.flaw(within)
        except ZeroDivisionError:
            flaw = "it divides by zero"
        if flaw:
            raise ArchgenError(
                f"{_for(choice, formula)}, {flaw}; shared memory must never "
                f"fall as a size grows, so change it, or give each range of sizes its own choice",
                formula.place,
            )
        self._growths[given] = growth
        return growth

    def _require_integer_arithmetic(self, formula: Formula) -> None:
        try:
            in_cpp(formula, self.columns, "int")
        except NotInCpp as part:
            raise ArchgenError(
                f"it uses the size {formula.size}, so C++ must work it out, but it has {part}; "
                f'change that, or if that part needs no size, move it to "derived"',
                formula.place,
            ) from None

    def demand_of(self, choice: Choice, keys: Values) -> Demand:
        """Works out what a choice asks for. It need not be in the table."""
        threads, blocks = (int(self.value(name, choice, keys)) for name in ("threads", "blocks"))
        if self.size is None:
            return Demand(threads, int(self.value("shared_memory", choice, keys)), blocks)
        growth = self._growth(choice, keys)
        least = choice.sizes.get(self.size, Range()).least
        return Demand(threads, growth.at(least), blocks, growth)

    def _require_a_gpu(self, choice: Choice, fit: Fit) -> None:
        """Raises unless the choice fits some GPU that it admits, for at least one set of keys."""
        admitted = fit.admitted(choice)
        if not self.names_other_vendors:
            admitted = [gpu for gpu in admitted if gpu.vendor == self.first_vendor]
        able = fit.able(choice.needs)
        if not admitted or not able:
            return  # an overlay may have removed what it is for
        gpus = [gpu for gpu in admitted if gpu.target in able]
        if not gpus:
            problem = f"none of its gpus has {' and '.join(choice.needs)}; change one of the two"
            raise ArchgenError(problem, choice.place)
        gpus = [gpu for gpu in gpus if self.demands(choice.position, gpu)]
        asked = (
            (x, gpu) for gpu in gpus[::-1] for x in self.demands(choice.position, gpu).values()
        )
        if all(fit.problem(demand, gpu) for demand, gpu in asked):
            largest = max(gpus, key=lambda gpu: gpu.max_shared_memory_per_block)
            demands = self.demands(choice.position, largest)
            keys, demand = min(demands.items(), key=lambda item: item[1].shared_memory)
            named = dict(zip(self.demand_keys, keys, strict=True))
            raise ArchgenError(
                f"this choice is too large for every GPU that it is for: {_with(named)}on "
                f"{largest.target}, {fit.problem(demand, largest)}; make it smaller",
                choice.place,
            )


@lru_cache(maxsize=1)  # a JIT compiler asks again for every kernel
def tables_of(database: Database) -> dict[str, Table]:
    """Each tuning's table, by name. Raises if an expression is wrong, or a choice is impossible."""
    fit = Fit(database.runtimes)
    tables = {name: Table(tuning, fit) for name, tuning in database.tunings.items()}
    taken = set(tables)
    for table in tables.values():
        for column in table.enumerations:
            if column.type in taken or column.type in table.columns:
                problem = f"the enumeration of {column.name} would be a second {column.type}"
                raise ArchgenError(f"{problem}; rename one", table.tuning.place)
            taken.add(column.type)
    return tables


def _with(values: Values) -> str:
    return f"with {describe(values)}, " if values else ""


def _for(choice: Choice, formula: Formula) -> str:
    """Names a choice in a message about the formula."""
    file, line = choice.place[:2]
    where = f"on line {line}" + ("" if file == formula.place.file else f" of {file}")
    if choice.is_candidate:
        return f"for the candidate {where} that has {describe(choice.values)}"
    return f"for the choice {where}"


def _evaluated(formula: Formula, choice: Choice, inputs: Values) -> object:
    try:
        return formula.evaluate(inputs)
    except Exception as error:  # an expression is a program, and may raise anything
        raise ArchgenError(f"it fails {_for(choice, formula)}: {error}", formula.place) from None


def _shown(result: object) -> str:
    return quoted(result) if isinstance(result, str) else str(result)[:40]


def _require_in_range(name: str, value: Scalar, choice: Choice, given: Values) -> None:
    least = 0 if name == "shared_memory" else 1
    if type(value) is not int or not least <= value <= MAX_INT:
        problem = f"{_with(given)}{name} comes to {spelled(value)}"
        raise ArchgenError(f"{problem}; it must be {least} to {MAX_INT}", choice.place)


def _declared_columns(tuning: Tuning) -> dict[str, Column]:
    listed: dict[str, Iterable[Scalar]] = dict(tuning.keys)
    for name in tuning.value_names:
        # A kernel may name an enumerator that only the search has. Measuring renumbers none.
        listed[name] = [
            *(choice.values[name] for choice in tuning.hand_written),
            *(value for entry in tuning.search for value in entry.options[name]),
            *(choice.values[name] for choice in tuning.choices),
        ]
    return {name: column_of(tuning.name, name, values) for name, values in listed.items()}


def _formulas(tuning: Tuning, declared: Mapping[str, Column]) -> dict[str, Formula]:
    """The tuning's expressions, each after those that it uses."""
    enumerators = _enumerators(declared)
    formulas = {}
    for name, expression in (dict(tuning.derived) | dict(tuning.demands)).items():
        demands = DEMANDS[: DEMANDS.index(name)] if name in DEMANDS else DEMANDS
        if name not in declared:
            scope = Scope([*declared, *tuning.derived, *demands], enumerators, tuning.sizes)
            formulas[name] = Formula(expression, scope)
    _require_sizes_in_their_place(formulas)
    graph = {name: [x for x in each.inputs if x in formulas] for name, each in formulas.items()}
    try:
        return {name: formulas[name] for name in TopologicalSorter(graph).static_order()}
    except CycleError as error:
        cycle = error.args[1][::-1]
        problem = f"it depends on itself: {' uses '.join(cycle)}; change one of them"
        raise ArchgenError(problem, formulas[cycle[0]].place) from None


def _enumerators(declared: Mapping[str, Column]) -> dict[str, None]:
    columns = [column for column in declared.values() if column.has_names]
    return dict.fromkeys(str(name) for column in columns for name in column.values)


def _constraint(
    tuning: Tuning, declared: Mapping[str, Column], formulas: Mapping[str, Formula]
) -> Formula | None:
    if tuning.constraint is None:
        return None
    scope = Scope([*declared, *formulas], _enumerators(declared), tuning.sizes)
    formula = Formula(tuning.constraint, scope)
    _require_sizes_in_their_place({**formulas, "": formula})
    return formula


def _require_sizes_in_their_place(formulas: Mapping[str, Formula]) -> None:
    shared = formulas.get("shared_memory")
    for formula in formulas.values():
        if formula is shared and len(formula.sizes) > 1:
            problem = f"it may use one size, not {' and '.join(formula.sizes)}"
            raise ArchgenError(f"{problem}; work out one from them, and pass that", formula.place)
        uses_shared = shared and shared.size and "shared_memory" in formula.inputs
        if formula is not shared and (formula.size or uses_shared):
            raise ArchgenError(
                f"it must be known at compile time, and {formula.size or 'shared_memory'} is not; "
                f'only shared_memory and "when" may use a size',
                formula.place,
            )
