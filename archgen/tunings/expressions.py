"""Evaluates a tuning's expressions, in Jinja's sandbox."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.sandbox import SandboxedEnvironment

from ..errors import ArchgenError, quoted, unknown
from ..model.occupancy import round_up
from ..model.tuning import Choice, Expression, Scalar

_MAX_EXPONENT = 64
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "round_up": round_up,
    "ceil_div": lambda value, unit: -(-value // unit),
}


class _Arithmetic(SandboxedEnvironment):
    intercepted_binops = frozenset(["**"])

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if right > _MAX_EXPONENT:
            raise OverflowError(f"the exponent is over {_MAX_EXPONENT}")
        return left**right


@cache
def _environment() -> _Arithmetic:
    environment = _Arithmetic(undefined=jinja2.StrictUndefined, optimized=False)
    environment.globals.clear()
    del environment.filters["random"]
    return environment


class Formula:
    def __init__(
        self, expression: Expression, names: Collection[str], enumerators: Collection[str]
    ) -> None:
        """Compiles an expression over `names`. An enumerator may be written without quotes."""
        self.text, self.place = expression
        try:
            self.compiled = _environment().compile_expression(self.text, undefined_to_none=False)
            used = meta.find_undeclared_variables(_environment().parse(f"{{{{ {self.text} }}}}"))
        except jinja2.TemplateSyntaxError as error:
            fix = "write Python's operators, such as // and `a if b else c`"
            problem = f"{quoted(self.text)} is not an expression ({error.message}); {fix}"
            raise ArchgenError(problem, self.place) from None
        except RecursionError:
            raise ArchgenError("it nests too deeply; simplify it", self.place) from None
        self.constants = _FUNCTIONS | {name: name for name in enumerators}
        for name in sorted(used - {*names, *self.constants}):
            raise ArchgenError(unknown("value or key", name, names), self.place)

    def value_for(self, choice: Choice, values: Mapping[str, Scalar]) -> int:
        where = f"for the choice on line {choice.place.line}"
        try:
            result = self.compiled({**self.constants, **values})
        except Exception as error:  # an expression is a program, and may raise anything
            raise ArchgenError(f"it fails {where}: {error}", self.place) from None
        if isinstance(result, float) and result.is_integer():
            return int(result)
        if type(result) is not int:
            raise ArchgenError(
                f"it is {str(result)[:40]} {where}, which is not a whole number; "
                f"use // or ceil_div to divide",
                self.place,
            )
        return result
