"""What a name refers to, anywhere in a translation unit."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from ..files import is_compiled
from ..preprocessor.source import Source, occurrences
from ..preprocessor.targets import union
from .code import Span
from .file import CASTS, Declaration, File, Function
from .index import Index
from .syntax import (
    built_on,
    child,
    descendants,
    name_in,
    parse_expression,
    parts,
    qualifier,
    text_of,
)

IDENTIFIERS = ("identifier", "field_identifier", "type_identifier", "namespace_identifier")
MAX_FILES_NAMING = 12  # in one unit
# Around a name, which is written as @: after a type, or as an enumerator, or outside its class.
_DECLARING = re.compile(
    r"(?:\w(?<!return)(?<!else)|[>*&}])@\s*[=({<;:\[,]|[{,]@\s*=|::@\s*\([^;]*$"
)
_WORD = re.compile(r"\w+|<<<")


class Location(NamedTuple):
    source: Source
    offset: int


class Names:
    def __init__(self, root: File, files: list[File], index: Index, is_large: bool) -> None:
        self.root, self.files, self.is_large = root, files, is_large
        self.is_cut_short = is_large  # some name has too many meanings to be looked up
        self.index, self.guesses = index, index.guesses
        self._included = set(files) - {root}
        index.add([each for each in files if each is not root])
        self.files_naming = cache(self._files_naming)
        self.declarations = cache(self._declarations)
        self._is_near = cache(self._judge_nearness)
        self.functions = cache(self._functions)

    def _files_naming(self, name: str) -> list[File]:
        headers = [x for x in self.index.headers_naming(name) if x in self._included]
        return [*headers, self.root] if name in self.root.names else headers

    def is_too_common(self, name: str) -> bool:
        """Only types could tell the many meanings of a name such as `copy` or `Params` apart."""
        return len(self.files_naming(name)) > MAX_FILES_NAMING

    def files_to_search(self, name: str, own: File) -> list[File]:
        """Those that may use a name from that file, as far as the limits allow."""
        files = self.files_naming(name)
        if self.is_too_common(name):
            return [each for each in files if each in (own, self.root)]
        return [x for x in files if x is own or self._is_near(x)] if self.is_large else files

    def _judge_nearness(self, file: File) -> bool:
        root = self.root.source
        is_beside = is_compiled(root.path) and file.source.path.is_relative_to(root.folder)
        return is_beside or file.has_kernel or file is self.root

    def _declarations(self, name: str) -> list[Declaration]:
        """Those in namespaces and classes."""
        is_hopeless = self.is_large and self.is_too_common(name)
        files = [] if is_hopeless else self.files_naming(name)
        files = [file for file in files if file.listed(_may_declare, name)]
        if is_hopeless or len(files) > (2 if self.is_large else MAX_FILES_NAMING):
            files, self.is_cut_short = [self.root], True
        return [x for file in files for x in file.listed(_outer, name)]

    def _functions(self, name: str) -> list[Function]:
        found = (each for each in self.declarations(name) if each.kind == "function")
        return list(filter(None, (x.file.function_at(x.name.start_byte) for x in found)))

    def resolve(self, file: File, position: int, name: Node) -> list[Declaration]:
        """The declarations that a name, as `k`, `A::k` or `a.k`, may refer to at that position."""
        word = text_of(name)
        if name.type == "field_identifier":
            return [] if self.is_large else [x for x in self.declarations(word) if not x.is_global]
        if owner := text_of(qualifier(name)):
            found = self.declarations(word)
            return [x for x in found if x.owner == owner or x.node.type == "enumerator"]
        if found := visible(file, position, word) or _in_its_namespace(file, position, word):
            return found
        return [each for each in self.declarations(word) if each.is_global]

    def is_built_in(self, file: File, name: Node) -> bool:
        return name.type != "field_identifier" and not self.resolve(file, name.start_byte, name)

    def locations(self, file: File, position: int, word: str = "") -> list[Location]:
        """Where the word at a position is written. If a macro spells it, that comes first."""
        piece, source = file.code.piece_at(position), file.source
        used = Location(source, file.code.offset(position))
        found = _WORD.match(file.code.text, position)
        if not piece.macro or not found:
            return [used]
        if (given := source.code.find(found[0], piece.offset, piece.end_offset)) >= 0:
            return [Location(source, given)]
        macros = [piece.macro]
        for macro in macros:
            for other in self.files_naming(macro):
                for directive, name, (body, _), reach in other.view.defines:
                    if name != macro or not reach.maybe & piece.reach.maybe:
                        continue
                    if found[0] in body and word in body:
                        offset = other.source.text.find(found[0], directive.start)
                        return [Location(other.source, offset), used]
                    macros += {x for x in _WORD.findall(body) if file.view.is_macro(x)} - {*macros}
        return [used]

    def spelled_behind(self, file: File, span: Span) -> frozenset[str]:
        """All names that an expression is made from, those of macros included."""
        spelled = file.macros_in(span)
        for node in map(parse_expression, file.code.readings(*span, file.targets.passes)):
            for _, name, found in self.behind(file, node, span[0]) if node else ():
                values = [(x.file, x.value.byte_range) for x in found if x.value]
                spelled = spelled.union([text_of(name)], *(x.macros_in(at) for x, at in values))
        return frozenset(spelled)

    def operands(self, file: File, nodes: list[Node]) -> Iterator[tuple[str, Span]]:
        """The names and macros in those expressions, then in the locals that they are made from."""
        for node in (nodes := list(nodes)):
            macros: dict[tuple[str, int], Span] = {}
            for (start, end), piece in file.code.pieces_in(*file.span_of(node)):
                key = (piece.macro, piece.offset)
                macros[key] = (macros.get(key, (start,))[0], end)
            yield from ((name, span) for (name, _), span in macros.items() if name)
            for name in descendants(node, "identifier", "type_identifier"):
                *_, whole = built_on(name).values()
                yield text_of(name), whole.byte_range
                local = visible(file, name.start_byte, text_of(name))
                nodes += [each.value for each in local if each.value and each.value not in nodes]

    def behind(
        self, file: File, node: Node, position: int | None = None
    ) -> Iterator[tuple[File, Node, list[Declaration]]]:
        """The names in an expression, and in the variables and functions that it is made from.

        `position` is where the expression stands, if it is no part of the file's tree.
        """
        pending, seen = [(file, node, position)], set()
        for file, node, position in pending:
            for name in descendants(node, *IDENTIFIERS):
                found = self.resolve(file, position or name.start_byte, name)
                yield file, name, found
                for each in found if is_unambiguous(found) else ():
                    source = child(each.node, "body") if each.kind == "function" else each.value
                    if source and each not in seen:
                        seen.add(each)
                        pending.append((each.file, source, None))


def _may_declare(file: File, name: str) -> Iterator[bool]:
    """Most files only use a name, which shows without parsing them."""
    code = file.source.code if name in file.source.names else file.code.text
    for start in occurrences(name, code):
        before = code[max(start - 80, 0) : start].rstrip()[-8:]
        if _DECLARING.search(f"{before}@{code[start + len(name) : start + len(name) + 80]}"):
            yield True
            return


def _outer(file: File, name: str) -> Iterator[Declaration]:
    found = file.declarations(name)
    return (x for x in found if x.is_global or x.scope.type == "field_declaration_list")


def _in_its_namespace(file: File, position: int, name: str) -> list[Declaration]:
    """The variables of a namespace around the position, which hide those of any other."""
    found = file.listed(_outer, name) if file.listed(_may_declare, name) else []
    found = [x for x in found if x.is_global and x.kind == "variable" and x.owner]
    return _innermost([x for x in found if position in range(*x.scope.byte_range)])


def _innermost(found: list[Declaration]) -> list[Declaration]:
    start = max((each.scope.start_byte for each in found), default=0)
    return [each for each in found if each.scope.start_byte == start]


def is_unambiguous(declarations: list[Declaration]) -> bool:
    """Whether no pass sees two definitions."""
    masks = [each.reach.maybe for each in declarations if each.kind != "prototype"]
    return union(masks).bit_count() == sum(each.bit_count() for each in masks)


def visible(file: File, position: int, name: str) -> list[Declaration]:
    """The name's declarations in the innermost block, function or class around the position."""
    for outer in file.nodes_around(position):
        if outer.type in ("function_definition", "template_declaration", "field_declaration_list"):
            found = [
                each
                for each in file.declarations(name, *outer.byte_range)
                if each.scope.start_byte <= position < each.scope.end_byte
                and not each.is_global
                and (each.name.start_byte <= position or outer.type == "field_declaration_list")
            ]
            if found:
                return _innermost(found)
    return []


def stated_type(node: Node | None) -> str:
    """The type that a declaration states, without pointers, qualifiers or template arguments."""
    stated = child(node, "type")
    return text_of(name_in(stated)) if stated else ""


def type_of(file: File, node: Node) -> str:
    """The same for an expression, as far as a literal, a cast or a local declaration shows it."""
    text = text_of(node)
    if node.type == "number_literal":
        return "int" if "." not in text else "float" if text.endswith("f") else "double"
    if node.type == "identifier":
        stated = {stated_type(each.node) for each in visible(file, node.start_byte, text)}
        return stated.pop() if len(stated) == 1 else ""
    if node.type in ("cast_expression", "compound_literal_expression"):
        return stated_type(child(node, "type")) or stated_type(node)
    if node.type == "call_expression" and text_of(name_in(node)) in CASTS:
        return stated_type(next(iter(parts(child(node, "function"), "arguments")), None))
    is_derived = node.type in ("pointer_expression", "subscript_expression", "binary_expression")
    if (is_derived or node.type == "parenthesized_expression") and node.named_children:
        return type_of(file, node.named_children[0])
    return ""
