"""Writes a measured entry as YAML, alone or into an overlay whose other text stays as it is."""

import codecs
import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any

from ..documents.yaml_tree import Node, parse_yaml
from ..errors import ArchgenError
from ..files import Input
from ..vendors.nvidia.targets import Target
from .measure import Entry

_COMMENT_WIDTH = 90


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_flow, value))}]"
    is_word = isinstance(value, str) and re.fullmatch(r"(?!(?i:null)$)[A-Za-z][\w .]*\w", value)
    return value if is_word else json.dumps(value, ensure_ascii=False)


def _block(entry: Entry, indent: str) -> str:
    lines = [f"{entry.target}:"]
    for key, value in entry.values.items():
        lines += [
            f"  # {line}" for line in textwrap.wrap(entry.comments.get(key, ""), _COMMENT_WIDTH)
        ]
        if key in ("variants", "sources"):
            lines += [f"  {key}:", *(f"    {name}: {_flow(item)}" for name, item in value.items())]
        else:
            lines.append(f"  {key}: {_flow(value)}")
    return "".join(f"{indent}{line}\n" for line in lines)


def as_overlay(entry: Entry) -> str:
    return _nested(entry, entry.section, "")


def _nested(entry: Entry, keys: Sequence[str], indent: str) -> str:
    if not keys:
        return _block(entry, indent)
    return f"{indent}{keys[0]}:\n{_nested(entry, keys[1:], indent + '  ')}"


def _in_flow(entry: Entry, keys: Sequence[str]) -> str:
    if not keys:
        return f"{entry.target}: {_flow(entry.values)}"
    return f"{keys[0]}: {{{_in_flow(entry, keys[1:])}}}"


def inserted(entry: Entry, overlay: Input) -> bytes:
    """The overlay with the entry added, in place of a `null` that removes the same name."""
    written = overlay.text()
    text = written.replace("\r\n", "\n")
    if text and not text.endswith("\n"):
        text += "\n"
    text = _insert(entry, overlay.name, text)
    if "\r\n" in written:
        text = text.replace("\n", "\r\n")
    return text.encode("utf-8-sig" if overlay.data.startswith(codecs.BOM_UTF8) else "utf-8")


def _insert(entry: Entry, name: str, text: str) -> str:
    root = parse_yaml(Input(name, text.encode()))
    if root is None:
        return text + as_overlay(entry)
    lines = text.split("\n")

    def offset(node: Node) -> int:
        return sum(len(line) + 1 for line in lines[: node.place.line - 1]) + node.place.column - 1

    def after_brace(mapping: Node, pair: str) -> str:
        at = text.index("{", offset(mapping)) + 1
        separator = ", " if mapping.pairs else ""
        return text[:at] + pair + separator + text[at:]

    heading, section, missing = None, root, list(entry.section)
    while missing:
        pairs = {key.text: (key, value) for key, value in section.pairs or []}
        if missing[0] not in pairs:
            break
        heading, section = pairs[missing.pop(0)]

    for key, value in [] if missing else section.pairs or []:
        written = (key.text or "").lower()
        if str(Target.match(written) or written) != entry.target:
            continue
        if not value.is_null:
            raise ArchgenError(f"{entry.target} is here already; remove it first", key.place)
        before, after = text[: offset(key)], text[offset(value) + len(value.text or "") :]
        if section.flow:
            return before + _in_flow(entry, []) + after
        heading_line, _, rest = _block(entry, " " * (key.place.column - 1)).lstrip().partition("\n")
        return before + heading_line + after.replace("\n", "\n" + rest, 1)
    if section.flow:
        return after_brace(section, _in_flow(entry, missing))
    if heading is None:
        body, end = re.split(r"(?m)(?=^\.\.\.\s|\Z)", text, maxsplit=1)
        return body + _nested(entry, missing, " " * (root.place.column - 1)) + end
    column = section.pairs[0][0].place.column if section.pairs else heading.place.column + 2
    lines.insert(heading.place.line, _nested(entry, missing, " " * (column - 1)).rstrip("\n"))
    return "\n".join(lines)
