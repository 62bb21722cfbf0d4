"""Builds each tuning from its entry, and checks its names and values."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ..cpp import RESERVED
from ..documents.readers import (
    NUMBER_IN_TEXT,
    Value,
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
from ..errors import ArchgenError, Place, quoted, unknown
from ..model.tuning import DEMANDS, Choice, Expression, Range, Scalar, Tuning, spelled
from ..vendors.nvidia.facts import CudaFacts
from ..vendors.nvidia.targets import Target

_DEFAULTS = {"shared_memory": "0", "blocks": "1"}
# Members of a choice in C++, and keys of a `when`.
_TAKEN = ("index", "compiled_here", "needs", "gpus", "when", "detail")
_KINDS = {bool: "true or false", int: "a number", str: "a name"}
_GPU_RANGE = re.compile(r"([\w.]+) ?(?:-|\.\.|to) ?((?:sm_?)?[0-9.]+)")


def build_tunings(entries: Mapping[str, Value], facts: CudaFacts) -> dict[str, Tuning]:
    tunings = {name: _Builder(name, entry, facts).tuning() for name, entry in entries.items()}
    taken = set(tunings)
    for tuning in tunings.values():
        first_values = {key: values[0] for key, values in tuning.keys.items()}
        for field, value in (first_values | dict(tuning.choices[0].values)).items():
            enumeration = f"{tuning.name}_{field}"
            if isinstance(value, str) and enumeration in taken:
                raise ArchgenError(
                    f"the enumeration of {field} would be a second {enumeration}; rename one",
                    tuning.place,
                )
            if isinstance(value, str):
                taken.add(enumeration)
    return tunings


class _Builder:
    def __init__(self, name: str, entry: Value, facts: CudaFacts) -> None:
        self.name, self.entry, self.facts = name, entry, facts
        self.roles: dict[str, str] = {}
        self.claim(name, "the tuning", entry.place)
        self.keys = {key: self.key(key, values) for key, values in entry.get("keys", {}).items()}
        self.sizes = tuple(size.value for size in entry.get("sizes", []))
        for size in entry.get("sizes", []):
            self.claim(size.value, "a size", size.place)

    def claim(self, name: str, role: str, place: Place) -> None:
        if name in _TAKEN or (name in DEMANDS and role not in ("a value", "a key")):
            raise ArchgenError(f'"{name}" has a meaning of its own; choose another name', place)
        if name in self.roles:
            raise ArchgenError(f'"{name}" is {self.roles[name]} already; rename one', place)
        self.roles[name] = role

    def key(self, name: str, values: Value) -> tuple[Scalar, ...]:
        self.claim(name, "a key", values.place)
        _require_one_kind(name, values.value)
        return tuple(dict.fromkeys(values.bare()))

    def tuning(self) -> Tuning:
        listed = self.entry.need("choices")
        if not listed.value:
            raise ArchgenError("the list is empty; add a choice", listed.place)
        values = [_values_of(each) for each in listed.value]
        for name, value in values[0].items():
            self.claim(name, "a value", value.place)
        for each, own in zip(listed.value, values, strict=True):
            _require_same_names(own, values[0], each.place)
        for name in values[0]:
            _require_one_kind(name, [each[name] for each in values])
        choices = tuple(self.choice(*item) for item in enumerate(listed.value))
        demands = {name: self.demand(name) for name in DEMANDS}
        return Tuning(self.name, self.entry.place, self.keys, self.sizes, demands, choices)

    def demand(self, name: str) -> Expression:
        written: Value | None = self.entry.value.get(name)
        if name in self.roles and written and written.value != name:
            raise ArchgenError(f'"{name}" is {self.roles[name]} too; keep one', written.place)
        if name in self.roles:
            return Expression(name, self.entry.place)
        if written is None and name in _DEFAULTS:
            return Expression(_DEFAULTS[name], self.entry.place)
        written = self.entry.need(name, "add it, here or in every choice")
        return Expression(written.value, written.place)

    def choice(self, position: int, entry: Value) -> Choice:
        when = _without_nulls(entry.get("when") or {})
        needs = when.pop("needs").value if "needs" in when else []
        gpus = when.pop("gpus").value if "gpus" in when else []
        for name, value in when.items():
            if name not in self.keys and name not in self.sizes:
                known = [*self.keys, *self.sizes, "needs", "gpus"]
                raise ArchgenError(unknown("key or size", name, known), value.place)
        return Choice(
            position,
            entry.place,
            needs=tuple(dict.fromkeys(name for each in needs for name in self.features(each))),
            gpus=tuple(dict.fromkeys(part for each in gpus for part in self.gpus(each))),
            keys={name: self.admitted(name, when[name]) for name in self.keys if name in when},
            sizes={name: _size_range(when[name]) for name in self.sizes if name in when},
            values={name: value.value for name, value in _values_of(entry).items()},
        )

    def features(self, written: Value) -> list[str]:
        names: list[str] = written.value.lower().replace(",", " ").split() or [""]
        for name in names:
            if name not in self.facts.features:
                raise ArchgenError(unknown("feature", name, self.facts.features), written.place)
        return names

    def gpus(self, written: Value) -> list[Range]:
        text: str = written.value
        if text.endswith("+"):
            return [Range(min(self.numbers(text.removesuffix("+"), written.place)))]
        if ends := _GPU_RANGE.fullmatch(text):
            first, last = (self.numbers(end, written.place) for end in ends.groups())
            if min(first) > max(last):
                raise ArchgenError(f"{quoted(text)} is empty; put the older first", written.place)
            return [Range(min(first), max(last))]
        return [Range(number, number) for number in self.numbers(text, written.place)]

    def numbers(self, name: str, place: Place) -> list[int]:
        """The numbers of the GPUs that a generation's, product's or target's name means."""
        if members := self.facts.generation(name):
            return [gpu.number for gpu in members]
        try:
            target = self.facts.target_named(name)
            if target.number not in self.facts.retired:
                self.facts.info(target.plain)
        except ArchgenError as error:
            raise ArchgenError(str(error), place) from None
        if target.variant:
            raise ArchgenError(
                f'a GPU has no suffix; write {Target(target.number)}, and a feature under "needs"',
                place,
            )
        return [target.number]

    def admitted(self, key: str, written: Value) -> tuple[Scalar, ...]:
        declared = self.keys[key]
        if isinstance(written.value, dict):
            if type(declared[0]) is not int:
                raise ArchgenError(f"{key} is not a number; list its values", written.place)
            within = _size_range(written)
            values = tuple(each for each in declared if within.includes(int(each)))
            if not values:
                raise ArchgenError(f"no value of {key} is in this range", written.place)
            return values
        for each in written.value:
            if type(each.value) is not type(declared[0]) or each.value not in declared:
                listed = ", ".join(map(spelled, declared))
                problem = f"{key} is never {spelled(each.value)}; it is one of {listed}"
                raise ArchgenError(problem, each.place)
        return tuple(dict.fromkeys(written.bare()))


def _without_nulls(entries: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in entries.items() if value.value is not None}


def _values_of(choice: Value) -> dict[str, Value]:
    return {name: each for name, each in _without_nulls(choice.value).items() if name != "when"}


def _require_same_names(own: Mapping[str, Value], first: Collection[str], place: Place) -> None:
    rule = "every choice has the same values"
    for name, value in own.items():
        if name not in first:
            problem = unknown("value", name, first)
            raise ArchgenError(f'{problem} ({rule}, and conditions go under "when")', value.place)
    if missing := [name for name in first if name not in own]:
        raise ArchgenError(f"this choice lacks {', '.join(missing)}; {rule}", place)


def _require_one_kind(name: str, values: Iterable[Value]) -> None:
    first, *others = values
    for each in others:
        if type(each.value) is not type(first.value):
            raise ArchgenError(
                f"{name} is {_KINDS[type(each.value)]} here, but {_KINDS[type(first.value)]} "
                f"on line {first.place.line}; use one kind",
                each.place,
            )


def _size_range(written: Value) -> Range:
    if not isinstance(written.value, dict):
        (only, *more) = written.bare()
        if more or type(only) is not int or only < 0:
            raise ArchgenError("a size takes one number, or min and max", written.place)
        return Range(only, only)
    within = Range(written.get("min") or 0, written.get("max"))
    if not within.includes(within.least):
        raise ArchgenError("min is more than max; swap them", written.place)
    return within


MAX_NUMBER = 1 << 62
MAX_EXPRESSION = 1000

# The generated code keeps names that end in _ for itself, and C++ those with two in a row.
_identifier = matching(
    r"[A-Za-z](?:_?[A-Za-z0-9]){0,59}", "use a letter, then letters, digits and single _ inside"
)
_SIZE = integer(0, MAX_NUMBER)
_RANGE = record({"min": _SIZE, "max": _SIZE})


@reader(_identifier.schema)
def _name(node: Node, place: Place) -> str:
    name: str = _identifier(node, place)
    if name in RESERVED:
        raise ArchgenError(f'C++ reserves "{name}"; choose another name', place)
    return name


@reader({"type": ["string", "integer", "boolean"]})
def _scalar(node: Node, place: Place) -> Scalar:
    written: str = text(node, place)
    refuse_ambiguous_number(written, place)
    if written.lower() in ("true", "false"):
        return written.lower() == "true"
    if node.plain and written.lower() in ("yes", "no", "on", "off"):
        raise ArchgenError(f"{written} is ambiguous; write true or false, or quote the name", place)
    if written[:1].isalpha():
        return str(_name(node, place))
    number = whole_number(written.removeprefix("-"))
    if number is None or number > MAX_NUMBER:
        raise ArchgenError(
            f"{quoted(written)} is not a whole number up to 2^62, true, false or a name", place
        )
    return -number if written.startswith("-") else number


_SCALARS = one_or_more(_scalar)


@reader(_SCALARS.schema | _RANGE.schema | {"type": ["object", *_SCALARS.schema["type"]]})
def _key_or_size(node: Node, place: Place) -> Any:
    return _SCALARS(node, place) if node.pairs is None else _RANGE(node, place)


@reader({"type": ["string", "integer"]})
def _expression(node: Node, place: Place) -> str:
    written: str = text(node, place)
    refuse_ambiguous_number(written, place)
    if len(written) > MAX_EXPRESSION:
        raise ArchgenError(f"longer than {MAX_EXPRESSION} characters; shorten it", place)
    return re.sub(NUMBER_IN_TEXT, lambda found: str(whole_number(found[0])), written)


_WHEN = open_record(
    {
        "needs": one_or_more(text).described("Features that the loaded image must have"),
        "gpus": one_or_more(text).described("Such as sm_75, sm_80+, sm_80-sm_89 or Hopper"),
    },
    _name,
    _key_or_size,
)
_TUNING = record(
    {
        "keys": table(_name, _SCALARS).described("What is known at compile time, with its values"),
        "sizes": one_or_more(_name).described("Whole numbers that are known at run time"),
        **dict.fromkeys(DEMANDS, _expression.described("An expression over values and keys")),
        "choices": list_of(open_record({"when": _WHEN}, _name, _scalar)).described("Best first"),
    }
)
TUNINGS = table(_name, _TUNING)
