"""Reads and writes timings as CSV."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from ..database.database import Database
from ..errors import ArchgenError, Place, abridged, quoted
from ..files import Input, read_input
from ..model.tuning import KINDS, Device, Scalar, Tuning, describe, spelled, words_of
from ..tunings.candidates import MAX_CALLS
from ..tunings.fit import Fit, Situation
from ..tunings.table import Table
from .timings import Call, Timings

MAX_BYTES = 64 << 20
_DELIMITERS = ",;\t"
_SPACES = " '\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}"  # between thousands


def _column_names(tuning: Tuning) -> list[str]:
    return ["device", *tuning.keys, *tuning.sizes, *tuning.value_names, "microseconds"]


def as_csv(timings: Timings) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_column_names(timings.tuning))
    for call, times in timings.microseconds.items():
        for values, measurements in times.items():
            cells = [timings.device.name, *map(spelled, (*call.keys, *call.sizes, *values))]
            writer.writerows([*cells, f"{each:.3f}"] for each in measurements)
    return text.getvalue().encode()


def read_timings(
    path: Path, database: Database, table: Table, note: Callable[[str], None]
) -> list[Timings]:
    """The timings of each device in the file."""
    source = read_input(path, MAX_BYTES)
    tuning, fit = table.tuning, Fit(database.runtimes)
    records = list(_records(source, _column_names(tuning)))
    reader = _Reader(table, records)
    devices: dict[str, Timings] = {}
    strays = []
    for record in records:
        name, call, values, microseconds = reader.read(record)
        if words_of(name) not in devices:
            devices[words_of(name)] = Timings(table, fit, _situation(database, name, record.place))
        timings = devices[words_of(name)]
        if not any(each.takes(call) for each in timings.options(values, call.keys)):
            strays.append(record.place)
            continue
        timings.add(call, values, microseconds)
        if len(timings.microseconds) > MAX_CALLS:
            problem = f"more than {MAX_CALLS:,} combinations of keys and sizes; keep fewer"
            raise ArchgenError(problem, record.place)

    stray = f"is not a candidate of {tuning.name} that suits its device and sizes"
    if len(strays) == len(records):
        problem = f"each row {stray}" if records else "it has no rows"
        fix = 'add rows for the tuning\'s "choices" and "search"'
        raise ArchgenError(f"{problem}; {fix}", Place(source.name, 1))
    found = [each for each in devices.values() if each.microseconds]
    for timings in found:
        _require_baselines(timings, source.name)
    if strays:
        more = f", like {len(strays) - 1:,} more" if strays[1:] else ""
        note(f"{strays[0]}: warning: this row {stray}, so it is left out{more}")
    return found


def _situation(database: Database, name: str, place: Place) -> Situation:
    """That of the product in the device's name, with its most specific image."""
    words = words_of(name).split()
    for start, runtime in product(range(len(words)), database.runtimes.values()):
        if found := runtime.facts.products.at(words, start):
            gpu, image, _ = runtime.loaded_on(str(found[0].target), None)
            return Situation(gpu, runtime.features(image), Device(name))
    raise ArchgenError(
        f"{quoted(name)} names no product that the database has; write the driver's name for the "
        f'device, or add the product to its architecture\'s "products" in an overlay',
        place,
    )


def _require_baselines(timings: Timings, file: str) -> None:
    for call in filter(timings.lacks_baseline, timings.microseconds):
        by_hand = describe(timings.named(timings.by_hand(call)[-1]))
        raise ArchgenError(
            f"it lacks the hand-written choice ({by_hand}) for {call.described(timings.tuning)} on "
            f"{timings.device.name}; add its time, which every candidate is compared with",
            Place(file),
        )


class _Record(NamedTuple):
    place: Place
    cells: list[str]  # in the order of `_column_names`


def _records(source: Input, names: Sequence[str]) -> Iterator[_Record]:
    text = source.text()
    if "\0" in text:
        raise source.not_utf8(0)
    delimiter, first_line, heading = _heading(text, source.name)
    columns = _columns(heading, names, Place(source.name, first_line))
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in rows:
            cells = [cell.strip() for cell in row]
            if rows.line_num <= first_line or not any(cells) or cells == heading:
                continue
            place = Place(source.name, rows.line_num)
            if len(cells) <= max(columns) or any(cells[len(heading) :]):
                problem = f"this row has {len(cells)} cells, and the heading {len(heading)}"
                raise ArchgenError(f"{problem}; make them agree, or remove the row", place)
            yield _Record(place, [cells[at] for at in columns])
    except csv.Error as error:
        place = Place(source.name, rows.line_num)
        raise ArchgenError(f"not valid CSV: {error}; check the quotes", place) from None


def _heading(text: str, file: str) -> tuple[str, int, list[str]]:
    """The delimiter, and the line and cells of the heading. A title may stand above it."""
    for number, line in enumerate(io.StringIO(text[:100_000], newline=""), 1):
        for delimiter in _DELIMITERS:
            row = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            cells = [cell.strip() for cell in row]
            if len(cells) > 1 and {"device", "microseconds"} & set(map(str.lower, cells)):
                return delimiter, number, cells
    raise ArchgenError(
        'it has no heading; name the columns "device", each key, size and value, and '
        '"microseconds", with commas between them',
        Place(file, 1),
    )


def _columns(heading: Sequence[str], names: Sequence[str], place: Place) -> list[int]:
    """Where each name stands. A key may be called "device" too, and then comes second."""
    columns: list[int] = []
    for name in names:
        found = [at for at, cell in enumerate(heading) if cell == name] or [
            at for at, cell in enumerate(heading) if words_of(cell) == words_of(name)
        ]
        if len(found) > names.count(name):
            raise ArchgenError(f'two columns are called "{name}"; keep one', place)
        found = [at for at in found if at not in columns]
        if not found:
            problem = f'the column "{name}" is missing; the columns are {", ".join(names)}'
            raise ArchgenError(problem, place)
        columns.append(found[0])
    return columns


class _Reader:
    """Reads cells as a spreadsheet writes them: TRUE, 16.0, 4,096 or 12,5."""

    def __init__(self, table: Table, records: Sequence[_Record]) -> None:
        self.table, self.names = table, _column_names(table.tuning)
        # The times show which mark is the decimal one, unless all have three digits after it.
        times = (record.cells[-1] for record in records)
        telling = (
            r".*([.,])(?:\d{1,2}|\d{4,})(?:[eE].*)?|(?:0|\d{4,})([.,])\d+|.*\d[.,]\d+([.,])\d+"
        )
        found = next(filter(None, (re.fullmatch(telling, each) for each in times)), None)
        self.mark = next(filter(None, found.groups())) if found else "."
        self.is_sure = found is not None
        self._scalar = cache(self._read_scalar)

    def read(self, record: _Record) -> tuple[str, Call, tuple[Scalar, ...], float]:
        device, *cells, time = record.cells
        tuning = self.table.tuning
        name = "device"
        try:
            if not words_of(device):
                raise ValueError(f"{quoted(device)} names no device; write the driver's name")
            scalars = []
            for name, cell in zip(self.names[1:], cells, strict=False):
                scalars.append(self._scalar(name, cell))
            name = "microseconds"
            microseconds = float(self._number(time))
            if microseconds <= 0:
                raise ValueError(f"{quoted(time)} is not a time; write more than 0")
        except ValueError as error:
            raise ArchgenError(str(error), record.place.under(name)) from None
        keys, end = len(tuning.keys), len(tuning.keys) + len(tuning.sizes)
        call = Call(tuple(scalars[:keys]), tuple(map(int, scalars[keys:end])))
        return " ".join(device.split()), call, tuple(scalars[end:]), microseconds

    def _read_scalar(self, name: str, cell: str) -> Scalar:
        tuning = self.table.tuning
        known = [0] if name in tuning.sizes else self.table.columns[name].values
        value: Scalar = cell
        if isinstance(known[0], bool):
            if cell.lower() not in ("true", "false", "1", "0"):
                raise ValueError(f"{quoted(cell)} is not {KINDS[bool]}; write one of the two")
            value = cell.lower() in ("true", "1")
        elif isinstance(known[0], int):
            number = self._number(cell)
            if number != int(number) or (name in tuning.sizes and number < 0):
                raise ValueError(f"{quoted(cell)} is not a whole number from 0; correct it")
            value = int(number)
        if name in tuning.keys and value not in known:
            listed = abridged([spelled(each) for each in known], most=10)
            raise ValueError(f"the key is never {quoted(cell)}; it is one of {listed}")
        return value

    def _number(self, cell: str) -> Decimal:
        other = "," if self.mark == "." else "."
        whole = rf"\d{{1,19}}|[1-9]\d{{0,2}}(?:[{other}{_SPACES}]\d{{3}}){{1,6}}"
        found = re.fullmatch(
            rf"([-+]?(?:{whole})?)(?:[{self.mark}](\d*))?([eE][-+]?\d{{1,2}})?", cell
        )
        if not found or not re.search(r"\d", found[1] + (found[2] or "")):
            raise ValueError(f"{quoted(cell)} is not a number; correct it, or remove the row")
        if "," in cell and not self.is_sure:
            raise ValueError(f"the comma in {quoted(cell)} is ambiguous; write 1234.5 or 1234")
        digits = re.sub(rf"[{other}{_SPACES}]", "", found[1])
        return Decimal(f"{digits}.{found[2] or 0}{found[3] or ''}")
