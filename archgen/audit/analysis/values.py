"""The value of an integer expression in each pass, through constants and simple functions."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from tree_sitter import Node

from ..preprocessor.expression import UNKNOWN, evaluate, tokenize
from ..preprocessor.macros import Macro
from ..preprocessor.targets import Mask, union
from .code import Span
from .file import Declaration, File
from .names import Names, is_unambiguous
from .syntax import (
    ancestors,
    built_on,
    child,
    descendants,
    name_in,
    parse_expression,
    parts,
    text_of,
)

_SIZES = {
    1: r"bool|(?:(?:un)?signed )?char|u?int8_t|(?:__nv_)?fp8_e\dm\d",
    2: r"(?:unsigned )?short|u?int16_t|_*half|_Float16|(?:_*nv_|__hip_)?bfloat16",
    4: r"float|unsigned|(?:unsigned )?int|u?int32_t|_*half2|(?:_*nv_)?bfloat162",
    8: r"double|(?:unsigned )?long long|size_t|u?int64_t|float2|u?int2",
    16: r"float4|u?int4|double2",
}
_ENCLOSING = ("parenthesized_expression", "initializer_list", "argument_list")
_NAMED = ("identifier", "qualified_identifier", "field_expression", "call_expression")
_CHANGING = ("update_expression", "pointer_expression", "gnu_asm_output_operand")

ByPass = dict[int | None, Mask]  # the passes in which it has each value; None is unknown


class Place(NamedTuple):
    """Where an expression's names are looked up, and the arguments of the call that led there."""

    file: File
    position: int
    arguments: Mapping[Declaration, ByPass] = {}


def gathered(pairs: Iterable[tuple[int | None, Mask]], among: Mask) -> ByPass:
    """A pass that is given no value, or two, has an unknown one."""
    found: ByPass = {}
    seen = unknown = 0
    for value, passes in pairs:
        unknown |= passes if value is None else passes & seen & ~found.get(value, 0)
        found[value] = found.get(value, 0) | passes
        seen |= passes
    known = {value: passes & among & ~unknown for value, passes in found.items()}
    known[None] = among & (unknown | ~seen)
    return {value: passes for value, passes in known.items() if passes}


def truth(values: ByPass) -> tuple[Mask, Mask]:
    """The passes in which it is surely true, and surely false."""
    return union(passes for value, passes in values.items() if value), values.get(0, 0)


class Values:
    def __init__(self, names: Names) -> None:
        self.names = names
        self._known: dict[object, ByPass] = {}

    def of(self, file: File, span: Span, among: Mask) -> ByPass:
        return self._of_span(Place(file, span[0]), span, among)

    def of_name_at(self, file: File, name: str, offset: int, among: Mask) -> ByPass:
        """The value of a macro or constant, at an offset of the source."""
        place = Place(file, file.code.position(offset))
        return self._of_texts(place, file.view.expanded(name, offset, among), among)

    def bytes_declared(self, file: File, word: Node, among: Mask) -> ByPass:
        """The size of the arrays that the declaration around a word declares."""
        node = next((x for x in ancestors(word) if x.type == "declaration"), word)
        sizes = {f"sizeof({text_of(child(node, 'type'))}) * (0": among}
        for declarator in node.children_by_field_name("declarator"):
            sizes = {f"{text} + 1": passes for text, passes in sizes.items()}
            for array in descendants(declarator, "array_declarator"):
                size = child(array, "size") if declarator.type == "array_declarator" else None
                values = self.of(file, file.span_of(size), among) if size else {None: among}
                sizes = {
                    f"{a} * {b}": x & y
                    for a, x in sizes.items()
                    for b, y in values.items()
                    if x & y
                }
        place = Place(file, word.start_byte)
        return self._of_texts(place, [(f"{x})", passes) for x, passes in sizes.items()], among)

    def size_of(self, place: Place, type_name: str) -> int | None:
        bare = " ".join(re.sub(r"\w+\s*::|\b(?:const|volatile)\b|[()]", "", type_name).split())
        name = parse_expression(bare)
        found = self.names.resolve(place.file, place.position, name) if name else []
        meant = {text_of(child(x.node, "type")) if x.kind == "alias" else "" for x in found}
        if meant:
            bare = meant.pop().rpartition("::")[2] if len(meant) == 1 else ""
        return next((size for size, names in _SIZES.items() if re.fullmatch(names, bare)), None)

    def seeing(self, file: File, position: int) -> Mask:
        """The passes that compile the text at that position."""
        return file.code.reach(position).maybe

    def readings(self, file: File, span: Span, among: Mask) -> dict[str, Mask]:
        return file.code.readings(*span, among)

    def _of_span(self, place: Place, span: Span, among: Mask) -> ByPass:
        texts = self.readings(place.file, span, among).items()
        return self._of_texts(place._replace(position=span[0]), texts, among)

    def _of_texts(self, place: Place, texts: Iterable[tuple[str, Mask]], among: Mask) -> ByPass:
        found = (self.of_node(place, parse_expression(text), passes) for text, passes in texts)
        return gathered((pair for each in found for pair in each.items()), among)

    def of_node(self, place: Place, node: Node | None, among: Mask) -> ByPass:
        if node is None:
            return {None: among}
        if node.type in ("number_literal", "true", "false"):
            return {evaluate(tokenize(text_of(node))): among}
        if node.type in _ENCLOSING and len(node.named_children) == 1:
            return self.of_node(place, node.named_children[0], among)
        if node.type in ("cast_expression", "compound_literal_expression"):
            is_real = text_of(child(node, "type")) in ("float", "double")
            return self.of_node(place, None if is_real else child(node, "value"), among)
        if node.type == "sizeof_expression":
            return {self.size_of(place, text_of(node).removeprefix("sizeof")): among}
        if node.type in ("unary_expression", "binary_expression", "conditional_expression"):
            return self.of_operation(place, node, among)
        return self.of_name(place, node, among) if node.type in _NAMED else {None: among}

    def of_operation(self, place: Place, node: Node, among: Mask) -> ByPass:
        texts = {"": among}
        for part in node.children:
            options = {text_of(part): among}
            if part.is_named:
                values = self.of_node(place, part, among).items()
                options = {UNKNOWN if x is None else f"({x})": passes for x, passes in values}
            pairs = ((f"{a} {b}", x & y) for a, x in texts.items() for b, y in options.items())
            texts = {text: passes for text, passes in pairs if passes}
        return gathered(((evaluate(tokenize(x)), passes) for x, passes in texts.items()), among)

    def of_name(self, place: Place, node: Node, among: Mask) -> ByPass:
        """The value of a variable, a member or a call."""
        file, position, _ = place
        name = name_in(node)
        if any(isinstance(each, Macro) for each, _ in file.view.predefined(text_of(name))):
            return file.view.values(text_of(node), file.code.piece_at(position).offset, among)
        found = self.names.resolve(file, position, name)
        if not found and text_of(name) in ("min", "max") and len(parts(node, "arguments")) == 2:
            a, b = map(text_of, parts(node, "arguments"))
            choice = f"({a}) {'<' if text_of(name) == 'min' else '>'} ({b}) ? ({a}) : ({b})"
            return self.of_node(place, parse_expression(choice), among)
        is_type = name.type == "primitive_type" or any(each.kind == "alias" for each in found)
        if node.type == "call_expression" and (is_type or text_of(name) == "static_cast"):
            is_real = re.search(r"\b(?:float|double)\b", text_of(child(node, "function")))
            return self.of_node(place, None if is_real else child(node, "arguments"), among)
        pairs: list[tuple[int | None, Mask]] = []
        for each in (x for x in found if x.kind != "prototype") if is_unambiguous(found) else ():
            if passes := among & self.seeing(each.file, each.name.start_byte):
                pairs += self._of_declaration(place, node, each, passes).items()
        return gathered(pairs, among)

    def _of_declaration(self, place: Place, use: Node, found: Declaration, among: Mask) -> ByPass:
        if found in place.arguments:
            return gathered(place.arguments[found].items(), among)
        is_local = not found.is_global and found.kind != "function"
        arguments = dict(place.arguments) if is_local else {}
        function = found.file.function_at(found.name.start_byte)
        if found.kind == "function" and function:
            for parameter, given in zip(function.parameters, parts(use, "arguments"), strict=False):
                name = name_in(child(parameter, "declarator") or parameter)
                if declared := found.file.declared_by(name):
                    arguments[declared] = self.of_node(place, given, among)
        key = (found, among, str(list(arguments.values())))
        if (found, among) in self._known:  # it is made from itself, or calls itself
            return {None: among}
        if key not in self._known:
            self._known[found, among] = {}
            inner = Place(found.file, found.name.start_byte, arguments)
            self._known[key] = gathered(self._defined(inner, found, among), among)
            del self._known[found, among]
        return self._known[key]

    def _defined(
        self, place: Place, found: Declaration, among: Mask
    ) -> Iterator[tuple[int | None, Mask]]:
        file, value = found.file, found.value
        if found.kind == "function":
            results: list[tuple[int | None, Mask]] = []
            self._run(place, child(found.node, "body"), among, results)
            yield from results
        elif found.kind == "template":
            yield from self._instantiated(found, among)
        elif value and found.node.type == "enumerator":
            yield from self._of_span(place, file.span_of(value), among).items()
        elif value and found.kind == "variable" and self._is_never_assigned(found):
            start = file.span_of(value)[0]
            *_, (end, _) = (value.end_byte, 0), *file.code.statement_ends(start, found.reach.maybe)
            yield from self._of_span(place, (start, end), among).items()

    def _run(
        self, place: Place, node: Node | None, among: Mask, results: list[tuple[int | None, Mask]]
    ) -> Mask:
        """Adds what a statement returns to `results`. Returns the passes that go on after it."""
        running = among & self.seeing(place.file, node.start_byte) if node else 0
        if not node or not running:
            return among
        if node.type in ("compound_statement", "else_clause"):
            for each in node.named_children:
                running = self._run(place, each, running, results)
            return running | among & ~self.seeing(place.file, node.start_byte)
        if node.type == "return_statement" and node.named_children:
            span = place.file.span_of(node.named_children[0])
            results += self._of_span(place, span, running).items()
            return among & ~running
        if node.type == "if_statement" and (test := child(child(node, "condition"), "value")):
            true, false = truth(self._of_span(place, place.file.span_of(test), running))
            on = self._run(place, child(node, "consequence"), running & ~false, results)
            on |= self._run(place, child(node, "alternative"), running & ~true, results)
            return on | among & ~running
        if node.type != "declaration" and any(place.file.code.find("return", *node.byte_range)):
            results.append((None, running))
        return among

    def _instantiated(self, found: Declaration, among: Mask) -> Iterator[tuple[int | None, Mask]]:
        """The arguments that a function template is given for this parameter."""
        function = found.file.function_at(found.scope.end_byte - 1)
        if not function or function.node.parent != found.scope:
            return
        index = parts(found.scope, "parameters").index(found.node)
        for file in self.names.files_to_search(function.name, function.file):
            for name in (x for x in file.mentions(function.name) if not file.declared_by(x)):
                given = parts(built_on(name).get("template_function"), "arguments")[index:]
                span = file.span_of(given[0]) if given else (0, 0)
                yield from self.of(file, span, among & self.seeing(file, name.start_byte)).items()

    def _is_never_assigned(self, found: Declaration) -> bool:
        qualifiers = set(map(text_of, found.node.children))
        if found.scope.type != "compound_statement" or qualifiers & {"const", "constexpr"}:
            is_shared = found.node.type != "field_declaration" or "static" in qualifiers
            return is_shared and bool(qualifiers & {"const", "constexpr"})
        later = found.file.mentions(text_of(found.name), found.name.end_byte, found.scope.end_byte)
        return not any(map(self._may_change, later))

    def _may_change(self, name: Node) -> bool:
        use = name.parent or name
        if use.type == "parenthesized_expression":
            return self._may_change(use)
        if use.type == "argument_list" and use.parent:
            index, callee = use.named_children.index(name), text_of(name_in(use.parent))
            callees = self.names.functions(callee)
            taking = (text_of(x) for each in callees for x in each.parameters[index : index + 1])
            return callee in ("tie", "swap") or any("&" in x and "const" not in x for x in taking)
        if use.type == "init_declarator":
            return text_of(child(use, "declarator")).startswith("&")
        is_read_into = text_of(child(use, "operator")) == ">>" and name == child(use, "right")
        is_assigned = use.type == "assignment_expression" and name == child(use, "left")
        return is_assigned or is_read_into or use.type in _CHANGING or use.has_error
