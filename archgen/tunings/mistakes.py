"""Warns of what is allowed in a tuning, but is most likely a mistake."""

from collections.abc import Iterator, Sequence
from typing import Any

from jinja2 import nodes

from ..database.database import Database
from ..errors import Place, abridged, quoted, suggestion
from ..model.gpu import Architecture
from ..model.tuning import KINDS, Choice, Device, spelled
from .boxes import set_of
from .candidates import is_among_candidates
from .expressions import FUNCTIONS, Formula, links_of, variable_of
from .fit import Fit, Situation, key_of
from .reach import Reach, TooIntricate
from .table import Table, tables_of


def warnings_about(database: Database, only: str | None = None) -> list[str]:
    """The warnings about every tuning, or about one."""
    found: list[str] = []
    fit = Fit(database.runtimes)
    for name, table in tables_of(database).items():
        if only in (None, name):
            found += table.tuning.warnings
            problems = (*_unclear_names(table), *_never_taken(table, fit), *_stale(table, fit))
            for place, problem in (*problems, *_without_wide_waves(table)):
                found.append(f"{place}: warning: {problem}")
    return list(dict.fromkeys(found))


def _unclear_names(table: Table) -> Iterator[tuple[Place, str]]:
    hiding = {name for name in FUNCTIONS if name in table.columns}
    for formula in filter(None, [*table.formulas.values(), table.constraint]):
        hiding -= set(formula.bare_names)
        for problem in (*_two_meanings(table, formula), *_never_equal(table, formula)):
            yield formula.place, problem
    for name in sorted(hiding):
        yield table.tuning.places[name], f"{name} hides the function {name}; rename it"


def _two_meanings(table: Table, formula: Formula) -> Iterator[str]:
    tuning = table.tuning
    for name in formula.bare_names:
        owners = [
            column.name
            for column in table.enumerations
            if name in column.values and column.name not in tuning.derived
        ]
        others = [f"the size {name}"] if name in tuning.sizes else []
        if name in FUNCTIONS:
            others.append(f"the function {name}")
        if name in formula.inputs and owners:
            yield (
                f"{name} here is the {_role(table, name)} of that name, which hides the {name} "
                f"of {owners[0]}; write '{name}' in quotes for that, or rename one"
            )
        elif name in table.columns and others:
            yield f"the {_role(table, name)} {name} hides {others[0]}; rename it"
        elif owners and others:
            yield (
                f"the {name} of {owners[0]} hides {others[0]}; "
                f"write '{name}' in quotes for the first, or rename it"
            )


def _role(table: Table, name: str) -> str:
    return "key" if name in table.tuning.keys else "value"


def _never_equal(table: Table, formula: Formula) -> Iterator[str]:
    """Finds each comparison of a variable with a name that it never has."""
    for variable, constant in _comparisons(formula.tree):
        column = table.columns.get(variable)
        if column is None or (isinstance(constant, int) and not column.has_names):
            continue
        if constant in column.values or isinstance(constant, float):
            continue
        names = [spelled(each) for each in column.values]
        written = "none" if constant is None else spelled(constant)
        if not column.has_names:
            fix = f"it is {KINDS[type(column.values[0])]}, so write one without quotes"
        elif meant := suggestion(written, names, likeness=0.6):
            fix = f'did you mean "{meant}"?'
        else:
            fix = f"it is one of {abridged(names, most=10)}"
        yield f"{variable} is never {quoted(written)}; {fix}"


def _comparisons(tree: nodes.Expr) -> Iterator[tuple[str, Any]]:
    """Each variable that the tree tests for being a constant, with that constant."""
    for node in (tree, *tree.find_all(nodes.Compare)):
        if not isinstance(node, nodes.Compare):
            continue
        for left, operand in links_of(node):
            right = operand.expr
            pairs = [(left, right), (right, left)] if operand.op in ("eq", "ne") else []
            if operand.op in ("in", "notin") and isinstance(right, nodes.List | nodes.Tuple):
                pairs = [(left, item) for item in right.items]
            for one, other in pairs:
                if (variable := variable_of(one)) and isinstance(other, nodes.Const):
                    yield variable, other.value


def _without_wide_waves(table: Table) -> Iterator[tuple[Place, str]]:
    if table.names_other_vendors:
        for position, failure in table.failures.items():
            choice = table.choices[position]
            yield choice.place, f"choice {choice.number} is skipped {failure}"


def _stale(table: Table, fit: Fit) -> Iterator[tuple[Place, str]]:
    """Finds the measured choices that the tuning has moved away from."""
    fix = f"run `archgen tune {table.tuning.name}` again, or remove it"
    for choice in table.choices:
        if choice.measured_on is None:
            continue
        (gpu,) = fit.admitted(choice)
        modes = fit.runtimes[gpu.vendor].modes(gpu)
        modes = [mode for mode in modes if table.demands(choice.position, mode)]
        asked = [(x, mode) for mode in modes for x in table.demands(choice.position, mode).values()]
        if not any(is_among_candidates(table, choice, mode) for mode in modes or [gpu]):
            yield choice.place, f"this measured choice is no longer among the candidates; {fix}"
        elif all(fit.problem(demand, mode) for demand, mode in asked):
            yield choice.place, f"this measured choice no longer fits {gpu.target}; {fix}"


def _never_taken(table: Table, fit: Fit) -> Iterator[tuple[Place, str]]:
    reach = Reach(table, fit)
    hand_written = [each for each in table.choices if each.is_hand_written]
    among = set_of(each.position for each in hand_written)
    situations = {
        (key_of(situation.gpu), reach.admitted(situation) & among): situation.gpu
        for situation in _situations(table, fit)
    }
    offers = [(gpu, admitted) for (_, admitted), gpu in situations.items()]
    for choice in hand_written:
        try:
            hiding = _choices_that_hide(choice, reach, offers)
        except TooIntricate:
            problem = "the choices overlap in too many ways to tell whether this one"
            yield choice.place, f"{problem} and those after it are ever taken"
            return
        if hiding:
            yield choice.place, _hidden(choice, [table.tuning.choices[at] for at in sorted(hiding)])
        elif len(choice.needs) > 1 and not reach.fit.able(choice.needs):
            needs = " and ".join(choice.needs)
            yield choice.place, f"choice {choice.number} is never taken: no target has {needs}"


def _situations(table: Table, fit: Fit) -> Iterator[Situation]:
    """Each GPU, with each image that it may load and each device, as far as the choices differ."""
    needed = {name for choice in table.choices for name in choice.needs}
    # A device that has just those words in its name meets the fewest other choices.
    names = dict.fromkeys([None, *(words for each in table.choices for words in each.devices)])
    for runtime in fit.runtimes.values():
        for gpu, features in runtime.every_load(needed):
            for name in names:
                yield Situation(gpu, features, Device(name))


def _choices_that_hide(
    choice: Choice, reach: Reach, offers: Sequence[tuple[Architecture, int]]
) -> set[int]:
    """The earlier choices that between them take all of its calls; none if it is ever taken."""
    hiding: set[int] = set()
    earlier = (1 << choice.position) - 1
    searched = None
    for gpu, admitted in offers:
        if not admitted >> choice.position & 1:
            continue
        # Most GPUs treat these few choices alike, and then need no search of their own.
        involved = (choice.position, *hiding)
        if searched and all(
            admitted >> at & 1 and reach.fitting_sizes(at, gpu) == reach.fitting_sizes(at, searched)
            for at in involved
        ):
            continue
        searched = gpu
        for box in reach.fitting_boxes(choice.position, gpu):
            for _, taker in reach.divide(box, admitted & earlier, gpu):
                if taker < 0:
                    return set()
                hiding.add(taker)
    return hiding


def _hidden(choice: Choice, hiding: Sequence[Choice]) -> str:
    listed = abridged([f"choice {each.number} (line {each.place.line})" for each in hiding])
    verb = "comes" if len(hiding) == 1 else "come"
    return (
        f"choice {choice.number} is never taken: {listed} {verb} first in every case; "
        f"move it up, or remove it"
    )
