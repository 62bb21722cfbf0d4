"""Measures a new architecture, and writes its entry alone or into an existing overlay."""

import codecs
import json
import re
import textwrap
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from ..documents.yaml_tree import Node, parse_yaml
from ..errors import ArchgenError
from ..files import Input
from ..model.gpu import Architecture
from ..vendors.compiler import Compiler
from ..vendors.interface import Vendor

_COMMENT_WIDTH = 90


class Entry(NamedTuple):
    """An architecture's entry in YAML. `comments` go above the keys of `values` that they name."""

    vendor: Vendor
    target: str
    values: dict[str, Any]
    comments: dict[str, str]

    @property
    def section(self) -> list[str]:
        """The keys that lead to the entry."""
        return [*filter(None, [self.vendor.section]), "architectures"]


def measure_entry(
    vendor: Vendor, compiler: Compiler, target: Hashable, like: Architecture, name: str | None
) -> Entry:
    """Measures what the compiler shows of a target, and leaves the rest to `like`."""
    if target in vendor.targets:
        raise ArchgenError(f"{target} is in the database already; `archgen verify` checks it")
    if target not in compiler.targets:
        raise ArchgenError(
            f"{compiler} does not know {target}; pass a newer one with --{compiler.name}, "
            f"or write the overlay by hand"
        )
    measured, comments = compiler.measure(target, like)
    inherited = ", ".join(limit for limit in vendor.inheritable if limit not in measured)
    comments["like"] = f"inherited, not measured: {inherited}"
    if not name:
        comments["name"] = "not measured; write the generation's name"
    values = {"name": name or str(target), "like": str(like.target)} | measured
    return Entry(vendor, str(target), values, comments)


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

    siblings = section.pairs if section.pairs and not missing else []
    for key, value in siblings:
        if str(entry.vendor.parse_target(key.text or "")) != entry.target:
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
