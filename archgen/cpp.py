"""Writes C++ and CMake for people to read: `#if` chains and tables, with one GPU to a line."""

import textwrap
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

_CONTINUED = " \\"
_KEYWORDS = """alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t
    char16_t char32_t class compl concept const consteval constexpr constinit const_cast continue
    co_await co_return co_yield decltype default delete do double dynamic_cast else enum explicit
    export extern false float for friend goto if inline int long mutable namespace new noexcept not
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires
    return short signed sizeof static static_assert static_cast struct switch template this
    thread_local throw true try typedef typeid typename union unsigned using virtual void volatile
    wchar_t while xor xor_eq"""
# What compilers and the usual system headers define as object-like macros.
_MACROS = """unix linux i386 errno stdin stdout stderr NULL EOF near far small interface
    NAN INFINITY"""
KEYWORDS = frozenset(_KEYWORDS.split())
RESERVED = KEYWORDS | frozenset(_MACROS.split())
WIDTH = 100
_LABEL_WIDTH = 6
_LARGEST_PLAIN_NUMBER = 1024


class Term(NamedTuple):
    test: str
    label: str

    def __str__(self) -> str:
        return f"{self.test} /* {self.label} */" if self.label else self.test


class Condition(NamedTuple):
    """True where one of `any_of` holds, and every one of `all_of`."""

    any_of: Sequence[Term]
    all_of: Sequence[str] = ()


Branch = tuple[Condition | str, Any]  # and the value where it holds


def directive(keyword: str, condition: Condition | str) -> str:
    """Writes an "#if" or "#elif" line, with each term in the column after the keyword."""
    if not isinstance(condition, Condition):
        return f"{keyword} {condition}"
    return f"{keyword} {expression(condition, len(keyword), line_end=_CONTINUED)}"


def expression(condition: Condition, column: int, line_end: str = "") -> str:
    """Writes a condition with one term to a line. Each line's operator ends at `column`."""

    def joined(terms: Sequence[str], operator: str, column: int) -> str:
        return f"{line_end}\n{operator.rjust(column)} ".join(terms)

    terms = [str(term) for term in condition.any_of] or ["0"]
    if condition.all_of and len(terms) > 1:
        either = f"({joined(terms, '||', column + 1)})"
    else:
        either = joined(terms, "||", column)
    return joined([*condition.all_of, either], "&&", column)


def branches_by_value(
    values: Iterable[tuple[Term, Any]], otherwise: Any
) -> list[tuple[Condition, str]]:
    """One branch for each value but the default, naming the chips that have it."""
    terms: dict[str, list[Term]] = {}
    for term, value in values:
        if otherwise is None or str(value) != str(otherwise):
            terms.setdefault(str(value), []).append(term)
    return [(Condition(chips), value) for value, chips in terms.items()]


def define_by(name: str, branches: Iterable[Branch], otherwise: Any = None) -> str:
    """Defines `name` by the first branch that holds. With no `otherwise` it may stay undefined."""
    kept = list(branches)
    # An earlier branch with the default's value may hide a later one, so it must stay.
    while kept and otherwise is not None and str(kept[-1][1]) == str(otherwise):
        kept.pop()
    if not kept:
        return "" if otherwise is None else f"#define {name} {otherwise}"
    lines: list[str] = []
    for condition, value in kept:
        lines += [directive("#elif" if lines else "#if", condition), f"#  define {name} {value}"]
    if otherwise is not None:
        lines += ["#else", f"#  define {name} {otherwise}"]
    return "\n".join([*lines, "#endif"])


def enumerators(features: Iterable[str]) -> dict[str, str]:
    """Each feature's name in C++. An overlay may have called one `double`, `unix` or `2cta`."""
    names = dict.fromkeys(features, "")
    for name in names:
        spelled = f"_{name}" if name[0].isdigit() else name
        while spelled in RESERVED or (spelled != name and spelled in names):
            spelled += "_"
        names[name] = spelled
    return names


class Case(NamedTuple):
    key: int | str
    cells: Sequence[object]
    comment: str


def switch_cases(labels: Sequence[str], cases: Iterable[Case]) -> str:
    """`case key: return {cells};` for each, below a comment that names the columns."""
    headings = [textwrap.wrap(each, _LABEL_WIDTH, break_long_words=False) for each in labels]
    heading_rows = list(zip_longest(*map(reversed, headings), fillvalue=""))[::-1]
    lines = [["//", "", *row] for row in heading_rows]
    for key, (first, *middle, last), comment in cases:
        cells = [f"{{{_cpp(first)},", *(f"{_cpp(each)}," for each in middle), f"{_cpp(last)}}};"]
        cells[-1] += f"  // {comment}"
        lines.append([f"case {key}:", "return", *cells])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("    " + " ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _cpp(value: object) -> str:
    if isinstance(value, tuple):
        return "{" + ", ".join(map(_cpp, value)) + "}"
    return str(value).lower() if isinstance(value, bool) else str(value)


def _is_large_power_of_two(value: int) -> bool:
    return value > _LARGEST_PLAIN_NUMBER and value.bit_count() == 1


def as_literal(value: int) -> str:
    return f"1ULL << {value.bit_length() - 1}" if _is_large_power_of_two(value) else str(value)


def as_prose(value: int) -> str:
    return f"2^{value.bit_length() - 1}" if _is_large_power_of_two(value) else str(value)


def cmake_set(name: str, items: Iterable[object]) -> str:
    """Sets one of the facts in archgen.cmake."""
    line = "  set(" + " ".join([f"archgen_{name}", *map(str, items)]) + ")"
    if len(line) <= WIDTH:
        return line
    return textwrap.fill(
        line, WIDTH, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
