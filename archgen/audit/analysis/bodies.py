"""What a function does in each pass: some work, nothing, a trap, or a constant as its result."""

import re
from dataclasses import dataclass, field
from typing import cast

from tree_sitter import Node

from ..preprocessor.targets import Mask
from .file import File, Function
from .flow import Flow, callee
from .syntax import child, descendants, name_in, parts, text_of
from .values import truth

_INERT = {"declaration", "type_definition", "static_assert_declaration", "using_declaration"}
_INERT |= {"alias_declaration", "namespace_alias_definition", "struct_specifier"}
_BLOCKS = ("compound_statement", "else_clause", "do_statement", "translation_unit")
_TO_VOID = re.compile(r"[( ]*(?:\( ?void ?\)|static_cast ?< ?void ?>)|[() ;]*$|\w+ ?;$")
_ASM_TRAP = re.compile(r'"\s*(?:trap|brkpt|s_trap)\b')


@dataclass
class Body:
    working: Mask = 0  # may do something
    trapping: Mask = 0  # surely traps, whatever its arguments
    constants: dict[int, Mask] = field(default_factory=dict)  # where a literal is all it returns
    guess: str = ""  # the name of what is taken for a trap


class Bodies:
    def __init__(self, flow: Flow) -> None:
        self.flow, self.names = flow, flow.names

    def of(self, function: Function) -> Body:
        """It is worked out once, as a header means the same in all units that share it."""
        file = function.file
        if function not in file.known:
            passes = function.reach.maybe & file.targets.everything
            file.known[function] = Body(
                working=passes
            )  # for a call of itself, or if it is unparsed
            if not function.is_unparsed:
                self._run(file, function.body, passes, passes, body := Body())
                file.known[function] = body
        return cast(Body, file.known[function])

    def _run(self, file: File, node: Node, running: Mask, certain: Mask, body: Body) -> Mask:
        """Adds a statement to `body`, and returns the passes that it surely stops."""
        sure, maybe = file.code.reach(node.start_byte)
        running, certain, stopped = running & maybe, certain & running & sure, 0
        if node.type in _BLOCKS:
            for each in parts(node, "body") if node.type == "do_statement" else parts(node):
                stopped |= self._run(file, each, running & ~stopped, certain, body)
        elif node.type == "if_statement" and (test := child(child(node, "condition"), "value")):
            true, false = truth(self.flow.values.of(file, file.span_of(test), running))
            for name, taken, untaken in (
                ("consequence", true, false),
                ("alternative", false, true),
            ):
                if branch := child(node, name):
                    stopped |= self._run(file, branch, running & ~untaken, certain & taken, body)
        elif node.type == "return_statement":
            if node.named_children and _is_literal(node):
                body.constants[node.start_byte] = certain & ~body.working
                running &= ~certain
            body.working |= running if node.named_children else 0
            stopped = certain
        elif running:
            working, trapping = self._effect(file, node, running, body)
            body.working |= working & running
            body.trapping |= (stopped := trapping & certain)
        return stopped

    def _effect(self, file: File, node: Node, running: Mask, body: Body) -> tuple[Mask, Mask]:
        """The passes in which a simple statement works, and those in which it traps."""
        text, call = text_of(node), callee(node)
        name = text_of(name_in(call)) if call else text.rstrip(" ;")
        if any(part.type == "gnu_asm_expression" for part in parts(node)):
            is_trap = any(map(_ASM_TRAP.search, file.code.readings(*node.byte_range, running)))
            return (0, running) if is_trap else (running, 0)
        kinds = self.names.guesses.kinds(name) if name.isidentifier() else frozenset()
        if self.flow.is_trap(call) if call else "traps" in kinds:
            body.guess = name if "traps" in kinds else body.guess
            return 0, running
        if call is None or _TO_VOID.match(text):
            is_inert = node.type in _INERT and not any(descendants(node, "call_expression"))
            return 0 if is_inert or _TO_VOID.match(text) else running, 0
        # Once every pass is at work, only a call that some of them lack can tell them apart.
        if not running & ~body.working and running == body.working:
            return running, 0
        callees = self.names.functions(name)
        if not callees:
            return 0 if name in ("printf", "assert") or "no_ops" in kinds else running, 0
        if len(callees) > 1:
            return running, 0
        inner = self.of(callees[0])
        is_unknown = ~callees[0].reach.maybe | any(descendants(call, "lambda_expression")) * running
        return inner.working | is_unknown, inner.trapping

    def has_work(self, file: File, start: int, end: int) -> bool:
        """Whether the source between two offsets does more than declare types and constants."""
        return any(
            any(descendants(x, "init_declarator"))
            if x.type in _INERT
            else not _TO_VOID.match(text_of(x))
            for x in file.nodes_between(start, end)
        )


def _is_literal(node: Node) -> bool:
    """Whether it is made of literals, and of casts or constructors that take them."""
    calls = list(descendants(node, "call_expression"))
    named = {name_in(each) for each in calls}
    is_plain = all(each in named for each in descendants(node, "identifier"))
    # Any other number than 0 is a choice for that chip.
    is_zero = not any(re.search("[1-9]", text_of(x)) for x in descendants(node, "number_literal"))
    return (
        is_plain
        and is_zero
        and all(parts(x, "arguments") for x in calls)
        and not any(descendants(node, "this"))
    )
