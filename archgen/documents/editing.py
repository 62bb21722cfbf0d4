"""Puts one entry into an overlay, and leaves the rest of its text as it is."""

import codecs
import re
import textwrap
from collections.abc import Callable, Sequence
from typing import Any

import yaml

from ..errors import ArchgenError
from ..files import Input
from .yaml_tree import LOADER, Node, parse_yaml

Replaces = Callable[[Node, Node], bool]


def nested(keys: Sequence[str], block: str) -> str:
    """The lines of an entry, under those keys."""
    for key in reversed(keys):
        block = f"{key}:\n{textwrap.indent(block, '  ')}"
    return block


def with_entry(
    overlay: Input, section: Sequence[str], block: str, flow: str, replaces: Replaces
) -> bytes:
    """The overlay with an entry at the end of a section, or in place of one that it `replaces`.

    `block` and `flow` are the entry, with its key, in YAML's two styles.
    """
    written = overlay.text()
    text = written.replace("\r\n", "\n")
    if text and not text.endswith("\n"):
        text += "\n"
    text = _Editor(overlay.name, text).put(list(section), block, flow, replaces)
    if "\r\n" in written:
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8-sig" if overlay.data.startswith(codecs.BOM_UTF8) else "utf-8")


class _Editor:
    def __init__(self, name: str, text: str) -> None:
        self.text = text
        self.root = parse_yaml(Input(name, text.encode()))
        self.line_starts = [0, *(each.end() for each in re.finditer("\n", text))]

    def put(self, missing: list[str], block: str, flow: str, replaces: Replaces) -> str:
        if self.root is None:
            return self.text + nested(missing, block)
        section = self.root
        replaced = None
        while missing and not replaced:
            pair = next((x for x in section.pairs or [] if x[0].text == missing[0]), None)
            if pair is None:
                break
            key, value = pair
            if value.pairs is None:  # a null
                replaced = key
            elif self._start(value) < self._start(key):
                raise ArchgenError("this is an alias; write its entries out here", key.place)
            else:
                section, missing = value, missing[1:]
        if not missing:
            replaced = next((key for key, x in section.pairs or [] if replaces(key, x)), None)

        block = nested(missing, block)
        for name in reversed(missing):
            flow = f"{name}: {{{flow}}}"
        if replaced:
            return self._replace(replaced, flow if section.flow else block)
        return self._append(section, flow if section.flow else block)

    def _replace(self, key: Node, entry: str) -> str:
        before, after = self.text[: self._start(key)], self.text[self._end_of_entry(key) :]
        if "\n" not in entry:
            return before + entry + after
        heading, _, body = entry.partition("\n")
        # A comment beside the key stays there.
        own_line = self.text[self._start(key) :].partition("\n")[0]
        comment = re.search(r"\s+#[^\"']*$|$", own_line)
        assert comment
        body = textwrap.indent(body, " " * (key.place.column - 1))
        return f"{before}{heading}{comment[0]}\n{body}" + after.partition("\n")[2]

    def _append(self, section: Node, entry: str) -> str:
        keys = [key for key, _ in section.pairs or []]
        if not keys:
            at = self.text.index("{", self._start(section)) + 1
            return self.text[:at] + entry + self.text[at:]
        last = max(keys, key=self._start)
        at = self._end_of_entry(last)
        if section.flow:
            return f"{self.text[:at]}, {entry}{self.text[at:]}"
        at = self.text.index("\n", at) + 1
        indented = textwrap.indent(entry, " " * (last.place.column - 1))
        return self.text[:at] + indented + self.text[at:]

    def _start(self, node: Node) -> int:
        return self.line_starts[node.place.line - 1] + node.place.column - 1

    def _end_of_entry(self, key: Node) -> int:
        """Where the key's value ends, without the comments that follow it."""
        events = yaml.parse(self.text, LOADER)
        for event in events:
            if isinstance(event, yaml.ScalarEvent) and self._at(event.start_mark) == self._start(
                key
            ):
                break
        depth = end = 0
        for event in events:
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            # A block ends, with no width, only where the next entry begins.
            if self._at(event.end_mark) > self._at(event.start_mark):
                end = self._at(event.end_mark)
            if depth == 0:
                break
        return len(self.text[:end].rstrip())

    def _at(self, mark: Any) -> int:
        return int(self.line_starts[mark.line] + mark.column)
