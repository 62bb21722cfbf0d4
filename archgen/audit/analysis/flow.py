"""The conditions under which a statement runs, and the passes in which it is compiled."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import Literal, NamedTuple, cast

from tree_sitter import Node

from ..preprocessor.targets import Mask, union
from .file import File
from .names import IDENTIFIERS, Names, visible
from .syntax import ancestors, child, descendants, is_if_constexpr, name_in, parts, text_of
from .values import Values, truth

BUILT_IN_TRAPS = ("__trap", "__brkpt", "__builtin_trap", "__builtin_unreachable", "abort", "exit")
_JUMPS = ("return_statement", "throw_statement", "continue_statement", "goto_statement")
# As an assertion's argument, with a message on either side.
_FALSE = re.compile(r'^[( ]*(?:!"|(?:"[^"]*" ?(?:&&|,) ?)?(?:0|false)[) ]*(?:&&|$))')
_OF_THE_THREAD = ("threadIdx", "blockIdx", "blockDim", "gridDim")


class Condition(NamedTuple):
    """A test that has been made by the time that a statement runs."""

    file: File
    test: Node | None  # None where those passes have left, whatever the values
    holds: bool | None  # None if it is not known which answer leads on
    passes: Mask  # that make the test
    kind: Literal["if", "constexpr", "assertion"] = "if"
    guess: str = ""  # the name that makes it a test


class Compiles(NamedTuple):
    sure: Mask
    maybe: Mask
    doubt: str = ""  # why the two differ


class Flow:
    def __init__(self, names: Names, values: Values) -> None:
        self.names, self.values = names, values
        self._verdict = cache(self._judge)

    def conditions(self, file: File, position: int) -> Iterator[Condition]:
        inner = file.node_at(position)
        for outer in takewhile(lambda x: x.type != "function_definition", ancestors(inner)):
            test, passes = child(outer, "condition"), file.code.reach(outer.start_byte).maybe
            if outer.type == "compound_statement":
                yield from (each for end, each in self.exits(file, outer) if end <= position)
            elif outer.type in ("if_statement", "conditional_expression") and inner != test:
                yield _condition(file, outer, inner == child(outer, "consequence"), passes)
            elif outer.type == "switch_statement" and inner != test:
                yield _condition(file, outer, None, passes)
            inner = outer

    def compiles(self, file: File, position: int) -> Compiles:
        """The device passes that compile a statement, if they compile its function."""
        sure, maybe = (each & file.targets.everything for each in file.code.reach(position))
        reason = "it is behind a guard that cannot be evaluated"
        if (Condition, position) not in file.known:
            conditions = self.conditions(file, position)
            file.known[Condition, position] = [x for x in conditions if x.kind != "assertion"]
        for each in file.known[Condition, position]:
            excluded, doubtful, doubt = self._verdict(each)
            reason = doubt if sure & doubtful else reason
            sure, maybe = sure & ~excluded & ~doubtful, maybe & ~excluded
        return Compiles(sure, maybe, reason if sure != maybe else "")

    def _judge(self, condition: Condition) -> tuple[Mask, Mask, str]:
        """The passes that it keeps away, those that it might, and why that is not known."""
        file, test, holds, passes, *_ = condition
        if test is None:
            return passes, 0, ""
        true, false = truth(self.values.of(file, file.span_of(test), passes))
        excluded = 0 if holds is None else false if holds else true
        unknown = passes & file.targets.everything & ~true & ~false
        doubt = self._doubt(condition, test) if unknown else ""
        return excluded, unknown if doubt else 0, doubt

    def _doubt(self, condition: Condition, test: Node) -> str:
        """Any condition may be met, unless it is a constant that may depend on the target."""
        file, doubt = condition.file, f"`{text_of(test)[:60]}` may depend on the target"
        for name in descendants(test, "identifier") if condition.kind == "if" else ():
            local = visible(file, name.start_byte, text_of(name))
            if text_of(name) in _OF_THE_THREAD or any(x.kind == "parameter" for x in local):
                return ""
        if varies(file, test):
            return doubt
        for other, name, found in self.names.behind(file, test):
            word = text_of(name)
            sources = ((x.file, x.value or x.node) for x in found if x.kind != "class")
            if len(other.view.predefined(word)) > 1 or any(varies(*each) for each in sources):
                return doubt
            has_no_value = not any(x.value or x.kind == "function" for x in found)
            if has_no_value and self.names.guesses.kinds(word) & {"capability", "gpu_facts"}:
                return f"{word} is guessed to be about the GPU"
            is_unseen = not found and name == test and name.type in IDENTIFIERS
            if is_unseen and condition.kind == "constexpr":
                return doubt
        return ""

    def exits(self, file: File, block: Node) -> list[tuple[int, Condition]]:
        """The conditions that a block's statements set for what follows, each with its end."""
        if block not in file.known:
            file.known[block] = []  # so that recursion ends
            file.known[block] = [
                (x.end_byte, y) for x in parts(block) for y in self._set_by(file, x)
            ]
        return cast(list[tuple[int, Condition]], file.known[block])

    def _set_by(self, file: File, node: Node) -> Iterator[Condition]:
        passes = file.code.reach(node.start_byte).maybe
        if block := node if node.type == "compound_statement" else _run_once(node):
            yield from (each for _, each in self.exits(file, block))
        elif node.type == "if_statement":
            sides = [self._leaves(file, child(node, x)) for x in ("consequence", "alternative")]
            for holds, leaving in zip((False, True), sides, strict=True):
                if leaving:
                    stated = _condition(file, node, holds, leaving)
                    is_assertion = not any(file.code.find("return", *node.byte_range))
                    yield stated._replace(kind="assertion") if is_assertion else stated
            if not any(sides) and any(descendants(node, *_JUMPS[:2])):
                yield _condition(file, node, None, passes)
        elif node.type in _JUMPS or text_of(name_in(callee(node) or node)) in BUILT_IN_TRAPS:
            yield Condition(file, None, False, passes)
        elif (call := callee(node)) and passes & file.targets.host:
            yield from self._asserted_by(file, call, passes)

    def _asserted_by(self, file: File, call: Node, passes: Mask) -> Iterator[Condition]:
        name, arguments = text_of(name_in(call)), parts(call, "arguments")
        caller = file.function_at(call.start_byte)
        if caller is None or caller.space in ("kernel", "device"):
            return
        match self.names.functions(name):
            case [function] if function.space == "host":
                found = self.exits(function.file, function.body)
                if checks := [each for _, each in found if each.kind == "assertion"]:
                    yield from checks
                    yield Condition(file, child(call, "arguments"), None, passes, "assertion")
            case [] if arguments and "assertions" in self.names.guesses.kinds(name):
                # In CHECK_GE(a, b), the first argument is not the test.
                is_test = len(arguments) == 1 or not name.upper().endswith(_RELATIONS)
                test = arguments[0] if is_test else child(call, "arguments")
                guess = "" if name == "assert" else name
                yield Condition(file, test, is_test or None, passes, "assertion", guess)
            case [] if "gpu_checks" in self.names.guesses.kinds(name):
                yield Condition(file, call, None, passes, "assertion")

    def _leaves(self, file: File, node: Node | None) -> Mask:
        """The passes in which nothing runs after the statement."""
        if node is None:
            return 0
        if node.type in ("compound_statement", "else_clause") or _run_once(node):
            return union(self._leaves(file, each) for each in node.named_children)
        call = callee(node)
        is_leaving = node.type in _JUMPS or (call and self.is_trap(call))
        return file.code.reach(node.start_byte).maybe if is_leaving else 0

    def is_trap(self, call: Node) -> bool:
        """Whether a call stops the program, as far as its name and first argument show that."""
        name, first = text_of(name_in(call)), "".join(map(text_of, parts(call, "arguments")[:1]))
        kinds = self.names.guesses.kinds(name)
        is_false = bool(_FALSE.search(first))
        is_guessed = "traps" in kinds or ("assertions" in kinds and is_false)
        return name in BUILT_IN_TRAPS or (is_guessed and not self.names.functions(name))


_RELATIONS = ("_EQ", "_NE", "_GE", "_GT", "_LE", "_LT")


def callee(statement: Node) -> Node | None:
    """The call that a statement consists of, even if a message is streamed into it."""
    node = next(iter(parts(statement)), None) if statement.type == "expression_statement" else None
    while node and node.type == "binary_expression":
        node = child(node, "left")
    return node if node and node.type == "call_expression" else None


def varies(file: File, node: Node) -> bool:
    """Whether some device passes read other text there than others, or none."""
    targets = file.targets.with_the_hosts_toolkit
    masks = (x.reach.maybe & targets for _, x in file.code.pieces_in(*file.span_of(node)))
    return any(each not in (0, targets) for each in masks)


def _run_once(node: Node) -> Node | None:
    """The body of `do { ... } while (0)`."""
    is_once = node.type == "do_statement" and text_of(child(node, "condition")).strip("() ")
    return child(node, "body") if is_once in ("0", "false") else None


def _condition(file: File, node: Node, holds: bool | None, passes: Mask) -> Condition:
    test = child(node, "condition")
    test = child(test, "value") if test and test.type == "condition_clause" else test
    kind: Literal["if", "constexpr"] = "constexpr" if is_if_constexpr(node) else "if"
    return Condition(file, test or node, holds, passes, kind)
