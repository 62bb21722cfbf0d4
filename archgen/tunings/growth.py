"""Shared memory that depends on a size: its bytes, and the proof that they never fall."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import reduce
from math import lcm
from typing import NamedTuple

from jinja2 import nodes

from ..model.tuning import MAX_LONG_LONG, Range, Scalar
from .expressions import Formula, function_of, links_of

_MAX_STRETCHES = 2_000  # a condition on the size takes about 130
_MAX_PERIOD = 65_536


class Growth:
    """The formula for shared memory, with everything given but the size."""

    def __init__(self, formula: Formula, inputs: Mapping[str, Scalar]) -> None:
        self.formula, self.inputs = formula, inputs
        self.size = str(formula.size)
        self._bytes: dict[int, int] = {}

    def at(self, size: int) -> int:
        """The bytes for that size. An overflow gives more than any GPU has."""
        if size not in self._bytes:
            try:
                result = int(self.formula.evaluate({**self.inputs, self.size: size}))
            except OverflowError:
                result = MAX_LONG_LONG
            self._bytes[size] = result
        return self._bytes[size]

    def sizes_that_fit(self, within: Range, most_bytes: int) -> Range:
        """Those of the sizes that need at most that many bytes. The least of them must."""
        if self.at(within.last) <= most_bytes:
            return within
        count = 1
        while self.at(min(within.least + count, within.last)) <= most_bytes:
            count *= 2
        sizes = range(within.least, min(within.least + count, within.last))
        return Range(within.least, sizes[bisect_right(sizes, most_bytes, key=self.at) - 1])

    def flaw(self, within: Range) -> str | None:
        """How the bytes may fall as the size grows; None if they never do.

        It bounds the step from each size to the next. Where that is too coarse it halves the
        stretch of sizes, until the steps repeat or are a single one, and then evaluates them.
        """
        size = self.size
        stretches = [_Span(within.least, within.last)]
        for _ in range(_MAX_STRETCHES):
            if not stretches:
                return None
            least, most = stretch = stretches.pop()
            _, step, period = _Analysis(self, stretch).trend(self.formula.tree)
            if step.least >= 0:
                continue
            if most - least > 1 and not 0 < period <= _MAX_PERIOD:
                middle = (least + most) // 2
                stretches += [_Span(middle, most), _Span(least, middle)]
                continue
            for at in range(least, min(least + max(period, 1), most)):
                before, after = self.at(at), self.at(at + 1)
                if after < before:
                    return f"it falls from {before} to {after} as {size} goes from {at} to {at + 1}"
        return f"archgen cannot show that it never falls as {size} grows"


class _Span(NamedTuple):
    """Bounds on a whole number, both included."""

    least: int
    most: int

    def plus(self, other: "_Span") -> "_Span":
        return _Span(self.least + other.least, self.most + other.most)

    def times(self, other: "_Span") -> "_Span":
        products = [a * b for a in self for b in other]
        return _Span(min(products), max(products))


def _hull(spans: Iterable[_Span]) -> _Span:
    ends = [end for span in spans for end in span]
    return _Span(min(ends), max(ends))


class _Trend(NamedTuple):
    """Bounds on a number over a stretch of sizes, and on its step from one size to the next."""

    value: _Span
    step: _Span
    period: int = 0  # the steps repeat after so many; 0 if they may not

    def plus(self, other: "_Trend") -> "_Trend":
        period = lcm(self.period, other.period)
        return _Trend(self.value.plus(other.value), self.step.plus(other.step), period)

    def minus(self, other: "_Trend") -> "_Trend":
        return self.plus(other.negated())

    def negated(self) -> "_Trend":
        return self.times(_constant(-1))

    def times(self, other: "_Trend") -> "_Trend":
        step = self.value.times(other.step).plus(other.value.times(self.step))
        is_scaled = (0, 0) in (self.step, other.step)
        period = lcm(self.period, other.period) if is_scaled else 0
        return _Trend(self.value.times(other.value), step, period)

    def floor_div(self, divisor: int) -> "_Trend":
        if divisor < 0:
            return self.negated().floor_div(-divisor)
        value = _Span(self.value.least // divisor, self.value.most // divisor)
        if value.least == value.most:
            return _constant(value.least)
        step = _Span(self.step.least // divisor, -(-self.step.most // divisor))
        return _Trend(value, step, self.period * divisor)

    def ceil_div(self, divisor: int) -> "_Trend":
        return self.negated().floor_div(divisor).negated()

    def smaller(self, other: "_Trend") -> "_Trend":
        if self.value.most <= other.value.least:
            return self
        if other.value.most <= self.value.least:
            return other
        value = _Span(*map(min, self.value, other.value))
        return _Trend(value, _hull([self.step, other.step]))

    def truth(self) -> bool | None:
        """Whether it is nonzero throughout; None if that varies, or may."""
        least, most = self.value
        if least > 0 or most < 0:
            return True
        return False if least == most else None


def _constant(value: int) -> _Trend:
    return _Trend(_Span(value, value), _Span(0, 0), 1)


def _either(a: _Trend, b: _Trend) -> _Trend:
    """A number that may jump between the two."""
    least, most = value = _hull([a.value, b.value])
    return _Trend(value, _Span(least - most, most - least))


def _boolean(truth: bool | None) -> _Trend:
    return _either(_constant(0), _constant(1)) if truth is None else _constant(truth)


# For each comparison, the signs of `left - right` with which it holds.
_SIGNS = {"eq": {0}, "ne": {-1, 1}, "lt": {-1}, "lteq": {-1, 0}, "gt": {1}, "gteq": {0, 1}}


class _Analysis:
    """Works out trends over one stretch of sizes, for the trees that `in_cpp` can write."""

    def __init__(self, growth: Growth, stretch: _Span) -> None:
        self.formula, self.inputs, self.stretch = growth.formula, growth.inputs, stretch

    def number(self, node: nodes.Expr) -> int:
        return int(self.formula.evaluate(self.inputs, node))

    def trend(self, node: nodes.Expr) -> _Trend:
        if not self.formula.uses_size(node):
            return _constant(self.number(node))
        match node:
            case nodes.Name():
                return _Trend(self.stretch, _Span(1, 1), 1)
            case nodes.Pos():
                return self.trend(node.node)
            case nodes.Neg():
                return self.trend(node.node).negated()
            case nodes.Not():
                truth = self.trend(node.node).truth()
                return _boolean(None if truth is None else not truth)
            case nodes.And():
                return self.branch(node.left, node.right, node.left)
            case nodes.Or():
                return self.branch(node.left, node.left, node.right)
            case nodes.CondExpr() if node.expr2:
                return self.branch(node.test, node.expr1, node.expr2)
            case nodes.Compare():
                return self.comparison(node)
            case nodes.BinExpr():
                return self.arithmetic(node)
        assert isinstance(node, nodes.Call)
        return self.call(node)

    def branch(self, test: nodes.Expr, if_true: nodes.Expr, if_false: nodes.Expr) -> _Trend:
        truth = self.trend(test).truth()
        if truth is None:
            return _either(self.trend(if_true), self.trend(if_false))
        return self.trend(if_true if truth else if_false)

    def comparison(self, node: nodes.Compare) -> _Trend:
        truth: bool | None = True
        for left, operand in links_of(node):
            least, most = self.trend(left).minus(self.trend(operand.expr)).value
            signs = set(range(max(min(least, 1), -1), min(max(most, -1), 1) + 1))
            if signs.isdisjoint(_SIGNS[operand.op]):
                return _boolean(False)
            if not signs <= _SIGNS[operand.op]:
                truth = None
        return _boolean(truth)

    def arithmetic(self, node: nodes.BinExpr) -> _Trend:
        left = self.trend(node.left)
        match node.operator:
            case "+":
                return left.plus(self.trend(node.right))
            case "-":
                return left.minus(self.trend(node.right))
            case "*":
                return left.times(self.trend(node.right))
            case "**":
                return reduce(_Trend.times, [left] * self.number(node.right), _constant(1))
        divisor = self.number(node.right)
        quotient = left.floor_div(divisor)
        if node.operator == "//":
            return quotient
        remainder = left.minus(quotient.times(_constant(divisor)))
        if quotient.step == (0, 0):
            return remainder
        return remainder._replace(value=_Span(min(0, divisor + 1), max(0, divisor - 1)))

    def call(self, node: nodes.Call) -> _Trend:
        name = function_of(node)
        if name == "min":
            return reduce(_Trend.smaller, map(self.trend, node.args))
        if name == "max":
            negated = (self.trend(each).negated() for each in node.args)
            return reduce(_Trend.smaller, negated).negated()
        value, unit = self.trend(node.args[0]), self.number(node.args[1])
        quotient = value.ceil_div(unit)
        return quotient if name == "ceil_div" else quotient.times(_constant(unit))
