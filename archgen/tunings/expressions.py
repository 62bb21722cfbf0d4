"""Reads a tuning's expressions, and evaluates them in Jinja's sandbox."""

from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any, NamedTuple

import jinja2
from jinja2 import nodes
from jinja2.environment import TemplateExpression
from jinja2.parser import Parser
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from ..errors import ArchgenError, quoted, unknown
from ..model.occupancy import round_up
from ..model.tuning import MAX_LONG_LONG, Expression, Scalar

FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "round_up": round_up,
    "ceil_div": lambda value, unit: -(-value // unit),
}
WARP_SIZE = "warp_size"

_MAX_EXPONENT = 64
_MARK = "_"  # ends no name of a user's
_NONE = ("none", "None")


class Scope(NamedTuple):
    """What the names in an expression can mean. Where a name has two meanings, the first wins."""

    variables: Collection[str]
    enumerators: Collection[str]
    sizes: Collection[str]


class Formula:
    """An expression, parsed. In its tree a `Name` is a variable, and an enumerator is a string."""

    def __init__(self, expression: Expression, scope: Scope) -> None:
        self.text, self.place = expression
        resolver = _Resolver(expression, scope)
        try:
            self.tree: nodes.Expr = resolver.visit(_parse(self.text))
            self.size = next(iter(resolver.sizes), None)
            self._compiled = {id(self.tree): _compile(self.tree, checks_overflow=bool(self.size))}
        except jinja2.TemplateSyntaxError as error:
            fix = "write Python's operators, such as // and `a if b else c`"
            problem = f"{quoted(self.text)} is not an expression ({error.message}); {fix}"
            raise ArchgenError(problem, self.place) from None
        except RecursionError:
            raise ArchgenError("it nests too deeply; simplify it", self.place) from None
        self.inputs = tuple(resolver.inputs)  # the variables, without the sizes
        self.sizes = tuple(resolver.sizes)
        self.bare_names = tuple(resolver.bare_names)  # all that are written without quotes

    def evaluate(self, values: Mapping[str, Scalar], part: nodes.Expr | None = None) -> Any:
        """The value of the formula, or of a part of its tree. It may raise anything."""
        part = part or self.tree
        if id(part) not in self._compiled:
            self._compiled[id(part)] = _compile(part, checks_overflow=False)
        return self._compiled[id(part)]({name + _MARK: each for name, each in values.items()})

    def uses_size(self, part: nodes.Node) -> bool:
        names = map(variable_of, (part, *part.find_all(nodes.Name)))
        return self.size is not None and self.size in names


def variable_of(node: nodes.Node) -> str | None:
    """The variable that a node of a formula's tree stands for, if it does."""
    if isinstance(node, nodes.Name) and node.name.endswith(_MARK):
        return node.name.removesuffix(_MARK)
    return None


def function_of(node: nodes.Node) -> str | None:
    """The one of `FUNCTIONS` that a node calls with plain arguments, if it does."""
    if not isinstance(node, nodes.Call) or node.kwargs or node.dyn_args or node.dyn_kwargs:
        return None
    name = node.node.name if isinstance(node.node, nodes.Name) else None
    return name if name in FUNCTIONS else None


def links_of(chain: nodes.Compare) -> list[tuple[nodes.Expr, nodes.Operand]]:
    """Each comparison in a chain such as `a < b <= c`: its left side, and the rest."""
    lefts = [chain.expr, *(each.expr for each in chain.ops[:-1])]
    return list(zip(lefts, chain.ops, strict=True))


def _parse(text: str) -> nodes.Expr:
    # Jinja would read `none` as its own constant, so it is marked before the parser sees it.
    environment = _environment(checks_overflow=False)
    marked = ""
    for _, kind, word in environment.lexer.tokeniter(text, name=None, state="variable"):
        marked += word + _MARK if kind == "name" and word in _NONE else word
    parser = Parser(environment, marked, state="variable")
    tree = parser.parse_expression()
    if not parser.stream.eos:
        parser.fail(f"unexpected {parser.stream.current}")
    return tree


class _Resolver(NodeTransformer):
    """Gives each name its meaning. Variables are marked, or Jinja would take `self` for its own."""

    def __init__(self, expression: Expression, scope: Scope) -> None:
        self.place, self.scope = expression.place, scope
        self.inputs: dict[str, None] = {}
        self.sizes: dict[str, None] = {}
        self.bare_names: dict[str, None] = {}

    def visit_Name(self, node: nodes.Name) -> nodes.Expr:
        unmarked = node.name.removesuffix(_MARK)
        name = unmarked if unmarked in _NONE else node.name
        self.bare_names[name] = None
        scope = self.scope
        if name in scope.variables:
            self.inputs[name] = None
        elif name in scope.enumerators:
            return nodes.Const(name)
        elif name in scope.sizes:
            self.sizes[name] = None
        elif name == WARP_SIZE:
            self.inputs[name] = None
        elif name in _NONE:
            return nodes.Const(None)
        elif name in FUNCTIONS:
            return node
        else:
            known = [*scope.variables, *scope.enumerators, *scope.sizes, WARP_SIZE]
            raise ArchgenError(unknown("value or key", name, known), self.place)
        return nodes.Name(name + _MARK, "load")

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        """Calls the function, even if a value has its name."""
        called = node.node
        if not isinstance(called, nodes.Name) or called.name not in FUNCTIONS:
            return self.generic_visit(node)
        self.bare_names[called.name] = None
        node.node = nodes.Const(None)  # keeps the name from visit_Name
        self.generic_visit(node)
        node.node = called
        return node

    def visit_Test(self, node: nodes.Test) -> nodes.Node:
        """Reads `mask is none` as `mask == none`."""
        if node.name.removesuffix(_MARK) not in _NONE:
            return self.generic_visit(node)
        none = nodes.Operand("eq", nodes.Name(node.name, "load"))
        return self.generic_visit(nodes.Compare(node.node, [none]))


class _Arithmetic(SandboxedEnvironment):
    intercepted_binops = frozenset(["**"])

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        if operator == "**" and right > _MAX_EXPONENT:
            raise ValueError(f"the exponent is over {_MAX_EXPONENT}")
        return super().call_binop(context, operator, left, right)


class _CheckedArithmetic(_Arithmetic):
    """Raises OverflowError where the same arithmetic in tunings.h overflows."""

    intercepted_binops = frozenset(["+", "-", "*", "**"])

    def call_binop(self, context: Any, operator: str, left: Any, right: Any) -> Any:
        return _checked(super().call_binop(context, operator, left, right))

    def call(self, context: Any, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        return _checked(super().call(context, function, *args, **kwargs))


def _checked(result: Any) -> Any:
    if isinstance(result, int) and abs(result) > MAX_LONG_LONG:
        raise OverflowError("it overflows 64 bits")
    return result


@cache
def _environment(*, checks_overflow: bool) -> _Arithmetic:
    kind = _CheckedArithmetic if checks_overflow else _Arithmetic
    environment = kind(undefined=jinja2.StrictUndefined, optimized=False)
    environment.globals = dict(FUNCTIONS)
    del environment.filters["random"]
    return environment


def _compile(tree: nodes.Expr, *, checks_overflow: bool) -> TemplateExpression:
    """Does for a tree what Jinja's `compile_expression` does for text."""
    environment = _environment(checks_overflow=checks_overflow)
    template = nodes.Template([nodes.Assign(nodes.Name("result", "store"), tree)])
    template.set_lineno(1).set_environment(environment)
    return TemplateExpression(environment.from_string(template), undefined_to_none=False)
