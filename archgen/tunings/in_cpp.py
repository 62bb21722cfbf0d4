"""Writes a tuning's expression in C++, with Python's meaning."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

from jinja2 import nodes

from ..model.tuning import MAX_INT, MAX_LONG_LONG, Scalar, spelled
from .expressions import Formula, function_of, links_of, variable_of

# How tightly a piece of C++ binds. `!a` is looser than it need be, to spare a warning in `!a == b`.
_CHOICE, _OR, _AND, _COMPARISON, _NOT, _SUM, _PRODUCT, _SIGN, _ATOM = range(9)
_COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "lteq": "<=", "gt": ">", "gteq": ">="}
_NUMBER = "math_::Number"  # 64 bits wide, divides as Python does, and notes an overflow


class Column(NamedTuple):
    """A key, a value or an expression of a tuning, with all that it can be."""

    name: str
    type: str  # in C++
    values: Sequence[Scalar]

    @property
    def has_names(self) -> bool:
        return isinstance(self.values[0], str)

    def literal(self, value: Scalar) -> str:
        return f"{self.type}::{value}" if isinstance(value, str) else spelled(value)


def column_of(tuning: str, name: str, found: Iterable[Scalar]) -> Column:
    values = tuple(dict.fromkeys(found))
    first = values[0]
    if isinstance(first, str):
        return Column(name, f"{tuning}_{name}", values)
    if isinstance(first, bool):
        return Column(name, "bool", values)
    return Column(name, "int" if _largest(values) <= MAX_INT else "long long", values)


def _largest(values: Sequence[Scalar]) -> int:
    return max(abs(int(each)) for each in values)


class NotInCpp(Exception):
    """The expression has a part that is not written in C++. The message says which."""


class _Code(NamedTuple):
    text: str
    binding: int
    type: str  # bool, int or _NUMBER
    bound: int = 1  # on its magnitude, unless it depends on the size; that is checked as it runs

    def operand(self, binding: int) -> str:
        return self.text if self.binding >= binding else f"({self.text})"


def in_cpp(formula: Formula, columns: Mapping[str, Column], result_type: str) -> str:
    """The formula as C++ of that type, over the members of `row_`. Raises NotInCpp."""
    writer = _Writer(formula, columns)
    if result_type == "bool":
        return writer.test(formula.tree).text
    code = writer.number(formula.tree)
    if code.type == _NUMBER and not formula.size:
        return f"math_::narrow<{result_type}>({code.text})"
    return code.text


class _Writer:
    def __init__(self, formula: Formula, columns: Mapping[str, Column]) -> None:
        self.formula, self.columns = formula, columns

    def number(self, node: nodes.Expr) -> _Code:
        code = self.code(node)
        if code.type == "bool":
            return _Code(f"{code.operand(_OR)} ? 1 : 0", _CHOICE, "int")
        return code

    def test(self, node: nodes.Expr) -> _Code:
        if isinstance(node, nodes.And):
            return _joined("&&", [self.test(node.left), self.test(node.right)])
        if isinstance(node, nodes.Or):
            return _joined("||", [self.test(node.left), self.test(node.right)])
        code = self.code(node)
        if code.type == "bool":
            return code
        return _Code(f"{code.operand(_SUM)} != 0", _COMPARISON, "bool")

    def code(self, node: nodes.Expr) -> _Code:
        code = self.unchecked(node)
        if code.bound > MAX_LONG_LONG and not self.formula.uses_size(node):
            raise NotInCpp("a part that may overflow whatever the size")
        return code

    def unchecked(self, node: nodes.Expr) -> _Code:
        if name := variable_of(node):
            return self.variable(name)
        match node:
            case nodes.Const(value=bool()):
                return _Code(spelled(node.value), _ATOM, "bool")
            case nodes.Const(value=int()):
                return _widened_if_need_be(_Code(str(node.value), _ATOM, "int", node.value))
            case nodes.Pos():
                return self.number(node.node)
            case nodes.Neg():
                inner = self.number(node.node)
                return inner._replace(text=f"-{inner.operand(_ATOM)}", binding=_SIGN)
            case nodes.Not():
                return _Code(f"!{self.test(node.node).operand(_ATOM)}", _NOT, "bool")
            case nodes.And() | nodes.Or():
                return self.logical(node)
            case nodes.CondExpr() if node.expr2:
                return self.branch(node.test, node.expr1, node.expr2)
            case nodes.Compare():
                return _joined("&&", [self.comparison(*link) for link in links_of(node)])
            case nodes.Add() | nodes.Sub() | nodes.Mul():
                return self.arithmetic(node)
            case nodes.FloorDiv():
                return self.division("floor_div", node.left, node.right)
            case nodes.Mod():
                return self.division("floor_mod", node.left, node.right)
            case nodes.Pow(right=nodes.Const(value=int() as exponent)) if exponent < 64:
                base = self.number(node.left)
                return _call("power", [base, self.number(node.right)], base.bound**exponent)
            case nodes.Div():
                raise NotInCpp("/ where // is meant")
            case nodes.Call():
                return self.call(node)
        raise NotInCpp("more than integer arithmetic")

    def variable(self, name: str) -> _Code:
        if name == self.formula.size:
            return _Code(name, _ATOM, _NUMBER)
        column = self.columns[name]
        if column.has_names:
            raise NotInCpp(f"{name} other than in a comparison with its names")
        kind = "bool" if column.type == "bool" else "int"
        return _widened_if_need_be(_Code(f"row_.{name}", _ATOM, kind, _largest(column.values)))

    def logical(self, node: nodes.And | nodes.Or) -> _Code:
        """On numbers, `and` and `or` give one of their operands."""
        left, right = self.code(node.left), self.code(node.right)
        is_and = isinstance(node, nodes.And)
        if left.type == right.type == "bool":
            return _joined("&&" if is_and else "||", [left, right])
        if_true, if_false = (node.right, node.left) if is_and else (node.left, node.right)
        return self.branch(node.left, if_true, if_false)

    def branch(self, test: nodes.Expr, if_true: nodes.Expr, if_false: nodes.Expr) -> _Code:
        first, second = self.code(if_true), self.code(if_false)
        if (first.type == "bool") != (second.type == "bool"):
            first, second = self.number(if_true), self.number(if_false)
        text = f"{self.test(test).operand(_OR)} ? {first.operand(_OR)} : {second.text}"
        return _Code(text, _CHOICE, _common_type(first, second), max(first.bound, second.bound))

    def comparison(self, left: nodes.Expr, operand: nodes.Operand) -> _Code:
        right = operand.expr
        if operand.op in ("in", "notin"):
            if not isinstance(right, nodes.List | nodes.Tuple) or self.formula.uses_size(left):
                raise NotInCpp('"in" other than for a value and a list')
            if self.formula.uses_size(right) or not right.items:
                raise NotInCpp("a list that is empty or has a size")
            op, joint = ("eq", "||") if operand.op == "in" else ("ne", "&&")
            return _joined(
                joint, [self.comparison(left, nodes.Operand(op, x)) for x in right.items]
            )
        symbol = _COMPARISONS[operand.op]
        if operand.op in ("eq", "ne"):
            for variable, name in ((left, right), (right, left)):
                if code := self.comparison_with_name(variable, symbol, name):
                    return code
        first, second = self.number(left), self.number(right)
        return _Code(f"{first.operand(_SUM)} {symbol} {second.operand(_SUM)}", _COMPARISON, "bool")

    def comparison_with_name(self, node: nodes.Expr, symbol: str, name: nodes.Expr) -> _Code | None:
        column = self.columns.get(variable_of(node) or "")
        if column is None or not column.has_names or not isinstance(name, nodes.Const):
            return None
        if name.value not in column.values:
            return _Code(spelled(symbol == "!="), _ATOM, "bool")
        text = f"row_.{column.name} {symbol} {column.literal(name.value)}"
        return _Code(text, _COMPARISON, "bool")

    def arithmetic(self, node: nodes.BinExpr) -> _Code:
        left, right = self.number(node.left), self.number(node.right)
        is_product = node.operator == "*"
        bound = left.bound * right.bound if is_product else left.bound + right.bound
        if bound > MAX_INT and _common_type(left, right) == "int":
            left = _widened(left)
        binding = _PRODUCT if is_product else _SUM
        text = f"{left.operand(binding)} {node.operator} {right.operand(binding + 1)}"
        return _Code(text, binding, _common_type(left, right), bound)

    def division(self, function: str, dividend: nodes.Expr, divisor: nodes.Expr) -> _Code:
        if self.formula.uses_size(divisor):
            raise NotInCpp("a division by the size")
        left, right = self.number(dividend), self.number(divisor)
        return _call(function, [left, right], left.bound + right.bound)

    def call(self, node: nodes.Call) -> _Code:
        name = function_of(node)
        if name in ("ceil_div", "round_up") and len(node.args) == 2:
            return self.division(name, *node.args)
        if name not in ("min", "max") or len(node.args) < 2:
            raise NotInCpp("a call other than of min, max, ceil_div or round_up on numbers")
        function = "smaller" if name == "min" else "larger"  # Windows has macros for min and max
        numbers = map(self.number, node.args)
        return reduce(lambda a, b: _call(function, [a, b], max(a.bound, b.bound)), numbers)


def _call(function: str, arguments: Sequence[_Code], bound: int) -> _Code:
    listed = ", ".join(each.text for each in arguments)
    return _Code(f"math_::{function}({listed})", _ATOM, _NUMBER, bound)


def _joined(operator: str, tests: Sequence[_Code]) -> _Code:
    if len(tests) == 1:
        return tests[0]
    binding = _AND if operator == "&&" else _OR
    # Compilers warn of && within || unless it has parentheses.
    texts = (x.text if x.binding == binding else x.operand(_COMPARISON) for x in tests)
    return _Code(f" {operator} ".join(texts), binding, "bool")


def _common_type(a: _Code, b: _Code) -> str:
    return _NUMBER if _NUMBER in (a.type, b.type) else a.type


def _widened(code: _Code) -> _Code:
    return _Code(f"{_NUMBER}({code.text})", _ATOM, _NUMBER, code.bound)


def _widened_if_need_be(code: _Code) -> _Code:
    return _widened(code) if code.bound > MAX_INT else code
