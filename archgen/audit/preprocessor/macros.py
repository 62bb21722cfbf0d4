"""What a macro means in each pass, and how it expands there."""

import re
from collections.abc import Callable, Iterator
from enum import Enum
from typing import NamedTuple

from .expression import UNKNOWN, Tokens, evaluate, tokenize
from .targets import Mask

MAX_STEPS = 20_000  # tokens that one expansion may read

_RUN_TOGETHER = re.compile(r"\w\w|/[*/]")


class State(Enum):
    UNKNOWN = "it may or may not be defined"
    UNDEFINED = "it is not defined"
    UNSEEN = "nothing that was read defines it, but the command line may give it a value"
    OPAQUE = "it is defined, but its value is unknown"


class Macro(NamedTuple):
    body: str
    parameters: tuple[str, ...] | None = None  # the last ends in ... if it takes any number


Meaning = Macro | State
Meanings = tuple[tuple[Meaning, Mask], ...]
Lookup = Callable[[str], Meanings]


class TooLarge(Exception):
    """An expansion passed MAX_STEPS."""


def redefined(old: Meanings, new: Meaning, sure: Mask, maybe: Mask) -> Meanings:
    """A macro's meanings after a change that the passes in `sure` reach, and `maybe` might."""
    meanings: dict[Meaning, Mask] = {}
    for before, mask in old:
        either = before if before == new else _either(before, new)
        for meaning, part in ((before, ~maybe), (either, maybe & ~sure), (new, sure)):
            if mask & part:
                meanings[meaning] = meanings.get(meaning, 0) | mask & part
    return tuple(meanings.items())


def _either(first: Meaning, second: Meaning) -> State:
    undecided = {State.UNKNOWN, State.UNDEFINED, State.UNSEEN}
    return State.OPAQUE if undecided.isdisjoint((first, second)) else State.UNKNOWN


def expansions(lookup: Lookup, text: str, among: Mask) -> Iterator[tuple[list[str], Mask]]:
    """The text's tokens once expanded, for each group of passes that get the same."""
    while among:
        expansion = _Expansion(lookup, among)
        yield expansion.expand(tokenize(text)), expansion.alike
        among &= ~expansion.alike


def values(lookup: Lookup, text: str, among: Mask) -> dict[int | None, Mask]:
    """The passes of `among`, by the value that the `#if` expression has in them."""
    found: dict[int | None, Mask] = {}
    while among:
        expansion = _Expansion(lookup, among)
        value = evaluate(expansion.as_numbers(expansion.expand(tokenize(text))))
        found[value] = found.get(value, 0) | expansion.alike
        among &= ~expansion.alike
    return found


_Pending = list[tuple[str, frozenset[str]]]  # the next token last, with the macros that it is from


class _Expansion:
    """Expands macros for the first pass of `among`; `alike` are those that get the same."""

    def __init__(self, lookup: Lookup, among: Mask) -> None:
        self.lookup, self.alike = lookup, among
        self.own_pass = among & -among
        self.steps = 0

    def meaning(self, name: str) -> Meaning:
        meaning, mask = next(each for each in self.lookup(name) if each[1] & self.own_pass)
        self.alike &= mask
        return meaning

    def expand(self, tokens: Tokens | list[str], hidden: frozenset[str] = frozenset()) -> list[str]:
        output = []
        pending: _Pending = [(token, hidden) for token in reversed(tokens)]
        while pending:
            self.steps += 1
            if self.steps > MAX_STEPS:
                raise TooLarge
            token, hidden = pending.pop()
            if token == "defined":
                output.append(self._defined(pending))
                continue
            macro = self.meaning(token) if token.isidentifier() and token not in hidden else None
            is_called = bool(pending) and pending[-1][0] == "("
            if not isinstance(macro, Macro) or (macro.parameters is not None and not is_called):
                output.append(token)
                continue
            body = self._substituted(macro, pending, hidden)
            inner = hidden | {token}
            pending += [(each, inner) for each in reversed(body)]
        return output

    def as_numbers(self, tokens: list[str]) -> Tokens:
        """Replaces each name that is left by 0, or by an unknown value along with its arguments."""
        output = []
        pending: _Pending = [(token, frozenset()) for token in reversed(tokens)]
        while pending:
            token, _ = pending.pop()
            if not token.isidentifier():
                output.append(token)
            elif _take_arguments(pending) is None and (
                isinstance(meaning := self.meaning(token), Macro) or meaning is State.UNDEFINED
            ):
                output.append("0")
            else:
                output.append(UNKNOWN)
        return tuple(output)

    def _defined(self, pending: _Pending) -> str:
        arguments = _take_arguments(pending) or [[pending.pop()[0]] if pending else []]
        if len(arguments[0]) != 1:
            return UNKNOWN
        meaning = self.meaning(arguments[0][0])
        if meaning is State.UNKNOWN:
            return UNKNOWN
        return "0" if meaning in (State.UNDEFINED, State.UNSEEN) else "1"

    def _substituted(self, macro: Macro, pending: _Pending, hidden: frozenset[str]) -> list[str]:
        arguments = {} if macro.parameters is None else _bound(macro.parameters, pending)
        body = tokenize(macro.body)
        output: list[str] = []
        for before, token, after in zip(("", *body), body, (*body[1:], ""), strict=False):
            if token == "##" or (token == "#" and after in arguments):
                continue
            if token not in arguments:
                piece = [token]
            elif before == "#":
                piece = [_stringified(arguments[token])]
            elif "##" in (before, after):
                piece = list(arguments[token]) or [""]
            else:
                piece = self.expand(arguments[token], hidden)
            if before == "##" and output and output[-1] != ",":
                piece[0] = output.pop() + piece[0]
            output += piece
        self.steps += len(output)
        return list(filter(None, output))


def _bound(parameters: tuple[str, ...], pending: _Pending) -> dict[str, list[str]]:
    given = _take_arguments(pending) or []
    arguments: dict[str, list[str]] = {}
    for index, name in enumerate(parameters):
        if name.endswith("..."):
            rest = [token for each in given[index:] for token in (",", *each)][1:]
            arguments[name.removesuffix("...").strip() or "__VA_ARGS__"] = rest
        else:
            arguments[name] = given[index] if index < len(given) else []
    return arguments


def joined(tokens: list[str]) -> str:
    """The tokens as text, with a space only where two would run together."""
    pairs = zip(("", *tokens), tokens, strict=False)
    return "".join(f" {x}" if _RUN_TOGETHER.match(last[-1:] + x[0]) else x for last, x in pairs)


def _stringified(tokens: list[str]) -> str:
    return '"' + joined(tokens).replace("\\", "\\\\").replace('"', '\\"') + '"'


def _take_arguments(pending: _Pending) -> list[list[str]] | None:
    """Removes a parenthesised group from the front, if one is there, and splits it at commas."""
    if not pending or pending[-1][0] != "(":
        return None
    pending.pop()
    arguments: list[list[str]] = [[]]
    depth = 0
    while pending:
        token, _ = pending.pop()
        if depth == 0 and token == ")":
            break
        if depth == 0 and token == ",":
            arguments.append([])
            continue
        arguments[-1].append(token)
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
    return arguments
