"""The keys of a tuning's entry, and how each is read."""

import re
from typing import Any

from ..cpp import RESERVED
from ..documents.readers import (
    NUMBER_IN_TEXT,
    integer,
    list_of,
    matching,
    one_or_more,
    open_record,
    reader,
    record,
    refuse_ambiguous_number,
    table,
    text,
    whole_number,
)
from ..documents.yaml_tree import Node
from ..errors import ArchgenError, Place, quoted
from ..model.tuning import DEMANDS, Scalar

MAX_NUMBER = 1 << 62
MAX_EXPRESSION = 1000

# The generated code keeps names that end in _ for itself, and C++ those with two in a row.
_NAME = r"[A-Za-z](?:_?[A-Za-z0-9]){0,59}"
_NAME_RULE = "use a letter, then letters, digits and single _ inside"
_spelling = matching(_NAME, _NAME_RULE)
_SIZE = integer(0, MAX_NUMBER)
_RANGE = record({"min": _SIZE, "max": _SIZE})


def name_problem(name: str) -> str | None:
    """Why C++ cannot have that name; None if it can."""
    if not re.fullmatch(_NAME, name):
        return f"a name must {_NAME_RULE}"
    return f'C++ reserves "{name}"; choose another name' if name in RESERVED else None


@reader(_spelling.schema)
def identifier(node: Node, place: Place) -> str:
    name: str = _spelling(node, place)
    if problem := name_problem(name):
        raise ArchgenError(problem, place)
    return name


@reader(_spelling.schema)
def _derived_name(node: Node, place: Place) -> str:
    if re.search(r"[)\]]", text(node, place)):
        problem = "inside { }, a comma ends the expression before this; put that one in quotes"
        raise ArchgenError(problem, place)
    return str(identifier(node, place))


@reader({"type": ["string", "integer", "boolean"]})
def _scalar(node: Node, place: Place) -> Scalar:
    written: str = text(node, place)
    refuse_ambiguous_number(written, place)
    if written.lower() in ("true", "false"):
        return written.lower() == "true"
    if node.plain and written.lower() in ("yes", "no", "on", "off"):
        raise ArchgenError(f"{written} is ambiguous; write true or false, or quote the name", place)
    if written[:1].isalpha():
        return str(identifier(node, place))
    number = whole_number(written.removeprefix("-"))
    if number is None or number > MAX_NUMBER:
        raise ArchgenError(
            f"{quoted(written)} is not a whole number up to 2^62, true, false or a name", place
        )
    return -number if written.startswith("-") else number


_SCALARS = one_or_more(_scalar)


@reader(_SCALARS.schema | _RANGE.schema | {"type": ["object", *_SCALARS.schema["type"]]})
def key_or_size(node: Node, place: Place) -> Any:
    return _SCALARS(node, place) if node.pairs is None else _RANGE(node, place)


@reader({"type": ["string", "integer"]})
def _expression(node: Node, place: Place) -> str:
    written: str = text(node, place)
    refuse_ambiguous_number(written, place)
    if len(written) > MAX_EXPRESSION:
        raise ArchgenError(f"longer than {MAX_EXPRESSION} characters; shorten it", place)
    return re.sub(NUMBER_IN_TEXT, lambda found: str(whole_number(found[0])), written)


DEVICES = one_or_more(text)


@reader(DEVICES.schema | _RANGE.schema | {"type": ["object", *DEVICES.schema["type"]]})
def _unread(node: Node, place: Place) -> Node:
    """Leaves `device` for later: only the merged tuning tells whether it is a key or a size."""
    return node


_WHEN = open_record(
    {
        "needs": one_or_more(text).described("Features that the loaded image must have"),
        "gpus": one_or_more(text).described("Such as sm_75, sm_80+, sm_80-sm_89 or Hopper"),
        "device": _unread.described("Whole words of the driver's name for the device"),
        "sms": key_or_size.described("The device's number of SMs, or min and max"),
    },
    identifier,
    key_or_size,
)
_CHOICES = list_of(open_record({"when": _WHEN}, identifier, _scalar))
_TUNING = record(
    {
        "keys": table(identifier, _SCALARS).described(
            "What is known at compile time, with its values"
        ),
        "sizes": one_or_more(identifier).described("Whole numbers that are known at run time"),
        "defaults": table(identifier, _scalar).described("For choices that leave a value out"),
        "derived": table(_derived_name, _expression).described(
            "Named expressions, used like values"
        ),
        **dict.fromkeys(DEMANDS, _expression.described("An expression over values and keys")),
        "choices": _CHOICES.described("Best first"),
        "search": list_of(open_record({"when": _WHEN}, identifier, _SCALARS)).described(
            "Candidates for archgen tune: like choices, but any value may be a list"
        ),
        "constraint": _expression.described("What the search's candidates must meet"),
    }
)
TUNINGS = table(identifier, _TUNING)

_MEASURED_TABLE = record(
    {
        "gpu": text.described("The device's architecture, such as sm_90"),
        "notes": text.described("How it was measured"),
        "choices": _CHOICES.described("Tried before the tuning's own"),
    }
)
MEASURED = table(identifier, table(text, _MEASURED_TABLE)).described(
    "What archgen tune found, by tuning and by the driver's name for the device"
)
