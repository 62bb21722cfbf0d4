"""Builds each tuning from its entry, and checks its names and values."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from ..documents.readers import Reader, Value
from ..errors import ArchgenError, Place, pointing_to, quoted, unknown
from ..model.gpu import Architecture
from ..model.tuning import (
    DEMANDS,
    KINDS,
    Choice,
    Expression,
    Measured,
    Range,
    Scalar,
    Search,
    Tuning,
    in_order,
    numbered,
    spelled,
    words_of,
)
from ..vendors.runtime import Runtime
from .database import Database
from .tuning_schema import DEVICES, key_or_size

_USUAL_DEMANDS = {"shared_memory": "0", "blocks": "1"}
# Members of a choice in C++, and keys of a `when`.
_TAKEN = ("index", "compiled_here", "needs", "gpus", "when", "detail")
_CONDITIONS = ("needs", "gpus", "device", "sms")
_GPU_RANGE = re.compile(r"([\w.]+) ?(?:-|\.\.|to) ?((?:sm_?)?[0-9.]+|gfx\w+)")


def build_tunings(document: Value, database: Database) -> dict[str, Tuning]:
    entries, measured = document.get("tunings", {}), document.get("measured", {})
    for name, tables in measured.items():
        if tables.value and name not in entries:
            problem = unknown("tuning", name, entries)
            fix = "" if entries else "; pass the overlay that declares it too"
            raise ArchgenError(problem + fix, tables.place)
    return {
        name: _Builder(name, entry, database).tuning(
            measured[name].value if name in measured else {}
        )
        for name, entry in entries.items()
    }


class _Builder:
    def __init__(self, name: str, entry: Value, database: Database) -> None:
        self.name, self.entry, self.database = name, entry, database
        # Of two features with one name, the earlier vendor's wins.
        runtimes = reversed(database.runtimes.items())
        self.feature_owners = {x: vendor for vendor, each in runtimes for x in each.facts.features}
        self.roles: dict[str, str] = {}
        self.places: dict[str, Place] = {}
        self.warnings: list[str] = []
        self.first_values: dict[str, Value] = {}  # each value, where it is first written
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
        self.places.setdefault(name, place)

    def declare_column(self, name: str, values: Sequence[Value]) -> None:
        """Checks all that a key or a value can be, and notes where its enumerators are."""
        _require_one_kind(name, values)
        for each in values:
            if isinstance(each.value, str):
                self.places.setdefault(each.value, each.place)

    def key(self, name: str, values: Value) -> tuple[Scalar, ...]:
        self.claim(name, "a key", values.place)
        self.declare_column(name, values.value)
        return tuple(dict.fromkeys(values.bare()))

    def tuning(self, measured: Mapping[str, Value]) -> Tuning:
        listed = self.entry.need("choices")
        if not listed.value:
            raise ArchgenError("the list is empty; add a choice", listed.place)
        self.first_values = _values_of(listed.value[0]) | self.entry.get("defaults", {})
        for name, value in self.first_values.items():
            self.claim(name, "a value", value.place)
        choices = [self.choice(entry, number) for number, entry in enumerate(listed.value)]
        search = tuple(map(self.search, self.entry.get("search", [])))
        tables = dict(filter(None, (self.measured(*each) for each in measured.items())))
        ahead = numbered((choice for table in tables.values() for choice in table), len(choices))
        constraint = self.entry.value.get("constraint")
        derived = {}
        for name, written in self.entry.get("derived", {}).items():
            self.claim(name, "derived", written.place)
            derived[name] = Expression(written.value, written.place)
        return Tuning(
            self.name,
            self.entry.place,
            self.keys,
            self.sizes,
            demands={name: self.demand(name) for name in DEMANDS},
            choices=in_order(ahead, choices),
            derived=derived,
            places=self.places,
            warnings=tuple(self.warnings),
            search=search,
            constraint=constraint and Expression(constraint.value, constraint.place),
            measured=tuple(tables),
        )

    def options(self, entry: Value) -> dict[str, tuple[Scalar, ...]]:
        """All that each of an entry's values may be, with the defaults filled in."""
        own = self.entry.get("defaults", {}) | _values_of(entry)
        _require_same_names(own, self.first_values, entry.place)
        options = {}
        for name, first in self.first_values.items():
            items = own[name].value if isinstance(own[name].value, list) else [own[name]]
            self.declare_column(name, [first, *items])
            options[name] = tuple(dict.fromkeys(item.value for item in items))
        return options

    def choice(self, entry: Value, number: int = 0) -> Choice:
        values = {name: only for name, (only,) in self.options(entry).items()}
        return self.when(entry)._replace(number=number, values=values)

    def search(self, entry: Value) -> Search:
        return Search(self.when(entry), self.options(entry))

    def measured(self, name: str, entry: Value) -> tuple[Measured, list[Choice]] | None:
        """A device and its table; None if the database lacks its architecture."""
        written = entry.need("gpu", "add the device's architecture, such as sm_90")
        if not words_of(name):
            raise ArchgenError("this names no device; write the driver's name", entry.place)
        gpu = self.measured_gpu(written)
        if gpu is None:
            return None
        device = Measured(name, gpu.vendor, gpu.number)
        listed = entry.need("choices", "add it, or run `archgen tune`").value
        try:
            choices = [self.choice(each)._replace(measured_on=device) for each in listed]
        except ArchgenError as error:
            fix = f"if the tuning has changed, run `archgen tune {self.name}` again"
            raise ArchgenError(f"{error}\n{fix}, or remove this table") from None
        for choice in choices:
            if not choice.admits(gpu):
                problem = f'its "when" rules out {gpu.target}, which it was measured on'
                raise ArchgenError(f"{problem}; change one of the two", choice.place)
        return device, [choice.only_on(gpu) for choice in choices]

    def measured_gpu(self, written: Value) -> Architecture | None:
        vendor = self.database.vendor_of(written.value)
        with pointing_to(written.place):
            target = vendor.gpu_named(written.value)
        if target in vendor.targets:
            return vendor.targets[target].architecture
        problem = f"the database lacks {target}, so this table is left out"
        self.warnings.append(f"{written.place}: warning: {problem}")
        return None

    def demand(self, name: str) -> Expression:
        written: Value | None = self.entry.value.get(name)
        if name in self.roles and written and written.value != name:
            raise ArchgenError(f'"{name}" is {self.roles[name]} too; keep one', written.place)
        if name in self.roles:
            return Expression(name, self.entry.place)
        if written is None and name in _USUAL_DEMANDS:
            return Expression(_USUAL_DEMANDS[name], self.entry.place)
        written = self.entry.need(name, "add it, here or in every choice")
        return Expression(written.value, written.place)

    def when(self, entry: Value) -> Choice:
        """The entry as a choice that has no values or number yet."""
        when = _without_nulls(entry.get("when") or {})
        # A key or a size may have the name of a condition that is newer than it, and then wins.
        own = {name: when.pop(name) for name in (*self.keys, *self.sizes) if name in when}
        if "device" in own:
            own["device"] = _read_as(key_or_size, own["device"])
        for name, value in when.items():
            if name not in _CONDITIONS:
                known = [*self.keys, *self.sizes, *_CONDITIONS]
                raise ArchgenError(unknown("key or size", name, known), value.place)

        needs = [name for each in _items(when, "needs") for name in self.features(each)]
        named = self.gpus(_items(when, "gpus")) or dict.fromkeys(self.database.runtimes, ())
        owners = {self.feature_owners[name] for name in needs}
        gpus = {vendor: ranges for vendor, ranges in named.items() if owners <= {vendor}}
        if not gpus:
            problem = "its needs and gpus are of two vendors, so no GPU takes it; split it in two"
            raise ArchgenError(problem, entry.place)
        return Choice(
            position=0,
            number=0,
            place=entry.place,
            needs=tuple(dict.fromkeys(needs)),
            gpus=gpus,
            keys={name: self.admitted(name, own[name]) for name in self.keys if name in own},
            sizes={name: _size_range(own[name]) for name in self.sizes if name in own},
            values={},
            devices=_devices(when["device"]) if "device" in when else (),
            sms=_sms(when["sms"]) if "sms" in when else None,
        )

    def features(self, written: Value) -> list[str]:
        names: list[str] = written.value.lower().replace(",", " ").split() or [""]
        known = [x for each in self.database.runtimes.values() for x in each.facts.features]
        for name in names:
            if name not in known:
                raise ArchgenError(unknown("feature", name, known), written.place)
        return names

    def gpus(self, items: Sequence[Value]) -> dict[str, tuple[Range, ...]]:
        """The numbers of the GPUs that the items name, by vendor."""
        found: dict[str, dict[Range, None]] = {}
        for written in items:
            text: str = written.value
            ends = _GPU_RANGE.fullmatch(text)
            names = ends.groups() if ends else [text.removesuffix("+")]
            with pointing_to(written.place):
                runtime = self.runtime_of(names[0])
                ranges = _ranges(runtime, text, names)
            found.setdefault(runtime.facts.name, {}).update(dict.fromkeys(ranges))
            for name in names:
                if gpu := runtime.facts.products.named(name):
                    self.warnings.append(
                        f"{written.place}: warning: {name} here means every {gpu.target} GPU; "
                        f'write "device: {name}" for that product alone, or {gpu.target} for them '
                        f"all"
                    )
        return {vendor: tuple(ranges) for vendor, ranges in found.items()}

    def runtime_of(self, name: str) -> Runtime:
        """That of the vendor whose target, product or generation it is."""
        vendors = self.database.vendors
        vendor = next((x for x in vendors if x.claims(name) or x.generation(name)), vendors[0])
        return self.database.runtime(vendor.name)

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


def _ranges(runtime: Runtime, text: str, names: Sequence[str]) -> list[Range]:
    """What one item of `gpus` means. `names` is its one name, or the two ends of its range."""
    if text.endswith("+"):
        return [runtime.gpus_from(names[0])]
    if len(names) == 1:
        return [Range(number, number) for number in runtime.gpu_numbers(text)]
    first, last = map(runtime.gpu_numbers, names)
    if min(first) > max(last):
        raise ArchgenError(f"{quoted(text)} is empty; put the older first")
    return [Range(min(first), max(last))]


def _without_nulls(entries: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in entries.items() if value.value is not None}


def _items(when: Mapping[str, Value], condition: str) -> list[Value]:
    return list(when[condition].value) if condition in when else []


def _read_as(read: Reader, unread: Value) -> Value:
    return Value(read(unread.value, unread.place), unread.place)


def _devices(unread: Value) -> tuple[str, ...]:
    names = _read_as(DEVICES, unread).value
    for name in names:
        if not words_of(name.value):
            problem = f"{quoted(name.value)} names no device; write words of the driver's name"
            raise ArchgenError(problem, name.place)
    return tuple(dict.fromkeys(words_of(name.value) for name in names))


def _sms(written: Value) -> Range:
    least, most = _size_range(written, "sms")
    if most == 0:
        raise ArchgenError("every device has at least 1 SM; raise the number", written.place)
    return Range(max(least, 1), most)


def _values_of(choice: Value) -> dict[str, Value]:
    return {name: each for name, each in _without_nulls(choice.value).items() if name != "when"}


def _require_same_names(own: Mapping[str, Value], first: Collection[str], place: Place) -> None:
    rule = "every choice has the same values"
    for name, value in own.items():
        if name not in first:
            problem = unknown("value", name, first)
            raise ArchgenError(f'{problem} ({rule}, and conditions go under "when")', value.place)
    if missing := [name for name in first if name not in own]:
        raise ArchgenError(
            f'this choice lacks {", ".join(missing)}; {rule}, unless "defaults" has them', place
        )


def _require_one_kind(name: str, values: Iterable[Value]) -> None:
    first, *others = values
    for each in others:
        if type(each.value) is not type(first.value):
            elsewhere = "" if first.place.file == each.place.file else f" of {first.place.file}"
            raise ArchgenError(
                f"{name} is {KINDS[type(each.value)]} here, but {KINDS[type(first.value)]} "
                f"on line {first.place.line}{elsewhere}; use one kind",
                each.place,
            )


def _size_range(written: Value, what: str = "a size") -> Range:
    if not isinstance(written.value, dict):
        (only, *more) = written.bare()
        if more or type(only) is not int or only < 0:
            raise ArchgenError(f"{what} takes one number, or min and max", written.place)
        return Range(only, only)
    within = Range(written.get("min") or 0, written.get("max"))
    if not within.includes(within.least):
        raise ArchgenError("min is more than max; swap them", written.place)
    return within
