"""Runs the user's program with a candidate, and reads what the measuring header logged."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Literal, NamedTuple

from ..model.tuning import Device, Scalar, Tuning
from ..programs import Ending, run_to_its_end
from .timings import Call

MIN_REPEATS = 4
_LEAST_WORK = 500  # nanoseconds more than an empty stream takes

Reason = Literal["captured", "unnamed", "empty", "rare"]  # why a call has no time


class Setting(NamedTuple):
    """What the runtime said at a call."""

    device: Device
    gpu: str
    image: str
    warp_size: int
    versions: str  # of the runtime and the driver, in words


@dataclass
class Repeats:
    """All of one run's dispatches with the same keys and sizes."""

    setting: Setting
    number: int  # of the choice that ran
    nanoseconds: list[int] = field(default_factory=list)
    when_empty: list[int] = field(default_factory=list)  # what the events themselves take
    has_launched: bool = False  # then there is work, however short
    untimed: set[str] = field(default_factory=set)

    @property
    def reason(self) -> Reason | None:
        if len(self.nanoseconds) >= MIN_REPEATS:
            return None if self.has_launched or self._work >= _LEAST_WORK else "empty"
        if "captured" in self.untimed:
            return "captured"
        return "unnamed" if self.untimed else "rare"

    @property
    def microseconds(self) -> float:
        return round(max(self._work, _LEAST_WORK) / 1000, 3)

    @property
    def _work(self) -> float:
        """Nanoseconds. Left in, the events' own would hide the gains of a short kernel."""
        warm_up = len(self.nanoseconds) // 4
        return median(self.nanoseconds[warm_up:]) - median(self.when_empty[warm_up:])


@dataclass
class Outcome:
    ending: Ending
    headers: set[str] = field(default_factory=set)  # "loaded" for this build's, else "stale"
    calls: dict[Call, Repeats] = field(default_factory=dict)
    devices: dict[str, None] = field(default_factory=dict)
    error: str = ""  # the first that a dispatch met

    @property
    def failure(self) -> str | None:
        if self.error:
            said = f", and the program {self.ending.describe()}" if self.ending.status else ""
            return f"its work ended in {self.error}{said}"
        return None if self.ending.status == 0 else f"the program {self.ending.describe()}"

    @property
    def timed(self) -> set[Call]:
        return {call for call, repeats in self.calls.items() if repeats.reason is None}


def run_program(
    command: Sequence[str], tuning: Tuning, numbers: Iterable[int], timeout: float
) -> Outcome:
    """Each call takes the first of those choices that suits it, or else its usual one."""
    with tempfile.TemporaryDirectory(prefix="archgen-") as folder:
        log = Path(folder, "log")
        log.touch()
        variables = {
            "ARCHGEN_TUNE_LOG": str(log),
            "ARCHGEN_TUNE_BUILD": tuning.build_id,
            "ARCHGEN_TUNE_CHOICES": " ".join(map(str, numbers)),
        }
        outcome = Outcome(run_to_its_end(command, timeout, variables))
        # A program that is killed may leave half a line.
        for line in log.read_text("utf-8", errors="replace").split("\n")[:-1]:
            _read(line, tuning, outcome)
    return outcome


def _read(line: str, tuning: Tuning, outcome: Outcome) -> None:
    kind, *fields = line.split("\t")
    if not fields:
        outcome.headers.add(kind)
        return
    number, numbers, detail = fields
    call = _call(tuning, list(map(int, numbers.split())))
    if kind == "call":
        gpu, warp_size, versions, image, sms, name = detail.split(";", 5)
        setting = Setting(Device(name, int(sms)), gpu, image, int(warp_size), versions)
        outcome.calls.setdefault(call, Repeats(setting, int(number)))
        outcome.devices[name] = None
    elif kind == "timed":
        nanoseconds, when_empty, has_launched = map(int, detail.split())
        outcome.calls[call].nanoseconds.append(nanoseconds)
        outcome.calls[call].when_empty.append(when_empty)
        outcome.calls[call].has_launched |= bool(has_launched)
    elif kind == "failed":
        where = f" at {call.described(tuning)}" if numbers else ""
        outcome.error = outcome.error or f'"{detail}"{where}'
    else:
        outcome.calls[call].untimed.add(kind)


def _call(tuning: Tuning, numbers: Sequence[int]) -> Call:
    """C++ gives each key as a number; for a name, that is its place in the enumeration."""
    keys: list[Scalar] = []
    for declared, number in zip(tuning.keys.values(), numbers, strict=False):
        if isinstance(declared[0], str):
            keys.append(declared[number])
        else:
            keys.append(type(declared[0])(number))
    return Call(tuple(keys), tuple(numbers[len(keys) :]))
