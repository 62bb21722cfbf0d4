"""One file as some translation unit sees it: its text, its tree, and what it declares."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeVar, cast

from tree_sitter import Node

from ..preprocessor.source import words_in
from ..preprocessor.targets import Mask, TargetSet
from ..preprocessor.view import Reach, View
from .code import Code, Span
from .syntax import (
    ancestors,
    built_on,
    child,
    descendants,
    name_in,
    parsable,
    parse,
    parts,
    qualifier,
    text_of,
)

T = TypeVar("T")
C = TypeVar("C")

Kind = Literal["function", "prototype", "variable", "parameter", "template", "class", "alias"]
# "unknown" has a macro in its heading that nothing defines.
Space = Literal["kernel", "device", "host", "unknown"]

CASTS = ("static_cast", "reinterpret_cast", "const_cast")
CLASSES = ("struct_specifier", "class_specifier")
_KINDS: dict[str, Kind] = {
    "function_definition": "function",
    **dict.fromkeys(("declaration", "field_declaration", "enumerator"), "variable"),
    **dict.fromkeys(("parameter_declaration", "optional_parameter_declaration"), "parameter"),
    **dict.fromkeys(("for_range_loop", "optional_type_parameter_declaration"), "parameter"),
    **dict.fromkeys(("alias_declaration", "type_definition"), "alias"),
}
_GLOBAL_SCOPES = ("translation_unit", "declaration_list")
_SCOPES = (*_GLOBAL_SCOPES, "field_declaration_list", "compound_statement", "for_statement")
_BLANKS = re.compile(rb"\s*")
_DEVICE_CODE = re.compile(
    r"\b(?:threadIdx|blockIdx|asm|atomic[A-Z]\w+|__(?!func__|[A-Z])\w+(?=\())\b"
)


def is_device_code(code: str) -> bool:
    """NVRTC's sources, and a macro that we cannot see, make device functions with no mark."""
    return "<<<" not in code and bool(_DEVICE_CODE.search(code))


@dataclass(eq=False)
class Function:
    """A function's definition. Lambdas are part of the function that they are written in."""

    file: "File"
    node: Node
    body: Node
    name: str
    start: int
    space: Space
    is_template: bool  # or inside one
    is_unparsed: bool

    @property
    def identity(self) -> tuple[Path, int]:
        return self.file.source.path, self.file.code.offset(self.body.start_byte)

    @property
    def heading(self) -> str:
        return self.file.code.text[self.start : self.body.start_byte]

    def runs_on_the_host(self, position: int) -> bool:
        is_host = self.space == "host" and "constexpr" not in self.heading
        code = self.file.code.text[slice(*self.body.byte_range)]
        return is_host and not self.file.is_in_device_lambda(position) and not is_device_code(code)

    @cached_property
    def reach(self) -> Reach:
        return self.file.code.reach(self.body.start_byte)

    @cached_property
    def declaration(self) -> "Declaration | None":
        return self.file.declared_by(name_in(child(self.node, "declarator") or self.node))

    @cached_property
    def owner(self) -> str:
        return self.declaration.owner if self.declaration else ""

    @cached_property
    def parameters(self) -> list[Node]:
        around = built_on(name_in(child(self.node, "declarator") or self.node))
        listed = parts(around.get("function_declarator"), "parameters")
        return [each for each in listed if text_of(each) != "void"]


@dataclass(frozen=True)
class Declaration:
    file: "File"
    kind: Kind = field(compare=False)
    name: Node
    declarator: Node = field(compare=False)  # the name, with all that is built on it
    node: Node = field(compare=False)
    scope: Node = field(compare=False)

    @cached_property
    def reach(self) -> Reach:
        return self.file.code.reach(self.name.start_byte)

    @cached_property
    def is_global(self) -> bool:
        return self.scope.type in _GLOBAL_SCOPES

    @cached_property
    def owner(self) -> str:
        """The class or namespace that it belongs to."""
        named = qualifier(self.name) or child(self.scope.parent, "name")
        return text_of(name_in(named)) if named else ""

    @property
    def value(self) -> Node | None:
        if self.kind == "variable" and self.declarator.type == "function_declarator":
            return child(self.declarator, "parameters")  # as in `dim3 block(size);`
        role = "value" if self.node.type == "enumerator" else "default_value"
        following = self.declarator.next_named_sibling  # a field may declare several names
        is_its_own = following in self.node.children_by_field_name(role)
        return child(self.declarator, "value") or (following if is_its_own else None)


class File:
    def __init__(self, view: View, targets: TargetSet, span: Span | None = None) -> None:
        self.view, self.source, self.targets = view, view.source, targets
        self.span = span or (0, len(view.source.text))
        self.unparsed: set[int] = set()  # the offsets of the bodies that the parser stumbled on
        self.unfollowed: set[int] = set()  # and of those with too many callers to follow
        self._functions: dict[int, Function] = {}
        self.known: dict[object, Any] = {}  # what has been worked out about it

    def listed(self, find: Callable[..., Iterable[T]], *arguments: Hashable) -> list[T]:
        """What `find(file, *arguments)` yields, found once for all units that share the file."""
        key = (find, *arguments)
        if key not in self.known:
            self.known[key] = list(find(self, *arguments))
        return cast(list[T], self.known[key])

    def remembered(self, find: Callable[["File", C], Iterable[T]], context: C) -> list[T]:
        """The same for `find(file, context)`, where the first unit's context serves all."""
        if find not in self.known:
            self.known[find] = list(find(self, context))
        return cast(list[T], self.known[find])

    def excerpt(self, start: int, end: int, passes: Mask) -> "File":
        """The source between two offsets as a file of its own, which those passes reach."""
        view = replace(self.view, starts=[0], reaches=[Reach(passes, passes)], chains=[])
        return File(view, self.targets, (start, end))

    def with_live(self, start: int, end: int) -> "File":
        """The file; or if no pass reaches the source between two offsets, an excerpt of that."""
        return self if self.view.at(start).maybe else self.excerpt(start, end, self.targets.passes)

    def nodes_between(self, start: int, end: int) -> list[Node]:
        """The statements or declarations between two offsets."""
        first, last = self.code.position(start), self.code.position(end)
        around = self.nodes_around(first)
        block = next((x for x in around if x.start_byte < first and last <= x.end_byte), around[-1])
        node, found = block.first_named_child_for_byte(first), []
        while node and node.start_byte < last:
            found.append(node)
            node = node.next_named_sibling
        return found

    def called_between(self, start: int, end: int) -> set[str]:
        """The names of the functions that are called there, without the compiler's own."""
        calls = (
            x for y in self.nodes_between(start, end) for x in descendants(y, "call_expression")
        )
        names = (text_of(x) for x in map(name_in, calls) if x.type != "primitive_type")
        return {x for x in names if not x.startswith("__") and x not in CASTS}

    @cached_property
    def code(self) -> Code:
        return Code(self.view, self.targets, self.span)

    @cached_property
    def names(self) -> frozenset[str]:
        """Those that it spells, or that its macros do."""
        added = words_in(" ".join(self.view.macro_bodies())) - self.source.names
        return self.source.names | added if added else self.source.names

    @property
    def has_kernel(self) -> bool:
        return "__global__" in self.names

    @cached_property
    def _parsed(self) -> tuple[bytes, Node]:
        text = parsable(self.code)
        return text, parse(text)

    def node_at(self, position: int) -> Node:
        root = self._parsed[1]
        return root.descendant_for_byte_range(position, position + 1) or root

    def nodes_around(self, position: int) -> list[Node]:
        """From the innermost to the root."""
        # From the top down, since tree-sitter finds each `parent` by a search from the root.
        node, found = self.node_at(position), [self._parsed[1]]
        while found[-1] != node and (inner := found[-1].child_with_descendant(node)):
            found.append(inner)
        return found[::-1]

    def span_of(self, node: Node) -> Span:
        """The node's span, with what the parser was not shown on either side of it."""
        text, start = self._parsed[0], node.start_byte
        while text[start - 1 : start].isspace():
            start -= 1
        return start, self._past_blanks(node.end_byte)

    def macros_in(self, span: Span) -> set[str]:
        """The macros that were expanded there, directly or by other macros."""
        pieces = [x for _, x in self.code.pieces_in(*span) if x.macro]
        return {name for x in pieces for name in self.view.macros_behind(x.macro, x.offset)}

    def _past_blanks(self, position: int) -> int:
        found = _BLANKS.match(self._parsed[0], position)
        return found.end() if found else position

    def function_at(self, position: int) -> Function | None:
        """The function whose heading or body holds the position."""
        around = self.nodes_around(self._past_blanks(position))
        for index, node in reversed(list(enumerate(around))):
            if node.type == "function_definition" and (body := child(node, "body")):
                if node.id not in self._functions:
                    self._functions[node.id] = self._function(node, body, around[index:])
                return self._functions[node.id]
        self.unparsed.update(self.code.offset(x.start_byte) for x in around if x.is_error)
        return None

    def _function(self, node: Node, body: Node, around: list[Node]) -> Function:
        start, name = self.span_of(node)[0], text_of(name_in(child(node, "declarator") or node))
        heading = self.code.text[start : body.start_byte]
        owner = next((child(each, "name") for each in around if each.type in CLASSES), None)
        is_constructor = owner is not None and text_of(name_in(owner)) == name.lstrip("~")
        has_macro = any(each.has_error for each in node.children if each != body) or (
            is_constructor == bool(child(node, "type"))
        )
        space: Space = "unknown" if has_macro else "host"
        if re.search(r"__global__|\(\(global\b", heading):
            space = "kernel"
        elif re.search(r"__device__|\(\(device\b", heading):
            space = "device"
        is_unparsed = body.has_error and "(ERROR" in str(body)  # a missing semicolon does no harm
        if is_unparsed:
            self.unparsed.add(self.code.offset(body.start_byte))
        is_template = any(
            parts(x, "parameters") for x in around if x.type == "template_declaration"
        )
        return Function(self, node, body, name, start, space, is_template, is_unparsed)

    def is_in_device_lambda(self, position: int) -> bool:
        lambdas = (x for x in self.nodes_around(position) if x.type == "lambda_expression")
        headings = (self.code.text[x.start_byte : x.children[-1].start_byte] for x in lambdas)
        return any("__device__" in each for each in headings)

    def mentions(self, name: str, start: int = 0, end: int | None = None) -> Iterator[Node]:
        nodes = map(self.node_at, self.code.find(name, start, end))
        return (each for each in nodes if each.end_byte - each.start_byte == len(name))

    def declarations(self, name: str, start: int = 0, end: int | None = None) -> list[Declaration]:
        return self.listed(_declarations, name, start, end)

    def declared_by(self, name: Node) -> Declaration | None:
        """The declaration that a name stands in; None if this is a use of it."""
        around = built_on(name)
        *_, declarator = around.values()
        node = declarator.parent or declarator
        kind = _KINDS.get(node.type)
        if classes := [around[x] for x in CLASSES if x in around and child(around[x], "body")]:
            kind, node = "class", classes[0]
        elif node.type in ("type_parameter_declaration", "variadic_type_parameter_declaration"):
            kind = "template"
        elif declarator not in (*node.children_by_field_name("declarator"), child(node, "name")):
            return None
        if kind in ("parameter", "template") and node.type != "for_range_loop":
            scope = next(x for x in ancestors(node) if not x.type.endswith(("_list", "declarator")))
            kind = "template" if scope.type == "template_declaration" else kind
        else:
            scope = next((x for x in ancestors(node) if x.type in _SCOPES), self._parsed[1])
        if kind == "variable" and "function_declarator" in around and scope.type in _SCOPES[:3]:
            kind = "prototype"
        return Declaration(self, kind, name, declarator, node, scope) if kind else None


def _declarations(file: File, name: str, start: int, end: int | None) -> Iterator[Declaration]:
    return filter(None, map(file.declared_by, file.mentions(name, start, end)))
