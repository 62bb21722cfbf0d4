"""A tuning's table, as its header spells it."""

import re
import textwrap
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from ..cpp import enumerators
from ..database.database import Database
from ..model.tuning import Choice, Range, Scalar, words_of
from ..vendors.nvidia.facts import assuming, first_unknown_number, smallest_architecture
from ..vendors.nvidia.targets import Target
from .candidates import MAX_CALLS
from .fit import Fit
from .in_cpp import Column, NotInCpp, in_cpp
from .table import Table, tables_of

_WIDTH = 100
_NO_BREAK = "\N{NO-BREAK SPACE}"


class CppTable:
    def __init__(
        self, table: Table, features: Mapping[str, str], taken: Collection[str], fit: Fit
    ) -> None:
        """`fit` has the vendors that the header serves."""
        self.table, self.features, self.fit = table, features, fit
        self.choices_served = [
            x for x in table.choices if not fit.runtimes.keys().isdisjoint(x.gpus)
        ]
        tuning = table.tuning
        self.name, self.sizes, self.size = tuning.name, tuning.sizes, table.size
        self.enumerations = table.enumerations
        self.choice_count = len(tuning.choices)
        self.keys = [table.columns[name] for name in tuning.keys]
        self.key_parameters = [f"{key.type} {key.name}" for key in self.keys]
        self.key_types = [f"Key{at}_" for at in range(len(self.keys))]
        self.values = [table.columns[name] for name in tuning.value_names]
        shared_memory = Column("shared_memory", "int", [0])
        self.computed = [table.columns.get(name, shared_memory) for name in table.formulas]
        self.uses_warp_size = table.uses_warp_size
        self.has_keys_type = bool(self.keys) and f"{self.name}_keys" not in taken

        choices = self.choices_served
        self._served = {choice.position for choice in choices}
        self._has_wide_rows = any(
            self._is_wide(x) for each in choices for x in self._variants(each)
        )
        self.row_count = self.choice_count * (2 if self._has_wide_rows else 1)
        self.most_needs = max([1, *(len(choice.needs) for choice in choices)])
        self.most_gpus = max([1, *(len(self._gpus(choice)) for choice in choices)])
        self.most_devices = max([0, *(len(choice.devices) for choice in choices)])
        self.tests_sms = any(choice.sms for choice in choices)
        self.build_id, self.most_calls = tuning.build_id, MAX_CALLS
        self.has_tables = bool(tuning.measured or tuning.build_id)
        self.measured = [
            (self._number(each.gpu, each.vendor), words_of(each.name)) for each in tuning.measured
        ]
        lenders = {gpu: at for at, (gpu, _) in reversed(list(enumerate(self.measured, 1)))}
        self.lenders = sorted(lenders.items(), key=lambda lender: int(lender[0], 0))
        self.most_words = max([1, *(len(key.values) for key in self.keys if key.has_names)])

        # Each expression in C++. One that C++ cannot spell is looked up, in a function of its own.
        self.formulas: dict[str, str] = {}
        for column in self.computed:
            with suppress(NotInCpp):
                if not column.has_names:
                    formula = table.formulas[column.name]
                    self.formulas[column.name] = in_cpp(formula, table.columns, column.type)

    def choices(self) -> str:
        """The choices in labelled columns."""
        labels = ["index", *(each.name for each in self.values), "needs", "gpus", *self.sizes]
        labels += ["sms"] * self.tests_sms + ["device"] * bool(self.most_devices)
        labels += ["table"] * self.has_tables
        lines = [["  //", *labels]]
        lines += [["   {", *self._cells(choice)] for choice in self.table.tuning.by_number]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join("  " + " ".join(map(str.ljust, line, widths)).rstrip() for line in lines)

    def _cells(self, choice: Choice) -> list[str]:
        cells = [str(choice.number), *(x.literal(choice.values[x.name]) for x in self.values)]
        note = ""
        if choice.position not in self._served:
            choice, note = choice._replace(needs=(), gpus={}, devices=()), "  // not for CUDA"
        cells.append(_braced(f"Feature_::{self.features[name]}" for name in choice.needs))
        cells.append(_braced(self._gpus(choice)))
        if sizes := [_range(choice.sizes.get(name, Range())) for name in self.sizes]:
            sizes[0] = "{" + sizes[0]
            sizes[-1] += "}"
        cells += sizes
        if self.tests_sms:
            cells.append(_range(choice.sms or Range()))
        if self.most_devices:
            cells.append(_braced(f'"{words}"' for words in choice.devices))
        if choice.measured_on:
            cells.append(str(1 + self.table.tuning.measured.index(choice.measured_on)))
        elif self.has_tables:
            cells.append("detail::kCandidate" if choice.is_candidate else "0")
        return [*(f"{cell}," for cell in cells[:-1]), f"{cells[-1]}}},{note}"]

    def _number(self, gpu: int, vendor: str) -> str:
        """AMD's targets are named after their numbers in hexadecimal."""
        return str(gpu) if vendor == self.table.first_vendor else hex(gpu)

    def _gpus(self, choice: Choice) -> list[str]:
        """Both vendors' ranges, on one line of numbers. NVIDIA's then end before AMD's begin."""
        vendors = [vendor for vendor in choice.gpus if vendor in self.fit.runtimes]
        spelled = []
        for vendor in vendors:
            is_followed = vendor == self.table.first_vendor and len(vendors) > 1
            end = "detail::kLastCc" if is_followed else "kAny_"
            for least, most in choice.gpus[vendor]:
                last = end if most is None else self._number(most, vendor)
                spelled.append(_braced([self._number(least, vendor), last]))
        return spelled

    def _variants(self, choice: Choice) -> list[Choice]:
        """The choice for each warp size that the header serves."""
        variants = self.table.variants(choice)
        return (
            variants
            if len(self.fit.runtimes) > 1
            else [x for x in variants if not self._is_wide(x)]
        )

    def _is_wide(self, variant: Choice) -> bool:
        return variant.warp_size not in (None, self.table.usual_warp_size)

    def _vendor_test(self, variant: Choice) -> list[str]:
        """The test for the one vendor that has this row; none if all do."""
        first = self.table.first_vendor
        with_its_waves = (x for x in self.fit.modes(variant) if x.warp_size == variant.warp_size)
        vendors = {gpu.vendor for gpu in with_its_waves} or set(variant.gpus)
        if vendors >= self.fit.runtimes.keys():
            return []
        return ["!is_amd_" if first in vendors else "is_amd_"]

    def key_tests(self) -> Iterator[str]:
        """For each row, a statement that adds its place in `choices_` if it admits the keys."""
        places = {choice.position: at for at, choice in enumerate(self.table.tuning.by_number)}
        for choice in (x for each in self.choices_served for x in self._variants(each)):
            place = f"{'detail::kWide + ' * self._is_wide(choice)}{places[choice.position]}"
            tests = self._vendor_test(choice) + [
                _is_one_of(key, key.name, choice.keys[key.name])
                for key in self.keys
                if len(choice.keys.get(key.name, key.values)) < len(key.values)
            ]
            yield _guarded(tests, f"found_.add({place});", indent=4)

    @cached_property
    def tested_keys(self) -> set[str]:
        declared = self.table.tuning.keys
        conditions = (item for choice in self.choices_served for item in choice.keys.items())
        return {name for name, values in conditions if len(values) < len(declared[name])}

    def lookup(self, column: Column) -> Iterator[str]:
        """The cases of a switch on the choice's index that returns the expression's value."""
        used = self.table.keys_of[column.name]
        by_number = self.table.tuning.by_number
        # For each index, the value by the tests that tell the cases apart. Rows may share an index.
        results: dict[int, dict[tuple[str, ...], Scalar]] = {}
        for choice in (x for x in by_number if x.position in self._served):
            for variant in self._variants(choice):
                waves = [f"row_.warp_size == {variant.warp_size}"] * self._has_wide_rows
                for keys in self.table.cases(variant, used):
                    tests = (*waves, *self._are(keys, by_number[choice.number]))
                    value = self.table.value(column.name, variant, keys)
                    results.setdefault(choice.number, {})[tests] = value
        indices: dict[tuple[str, ...], list[int]] = {}
        for number, cases in results.items():
            *_, last = cases.values()
            lines = [
                _guarded(tests, f"return {column.literal(result)};", indent=8)
                for tests, result in cases.items()
                if result != last
            ]
            lines.append(f"        return {column.literal(last)};")
            indices.setdefault(tuple(lines), []).append(number)
        for body, alike in indices.items():
            yield from (f"      case {index}:" for index in alike)
            yield from body

    def _are(self, keys: Mapping[str, Scalar], choice: Choice) -> list[str]:
        """Tests for these values of the keys, but for those that the choice settles."""
        columns = (self.table.columns[name] for name in keys)
        return [
            _is_one_of(key, f"row_.{key.name}", [keys[key.name]])
            for key in columns
            if len(choice.keys.get(key.name, key.values)) > 1
        ]

    @staticmethod
    def in_order(key: Column) -> list[str]:
        """The key's values, rising as C++ compares them."""
        return list(map(key.literal, key.values if key.has_names else sorted(key.values)))

    @staticmethod
    def wrapped(code: str, indent: int) -> str:
        """The code in lines, which break only after a comma or an operator."""
        joined = re.sub(r"(?<![,?:&|+*]) ", _NO_BREAK, code)
        text = textwrap.fill(
            joined,
            _WIDTH,
            initial_indent=" " * indent,
            subsequent_indent=" " * (indent + 4),
            break_long_words=False,
            break_on_hyphens=False,
        )
        return text.replace(_NO_BREAK, " ")


def _is_one_of(key: Column, subject: str, values: Sequence[Scalar]) -> str:
    """A test of the key. Three or more neighbouring numbers become a range."""
    if key.type in ("int", "long long") and len(values) > 2:
        declared = sorted(key.values)
        first, last = declared.index(min(values)), declared.index(max(values))
        if last - first + 1 == len(values):
            lower = [f"{subject} >= {declared[first]}"] * (first > 0)
            upper = [f"{subject} <= {declared[last]}"] * (last < len(declared) - 1)
            return " && ".join(lower + upper)
    return " || ".join(f"{subject} == {key.literal(value)}" for value in values)


def _guarded(tests: Sequence[str], statement: str, indent: int) -> str:
    margin = " " * indent
    if not tests:
        return margin + statement
    terms = [f"({each})" if "||" in each and len(tests) > 1 else each for each in tests]
    line = f"{margin}if ({' && '.join(terms)}) {statement}"
    if len(line) <= _WIDTH:
        return line
    lines = [f"{margin}if ({terms[0]}"]
    for term in terms[1:]:
        if len(f"{lines[-1]} && {term}) {{") <= _WIDTH:
            lines[-1] += f" && {term}"
        else:
            lines[-1] += " &&"
            lines.append(f"{margin}    {term}")
    return "\n".join(lines) + f") {{\n{margin}  {statement}\n{margin}}}"


def _braced(items: Iterable[str]) -> str:
    return "{" + ", ".join(items) + "}"


def _range(within: Range) -> str:
    return _braced([str(within.least), "kAny_" if within.most is None else str(within.most)])


class CppTunings:
    wrapped = staticmethod(CppTable.wrapped)

    def __init__(self, database: Database, has_amd: bool) -> None:
        facts = database.nvidia
        fit = Fit(database.runtimes if has_amd else {facts.name: database.runtime(facts.name)})
        features = enumerators(x for each in fit.runtimes.values() for x in each.facts.features)
        self.feature_names = [f'"{name}"' for name in features]  # in the order of Feature
        tables = tables_of(database)
        taken = {*tables, *(each.type for table in tables.values() for each in table.enumerations)}
        self.tables = {name: CppTable(x, features, taken, fit) for name, x in tables.items()}

        # No tuning tells the GPUs from this one on apart.
        self.beyond = first_unknown_number(facts)
        self.unknown = assuming(facts, [Target(self.beyond)]).architectures[self.beyond]
        self.smallest = smallest_architecture(facts)
