"""YAML to a tree of raw text with positions.

PyYAML's own values will not do: it reads 12.10 as 12.1 and 070 as 56, and lets a duplicate key
win. Building from events also lets us stop at a limit before the parser has done the work.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from ..errors import ArchgenError, Place, quoted, syntax_fix
from ..files import Input

MAX_DEPTH = 20
MAX_NODES = 200_000
MAX_CHARACTERS = 4 << 20

_TOO_DEEP = f"nested more than {MAX_DEPTH} levels deep; flatten it"
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_PLAIN_TAGS = {f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "map", "seq")}


class Node(NamedTuple):
    """A scalar, a list or a mapping: exactly one of `text`, `items` and `pairs` is set."""

    place: Place
    text: str | None = None
    items: "list[Node] | None" = None
    pairs: "list[tuple[Node, Node]] | None" = None
    plain: bool = False  # an unquoted scalar
    flow: bool = False  # a collection in brackets or braces

    @property
    def is_null(self) -> bool:
        return self.plain and self.text in ("null", "Null", "NULL", "~")

    @property
    def is_blank(self) -> bool:
        return self.plain and self.text == ""


def parse_yaml(source: Input) -> Node | None:
    """The file's one document, or None if it has no content."""
    try:
        return _Builder(source).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(source, error) from None
    except yaml.reader.ReaderError as error:
        raise source.not_utf8(error.position) from None


def _syntax_error(source: Input, error: yaml.MarkedYAMLError) -> ArchgenError:
    mark, opening = error.problem_mark, error.context_mark
    line, column = (mark.line, mark.column) if mark else (0, 0)
    place = Place(source.name, line + 1, column + 1)
    if "nesting depth" in str(error.problem):  # the scanner reads ahead, and has a limit too
        return ArchgenError(_TOO_DEEP, place)
    message = f"not valid YAML: {error.problem}"
    if opening and opening.line != line:
        message += f" ({error.context} from line {opening.line + 1})"
    # A key that lacks its ": " runs on, so the parser may stop only on the next line.
    written = b"".join(source.data.splitlines()[max(line - 1, 0) : line + 1]).decode(
        "utf-8-sig", "replace"
    )
    usual = "check the indentation, brackets and quotes"
    fix = syntax_fix(written, "indent with spaces, not tabs" if "\t" in written else usual)
    return ArchgenError(f"{message}; {fix}", place)


class _Builder:
    def __init__(self, source: Input) -> None:
        self.name = source.name
        self.events: Iterator[Any] = yaml.parse(source.data, LOADER)
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        # Both count an alias as all that it stands for.
        self.nodes = 0
        self.characters = 0

    def document(self) -> Node | None:
        root = None
        for event in self.events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            node = self.node(event, 0)
            if node.is_blank:
                continue
            if root:
                raise ArchgenError("a second document; give each its own file", node.place)
            root = node
        return root

    def node(self, event: Any, depth: int) -> Node:
        place = Place(self.name, event.start_mark.line + 1, event.start_mark.column + 1)
        if depth > MAX_DEPTH:
            raise ArchgenError(_TOO_DEEP, place)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                raise ArchgenError(f"the alias *{event.anchor} needs an anchor before it", place)
            node, nodes, characters = self.anchors[event.anchor]
            self.count(nodes, characters, place)
            return node
        if event.tag and event.tag not in _PLAIN_TAGS:
            raise ArchgenError(f"the tag {quoted(event.tag)} has no meaning here; remove it", place)

        nodes, characters = self.nodes, self.characters
        self.count(1, len(getattr(event, "value", "")), place)
        if isinstance(event, yaml.ScalarEvent):
            node = Node(place, text=event.value, plain=not event.style and not event.tag)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node(place, items=list(self.children(depth)), flow=bool(event.flow_style))
        else:
            children = self.children(depth)
            pairs = _with_merges(list(zip(children, children, strict=True)))
            node = Node(place, pairs=pairs, flow=bool(event.flow_style))
        if event.anchor:
            self.anchors[event.anchor] = (node, self.nodes - nodes, self.characters - characters)
        return node

    def children(self, depth: int) -> Iterator[Node]:
        for event in self.events:
            if isinstance(event, yaml.CollectionEndEvent):
                return
            yield self.node(event, depth + 1)

    def count(self, nodes: int, characters: int, place: Place) -> None:
        self.nodes += nodes
        self.characters += characters
        if self.nodes > MAX_NODES or self.characters > MAX_CHARACTERS:
            raise ArchgenError(
                f"more than {MAX_NODES} values or {MAX_CHARACTERS >> 20} MiB of text "
                f"once aliases are expanded; use fewer aliases",
                place,
            )


def _with_merges(pairs: list[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
    """Applies YAML's `<<` key: written keys win, then earlier merged mappings."""
    result = [(key, value) for key, value in pairs if key.text != "<<"]
    seen = {key.text for key, _ in result}
    for value in (value for key, value in pairs if key.text == "<<"):
        for merged in value.items or [value]:
            if merged.pairs is None:
                raise ArchgenError("<< needs a mapping, or an alias of one", merged.place)
            result += [pair for pair in merged.pairs if pair[0].text not in seen]
            seen.update(key.text for key, _ in merged.pairs)
    return result
