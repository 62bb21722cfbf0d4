"""Parses C++ with tree-sitter. One tree serves all passes."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

import tree_sitter_cuda
from tree_sitter import Language, Node, Parser

from .code import Code

# The grammar takes these only in some places, so they are left out and read from the text.
_QUALIFIERS = ("__host__", "__device__", "__global__", "__forceinline__", "__grid_constant__")
_ATTRIBUTES = {"__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__attribute__"}
_ATTRIBUTES |= {"__align__", "alignas", "_Pragma"}
# A macro of an unseen header that stands before a loop.
_STRAY_WORD = re.compile(rb"\n[ \t]*+(?!else\b|do\b)\w++(?=\s++for\b)")
# A macro whose last argument is a statement, up to that argument. It is read as a block.
_MACRO_CALL = re.compile(r"\b(?!NV_)([A-Z][A-Z\d_]++)\s*+\((?:[^,;{}<()]*+(?:\(\))?,)*+")
_AFTER_A_STATEMENT = re.compile(r";\s*+\)")
_ENDS_IN_A_STATEMENT = re.compile(r";[\s)]*+$")
_DECLARATORS = {
    **dict.fromkeys(("qualified_identifier", "template_function", "template_method"), "name"),
    **dict.fromkeys(("template_type", "struct_specifier", "class_specifier"), "name"),
    **dict.fromkeys(("init_declarator", "pointer_declarator", "array_declarator"), "declarator"),
    "function_declarator": "declarator",
    "field_expression": "field",
    "call_expression": "function",
}
_WRAPPERS = {"reference_declarator", "parenthesized_declarator", "dependent_name"}
_WRAPPERS |= {"nested_namespace_specifier"}


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_cuda.language()))


@lru_cache(maxsize=64)  # units may see one header under different macros, and alike
def parse(text: bytes) -> Node:
    return _parser().parse(text).root_node


@lru_cache(maxsize=1 << 12)
def parse_expression(text: str) -> Node | None:
    """The tree of one expression. What follows a comma or a semicolon is left out."""
    root = _parser().parse(f"{{_ = {text.partition(';')[0]};}}".encode(errors="replace")).root_node
    node = root.named_descendant_for_byte_range(1, 2)
    return None if root.has_error or not node or not node.parent else child(node.parent, "right")


def parsable(code: Code) -> bytes:
    """The text, with spaces in place of what would mislead the parser."""
    text = bytearray(code.text.encode("ascii", "replace").replace(b'R"', b' "'))  # no raw strings

    def blank(start: int, end: int) -> None:
        text[start:end] = b" " * (end - start)

    for name in (*_QUALIFIERS, *_ATTRIBUTES):
        for start in code.find(name):
            arguments = code.arguments(start + len(name)) if name in _ATTRIBUTES else []
            blank(start, arguments[-1][1] + 1 if arguments else start + len(name))
    for span in (*code.alternatives, *(each.span() for each in _STRAY_WORD.finditer(text))):
        blank(*span)
    for call in _MACRO_CALL.finditer(code.text) if _AFTER_A_STATEMENT.search(code.text) else ():
        arguments = code.arguments(call.end(1))
        if arguments and _ENDS_IN_A_STATEMENT.search(code.text, *arguments[-1]):
            text[call.start() : call.end()] = b"{".ljust(len(call[0]))
            text[arguments[-1][1]] = ord("}")
    for start, arguments in code.target_calls:
        end = arguments[-1][1]
        bodies = [(a, text[a:b]) for (a, b), _ in code.target_blocks if start < a and b <= end]
        text[start : end + 1] = b"{".ljust(end - start) + b"}"
        for first, body in bodies:
            statements = re.sub(rb"(?s)^(\s*)\((.*)\)(\s*)$", rb"\1 \2 \3", body)
            text[first - 1 : first + len(body)] = b";" + statements
    for chain in reversed(code.view.chains):
        # Of branches that each open a brace, or are each part of one statement, the first stays.
        starts = [code.position(x.directive.end) for x in chain.branches if x.reach.maybe]
        if len(starts) > 1 and not _stands_alone(text[starts[0] : starts[1]]):
            blank(starts[1], code.position(chain.end))
        # A brace that only some passes see must not make a block of what all of them see.
        if len(starts) == 1 and chain.untaken.maybe and len(chain.branches) == 1:
            span = starts[0], code.position(chain.end)
            if text.count(b"{", *span) != text.count(b"}", *span):
                blank(*span)
    return bytes(text)


def _stands_alone(text: bytearray) -> bool:
    is_balanced = text.count(b"{") == text.count(b"}") and text.count(b"(") == text.count(b")")
    return is_balanced and (b";" in text or b"{" in text or not text.strip())


def child(node: Node | None, field: str) -> Node | None:
    return node.child_by_field_name(field) if node else None


def parts(node: Node | None, field: str = "") -> list[Node]:
    """The named children of the node, or of one of its fields."""
    node = child(node, field) if field else node
    return node.named_children if node else []


def text_of(node: Node | None) -> str:
    return " ".join(node.text.decode().split()) if node and node.text else ""


def is_if_constexpr(node: Node | None) -> bool:
    return node is not None and node.type == "if_statement" and node.children[1].type == "constexpr"


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def descendants(node: Node, *types: str) -> Iterator[Node]:
    """Those of these types, the node included, in the order of the text."""
    pending = [node]
    while pending:
        node = pending.pop()
        pending += reversed(node.named_children)
        if node.type in types:
            yield node


def _inner(node: Node) -> Node | None:
    if node.type in _WRAPPERS:
        return next(reversed(node.named_children), None)
    return child(node, _DECLARATORS[node.type]) if node.type in _DECLARATORS else None


def name_in(node: Node) -> Node:
    """The name that a declarator declares, or the last name of `a.b::c<d>(e)`."""
    while inner := _inner(node):
        node = inner
    return node


def built_on(name: Node) -> dict[str, Node]:
    """The reverse of `name_in`: the nodes around a name, by type, from the inside out."""
    found = {name.type: name}
    while (parent := name.parent) and _inner(name := parent) == next(reversed(found.values())):
        if parent.type in found and parent.type in ("call_expression", "field_expression"):
            break
        found.pop(parent.type, None)
        found[parent.type] = parent
    return found


def qualifier(name: Node) -> Node | None:
    """The `b` of `a::b::name`."""
    holder = next(x for x in ancestors(name) if not x.type.startswith(("template_", "dependent_")))
    is_last = holder.type == "qualified_identifier" and name_in(holder) == name
    return name_in(scope) if is_last and (scope := child(holder, "scope")) else None
