"""Follows one file's directives, for every pass at once."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from .expression import tokenize
from .macros import MAX_STEPS, Lookup, Macro, Meaning, Meanings, State, TooLarge, redefined, values
from .source import Directive, Source
from .targets import Mask
from .view import Branch, Chain, Define, NotIncluded, Reach, View

_DEFINITION = re.compile(r"\s*(\w+)(?:\(([^)]*)\))?")
_NOT_DEFINED = re.compile(r"[\s(]*!\s*defined[\s(]+(\w+)[\s)]*")
CONDITIONS = {
    "if": "{}",
    "ifdef": "defined {}",
    "ifndef": "!defined {}",
    "elif": "{}",
    "elifdef": "defined {}",
    "elifndef": "!defined {}",
    "else": "1",
}


class Surroundings(Protocol):
    """The translation unit that the file is read in."""

    @property
    def predefined(self) -> Lookup: ...
    def lookup(self, name: str) -> Meanings: ...
    def define(self, name: str, meanings: Meanings) -> None: ...
    def include(self, source: Source, directive: Directive, reach: Reach) -> None: ...
    def stop(self, passes: Mask) -> None: ...
    def lacking_arch_h(self, names: Iterable[str]) -> list[str]: ...
    def has_missed_a_header(self) -> bool: ...


class _Answer(NamedTuple):
    """What a condition comes to."""

    values: dict[int | None, Mask]
    has_unseen: bool
    not_included: list[str]  # the macros of arch.h that it reads without that header


def follow(source: Source, reach: Reach, unit: Surroundings) -> View:
    return _Reader(source, reach, unit).read()


class _Reader:
    def __init__(self, source: Source, reach: Reach, unit: Surroundings) -> None:
        self.source, self.reach, self.unit = source, reach, unit
        self.view = View(source, unit.predefined, [0], [reach])
        self.open: list[Chain] = []
        # Generated headers repeat one guard by the thousand, with nothing defined in between.
        self.answers: dict[tuple[str, Mask], _Answer] = {}

    def read(self) -> View:
        for directive in self.source.directives:
            keyword = directive.keyword
            if keyword in CONDITIONS or keyword == "endif":
                self._conditional(directive)
            elif not self.reach.maybe:
                continue
            elif keyword in ("define", "undef"):
                self._define(directive)
            elif keyword == "include":
                self.answers.clear()
                self.unit.include(self.source, directive, self.reach)
            elif keyword == "error":
                self.unit.stop(self.reach.maybe)
        for chain in self.open:
            chain.end = len(self.source.code)
            self.view.problems.append((chain.branches[0].directive.start, "#if without #endif"))
        return self.view

    def _conditional(self, directive: Directive) -> None:
        if directive.keyword.startswith("if"):
            self.open.append(Chain(self.reach, self.reach))
            self.view.chains.append(self.open[-1])
        if not self.open:
            self.view.problems.append((directive.start, f"#{directive.keyword} without #if"))
            return
        if directive.keyword == "endif":
            chain = self.open.pop()
            chain.end, self.reach = directive.start, chain.outer
        else:
            self.reach = self._branch(directive)
        self.view.starts.append(directive.end)
        self.view.reaches.append(self.reach)

    def _branch(self, directive: Directive) -> Reach:
        chain = self.open[-1]
        if chain.branches and chain.branches[-1].directive.keyword == "else":
            self.view.problems.append((directive.start, f"#{directive.keyword} after #else"))
        sure, maybe = chain.untaken
        answers = self._evaluate(directive, maybe)
        false, unknown = answers.get(0, 0), answers.get(None, 0)
        true = maybe & ~false & ~unknown
        reach = Reach(sure & true, maybe & ~false)
        chain.untaken = Reach(sure & false, maybe & ~true)
        chain.branches.append(Branch(directive, reach))
        return reach

    def _evaluate(self, directive: Directive, among: Mask) -> dict[int | None, Mask]:
        key = (CONDITIONS[directive.keyword].format(directive.rest), among)
        if key not in self.answers:
            self.answers[key] = self._answer(directive, *key)
        answer = self.answers[key]
        if None in answer.values:
            self.view.unevaluated.add(directive.start)
        elif answer.has_unseen:
            self.view.assumed.add(directive.start)
        for name in answer.not_included:
            is_certain = not self.unit.has_missed_a_header()
            self.view.not_included.append(NotIncluded(directive, name, is_certain))
        return answer.values

    def _answer(self, directive: Directive, condition: str, among: Mask) -> _Answer:
        read: dict[str, None] = {}  # through other macros too

        def lookup(name: str) -> Meanings:
            read[name] = None
            return self.unit.lookup(name)

        try:
            found = values(lookup, condition, among)
        except (TooLarge, RecursionError):
            problem = f"its macros expand to more than {MAX_STEPS:,} tokens"
            self.view.problems.append((directive.start, problem))
            found = {None: among}
        names = [name for name in tokenize(directive.rest) if name.isidentifier() and among]
        states = (each for x in names if x != "defined" for each, _ in self.unit.lookup(x))
        # `defined(P_ARCH)` is the way to ask whether arch.h is there.
        not_included = [
            name
            for name in self.unit.lacking_arch_h(read)
            if "_HAS_" in name or not re.search(rf"\bdefined[\s(]+{name}\b", condition)
        ]
        return _Answer(found, State.UNSEEN in states, not_included)

    def _define(self, directive: Directive) -> None:
        found = _DEFINITION.match(directive.rest)
        if not found:
            return
        name, listed = found.groups()
        meaning: Meaning = State.UNDEFINED
        if directive.keyword == "define":
            body_start = directive.end - len(directive.rest) + found.end()
            parameters = None if listed is None else tuple(map(str.strip, listed.split(",")))
            meaning = Macro(self.source.spelled(body_start, directive.end).strip(), parameters)
            self.view.defines.append(Define(directive, name, meaning, self.reach))
            if self._is_default(name, meaning):
                meaning = State.OPAQUE
        if self.open and self._guarded_name(self.open[-1]) == name:
            self.view.assumed.discard(self.open[-1].branches[0].directive.start)
        before = self.unit.lookup(name)
        after = redefined(before, meaning, *self.reach)
        self.view.history.setdefault(name, [(-1, before)]).append((directive.start, after))
        self.unit.define(name, after)
        self.answers.clear()

    def _is_default(self, name: str, macro: Macro) -> bool:
        """Whether this is `#ifndef X` around `#define X 1`, which the command line may override."""
        is_number = macro.parameters is None and macro.body.isdigit()
        is_invited = bool(self.open) and self._guarded_name(self.open[-1]) == name
        was_unseen = is_invited and all(each is State.UNSEEN for each, _ in self.unit.lookup(name))
        return is_number and was_unseen

    @staticmethod
    def _guarded_name(chain: Chain) -> str | None:
        first = chain.branches[0].directive
        found = _NOT_DEFINED.fullmatch(CONDITIONS[first.keyword].format(first.rest))
        return found[1] if found else None
