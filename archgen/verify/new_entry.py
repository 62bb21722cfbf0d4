"""Measures a new architecture, and writes its entry alone or into an existing overlay."""

import json
import re
import textwrap
from collections.abc import Hashable
from typing import Any, NamedTuple

from ..documents.editing import nested, with_entry
from ..documents.yaml_tree import Node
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


def _block(entry: Entry) -> str:
    lines = [f"{entry.target}:"]
    for key, value in entry.values.items():
        lines += [
            f"  # {line}" for line in textwrap.wrap(entry.comments.get(key, ""), _COMMENT_WIDTH)
        ]
        if key in ("variants", "sources"):
            lines += [f"  {key}:", *(f"    {name}: {_flow(item)}" for name, item in value.items())]
        else:
            lines.append(f"  {key}: {_flow(value)}")
    return "".join(f"{line}\n" for line in lines)


def as_overlay(entry: Entry) -> str:
    return nested(entry.section, _block(entry))


def inserted(entry: Entry, overlay: Input) -> bytes:
    """The overlay with the entry added, in place of a `null` that removes the same name."""

    def replaces(key: Node, value: Node) -> bool:
        is_same = str(entry.vendor.parse_target(key.text or "")) == entry.target
        if is_same and not value.is_null:
            raise ArchgenError(f"{entry.target} is here already; remove it first", key.place)
        return is_same

    flow = f"{entry.target}: {_flow(entry.values)}"
    return with_entry(overlay, entry.section, _block(entry), flow, replaces)
