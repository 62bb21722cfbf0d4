"""The parts that a schema is made of. Each turns a YAML node into a checked value,
and says in JSON Schema what it takes.
"""

import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ..errors import ArchgenError, Place, quoted, unknown
from .yaml_tree import Node

BUILT_IN = "<built-in>"  # in place of a file name, for arch_data.yaml

Schema = dict[str, Any]
Read = Callable[[Node, Place], Any]

_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = re.compile(r"([0-9][0-9_]{0,25})( ?KiB)?|0[xX]([0-9a-fA-F]{1,16})|2\^([0-9]{1,2})")
LEFT_EMPTY = "left empty; fill it in or delete the line. To remove a built-in entry, write null"
# The spellings of a number that YAML allows here, and that C or Jinja would misread.
NUMBER_IN_TEXT = (
    r"(?<![\w.^])(?:2\^[0-9]{1,2}(?!\^)|[0-9][0-9_]{0,25} ?KiB|[1-9][0-9]{0,9}_[0-9_]{0,25})"
    r"(?![\w.])"
)
_COMMA_HINT = "write numbers without thousands separators"


class Reader(NamedTuple):
    read: Read
    schema: Schema

    def __call__(self, node: Node, place: Place) -> Any:
        return self.read(node, place)

    def described(self, description: str) -> "Reader":
        """The same reader, with the text that an editor shows for its key."""
        return Reader(self.read, self.schema | {"description": description})


def reader(schema: Schema) -> Callable[[Read], Reader]:
    return lambda read: Reader(read, schema)


def spelled(pattern: str, *other_types: str) -> Schema:
    """The JSON Schema of text that matches, which an editor may read as one of `other_types`."""
    # An editor's \w is ASCII alone.
    portable = pattern.replace(r"[\w", r"[\w\u0080-\uffff").replace(r"\w[", r"[\w\u0080-\uffff][")
    return {"type": ["string", *other_types], "pattern": f"^(?:{portable})$"}


def any_case(pattern: str) -> str:
    """Makes a pattern ignore case, since JSON Schema has no flag for that."""
    return re.sub("[a-z]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", pattern)


class Value(NamedTuple):
    """A value and where it was written. A mapping holds more of them; None is a written null."""

    value: Any
    place: Place

    def get(self, key: str, default: Any = None) -> Any:
        return self.value[key].value if key in self.value else default

    def need(self, key: str, hint: str = "add it") -> "Value":
        if key not in self.value:
            raise ArchgenError(f'"{key}" is missing; {hint}', self.place)
        found: Value = self.value[key]
        return found

    def bare_at(self, key: str) -> Any:
        """A list or mapping without its places; empty if it is not there."""
        return self.value[key].bare() if key in self.value else {}

    def bare(self) -> Any:
        """The value without its places, all the way down."""
        if isinstance(self.value, dict):
            return {key: child.bare() for key, child in self.value.items()}
        if isinstance(self.value, list):
            return [child.bare() for child in self.value]
        return self.value


def require(holds: object, message: str, *values: Value) -> None:
    """Raises unless `holds`. The error points at the first of `values` that a user wrote."""
    if not holds:
        culprit = next((value for value in values if value.place.file != BUILT_IN), values[0])
        raise ArchgenError(message, culprit.place)


@reader({"type": ["string", "number", "boolean"]})
def text(node: Node, place: Place) -> str:
    if node.text is None:
        raise ArchgenError("expected one value, not a list or a mapping", place)
    return unicodedata.normalize("NFC", node.text.strip())


def matching(pattern: str, rule: str, *, lower: bool = False) -> Reader:
    @reader(spelled(pattern.replace("a-z", "A-Za-z") if lower else pattern, "number", "boolean"))
    def read(node: Node, place: Place) -> str:
        written: str = text(node, place)
        value = written.lower() if lower else written
        if not re.fullmatch(pattern, value):
            raise ArchgenError(f"{quoted(written)} is not allowed: {rule}", place)
        return value

    return read


def refuse_ambiguous_number(written: str, place: Place) -> None:
    if re.fullmatch(r"[-+]?0[0-9_]+", written):
        raise ArchgenError(f"{written} could be octal or decimal; drop the leading zero", place)
    if re.fullmatch(r"[-+]?[0-9]{1,3}([,' \u00a0\u202f][0-9]{3})+", written):
        raise ArchgenError(f"{quoted(written)} is ambiguous; {_COMMA_HINT}", place)


def whole_number(written: str) -> int | None:
    """The value of 65536, 65_536, 0x10000, 2^16 or 64 KiB; None for any other text."""
    found = _NUMBER.fullmatch(written)
    if found is None:
        return None
    digits, kib, hexadecimal, power = found.groups()
    if digits:
        return int(digits.replace("_", "")) * (1024 if kib else 1)
    return int(hexadecimal, 16) if hexadecimal else 1 << int(power)


def integer(least: int, most: int) -> Reader:
    @reader(spelled(_NUMBER.pattern, "integer") | {"minimum": least, "maximum": most})
    def read(node: Node, place: Place) -> int:
        written = text(node, place)
        refuse_ambiguous_number(written, place)
        number = whole_number(written)
        if number is None:
            raise ArchgenError(
                f"expected a whole number from {least}, not {quoted(written)}", place
            )
        if not least <= number <= most:
            raise ArchgenError(f"{number} is out of range; use {least} to {most}", place)
        return number

    return read


@reader(spelled(any_case("|".join(_BOOLEANS)), "boolean"))
def boolean(node: Node, place: Place) -> bool:
    written = text(node, place)
    if written.lower() not in _BOOLEANS:
        raise ArchgenError(f"expected true or false, not {quoted(written)}", place)
    return _BOOLEANS[written.lower()]


def list_of(read_item: Reader) -> Reader:
    @reader({"type": "array", "items": read_item.schema})
    def read(node: Node, place: Place) -> list[Value]:
        if node.items is None:
            raise ArchgenError("expected a list, in [brackets]", place)
        places = [item.place.under(place.path) for item in node.items]
        return [Value(read_item(item, at), at) for item, at in zip(node.items, places, strict=True)]

    return read


def one_or_more(read_item: Reader) -> Reader:
    """A list, whose brackets may be left out around a single item."""
    several = list_of(read_item)

    @reader(read_item.schema | several.schema | {"type": ["array", *_types(read_item.schema)]})
    def read(node: Node, place: Place) -> list[Value]:
        if node.items == []:
            raise ArchgenError("the list is empty; name at least one, or leave it out", place)
        if node.items is None:
            return [Value(read_item(node, place), place)]
        return list(several(node, place))

    return read


def open_record(fields: Mapping[str, Reader], read_key: Reader, read_other: Reader) -> Reader:
    """A mapping with some fixed keys, beside those that the user chooses."""

    def read_any_key(node: Node, place: Place) -> Any:
        return node.text if node.text in fields else read_key(node, place)

    def read(node: Node, place: Place) -> dict[Any, Value]:
        return _read_pairs(node, place, read_any_key, lambda key: fields.get(key, read_other))

    properties = {key: field.schema for key, field in fields.items()}
    schema = {"type": "object", "properties": properties, "additionalProperties": read_other.schema}
    return Reader(read, schema)


def record(fields: Mapping[str, Reader]) -> Reader:
    """A mapping with fixed keys."""

    def read_key(node: Node, place: Place) -> str:
        key: str = text(node, place)
        if key not in fields:
            raise ArchgenError(unknown("key", key, fields), place)
        return key

    properties = {key: _or_null(field.schema) for key, field in fields.items()}
    return Reader(
        lambda node, place: _read_pairs(node, place, read_key, fields.__getitem__),
        {"type": "object", "properties": properties, "additionalProperties": False},
    )


def table(read_key: Reader, read_value: Reader, *, qualified: bool = True) -> Reader:
    """A mapping whose keys the user chooses.

    Unless it is `qualified`, a message names an entry by its key alone, without the path to it.
    """

    def read(node: Node, place: Place) -> dict[Any, Value]:
        return _read_pairs(node, place, read_key.read, lambda _: read_value, qualified=qualified)

    schema = {
        "type": "object",
        "propertyNames": read_key.schema,
        "additionalProperties": _or_null(read_value.schema),
    }
    return Reader(read, schema)


def _or_null(schema: Schema) -> Schema:
    return schema | {"type": [*_types(schema), "null"]}


def _types(schema: Schema) -> list[str]:
    types = schema["type"]
    return [types] if isinstance(types, str) else types


def _read_pairs(
    node: Node,
    place: Place,
    read_key: Read,
    reader_for: Callable[[Any], Reader],
    *,
    qualified: bool = True,
) -> dict[Any, Value]:
    if node.pairs is None:
        raise ArchgenError('expected "key: value" entries, with a space after each colon', place)
    values: dict[Any, Value] = {}
    for key_node, child in node.pairs:
        key_place = key_node.place.under(place.path)
        if node.flow and child.is_blank and re.fullmatch("[0-9]{3}", key_node.text or ""):
            raise ArchgenError(f"a comma splits this number; {_COMMA_HINT}", key_place)
        key = read_key(key_node, key_place)
        if key in values:
            raise ArchgenError(
                f'duplicate key "{key}" (first on line {values[key].place.line}); keep one',
                key_place,
            )
        path = f"{place.path}.{key}" if place.path and qualified else str(key)
        at = (child if child.text else key_node).place.under(path)
        if child.is_blank:
            raise ArchgenError(LEFT_EMPTY, at)
        values[key] = Value(None if child.is_null else reader_for(key)(child, at), at)
    return values
