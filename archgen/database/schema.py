"""Reads the database or an overlay: the vendors' keys, and those that they share."""

from functools import cache

from .. import paths
from ..documents.readers import BUILT_IN, Reader, Schema, Value, reader, record
from ..documents.yaml_tree import Node, parse_yaml
from ..errors import ArchgenError, NotATarget, Place, quoted
from ..files import Input
from ..vendors.entries import COUNT, MACROS
from ..vendors.registry import VENDORS
from .tuning_schema import MEASURED, TUNINGS

FORMAT = 1


@reader({"type": ["integer", "string"], "maximum": FORMAT})
def _format(node: Node, place: Place) -> int:
    written: int = COUNT(node, place)
    if written > FORMAT:
        raise ArchgenError(f"this archgen reads format {FORMAT}; upgrade it", place)
    return written


def _document() -> Reader:
    fields = {"format": _format, "macros": MACROS, "tunings": TUNINGS, "measured": MEASURED}
    for vendor in VENDORS:
        fields |= {vendor.section: record(vendor.schema)} if vendor.section else vendor.schema
    return record(fields)


def read_built_in() -> Value:
    """A fresh copy of arch_data.yaml, which the caller may change."""
    return _read(_built_in_tree())


@cache
def _built_in_tree() -> Node:
    root = parse_yaml(Input(BUILT_IN, paths.DATABASE.read_bytes()))
    assert root
    return root


def read_overlay(source: Input) -> Value:
    root = parse_yaml(source)
    return Value({}, Place(source.name)) if root is None else _read(root)


def _read(root: Node) -> Value:
    try:
        return Value(_document()(root, root.place), root.place)
    except NotATarget as error:
        for vendor in VENDORS:
            if vendor.section and vendor.parse_target(error.text):
                problem = f"{quoted(error.text)} is {vendor.name}'s"
                fix = f'describe it under "{vendor.section}"'
                raise ArchgenError(f"{problem}; {fix}", error.place) from None
        raise


def json_schema() -> Schema:
    """The JSON Schema of an overlay, for editors. It checks keys and types only."""
    heading = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "archgen overlay"}
    return heading | _document().schema | {"type": ["object", "null"]}
