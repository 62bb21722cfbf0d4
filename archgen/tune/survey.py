"""Runs the program once with its usual choices, to learn its device and its calls."""

import time
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from ..errors import ArchgenError, quoted
from ..model.tuning import Tuning
from ..model.versions import Version
from ..tunings.candidates import MAX_CALLS
from ..tunings.fit import Fit
from ..tunings.table import Table
from ..vendors.nvidia.targets import Target
from ..vendors.nvidia.toolkit import installed_gpus
from .program import MIN_REPEATS, Outcome, Reason, run_program
from .timings import Call, Timings, listed

_FIRST_TIMEOUT = 600.0

WHY_UNTIMED: dict[Reason, str] = {
    "captured": "only inside a stream capture, where nothing runs; dispatch outside one too",
    "unnamed": "without naming a stream; call launch, or measure_on(stream) before the work",
    "empty": "with no work on the stream that it names; call measure_on with the work's stream, "
    "before the work",
    "rare": f"fewer than {MIN_REPEATS} times for each size; repeat each, as a benchmark does",
}


class Survey(NamedTuple):
    timings: Timings  # with none yet
    calls: set[Call] | None  # those that can be timed; None if the run failed, and may have more
    timeout: float  # for each later run


def survey(
    command: Sequence[str],
    built: Tuning,
    table: Table,
    fit: Fit,
    timeout: float | None,
    tell: Callable[[str], None],
) -> Survey:
    """Raises if no candidate could be timed with this program."""
    start = time.monotonic()
    outcome = run_program(command, built, [], timeout or _FIRST_TIMEOUT)
    seconds = time.monotonic() - start
    if not outcome.calls:
        raise _no_dispatch(outcome, command[0], built.name)
    require_sound(outcome, command[0], built.name)
    if not outcome.failure:
        for note in untimed_calls(outcome, built):
            tell(note)
    timings = _empty_timings(outcome, table, fit)
    tell(f"measuring on {timings.device.name}: {timings.notes}")
    _warn_of_better_images(timings, tell)
    if outcome.ending.status is None:
        return Survey(timings, None, timeout or _FIRST_TIMEOUT)
    if outcome.failure:
        return Survey(timings, None, timeout or 60 + 30 * seconds)
    return Survey(timings, outcome.timed, timeout or 10 + 30 * seconds)


def _no_dispatch(outcome: Outcome, program: str, name: str) -> ArchgenError:
    try:
        installed_gpus()
    except ArchgenError as problem:
        return ArchgenError(f"{problem}; run tune where the GPU is, or fit timings with --from")
    if outcome.failure:
        return ArchgenError(
            f"{outcome.ending.last_lines()}{quoted(program)} {outcome.ending.summary} before it "
            f"dispatched {name}; make it work without tune first"
        )
    if outcome.headers == {"loaded"}:
        return ArchgenError(f"{quoted(program)} never dispatches {name}; run a program that does")
    if outcome.headers:
        return _not_rebuilt(program, name)
    return ArchgenError(
        f"{quoted(program)} was not rebuilt with tunings/{name}.h, or never includes it and so "
        f"never dispatches {name}; --build must compile the program when that header changes"
    )


def _not_rebuilt(program: str, name: str) -> ArchgenError:
    return ArchgenError(
        f"{quoted(program)} was not rebuilt, and still has an earlier tunings/{name}.h; --build "
        f"must compile all that includes that header, each time it changes"
    )


def require_sound(outcome: Outcome, program: str, name: str) -> None:
    """Raises on what no other candidate would change."""
    if "stale" in outcome.headers:
        raise _not_rebuilt(program, name)
    if len(outcome.devices) > 1:
        names = " and ".join(outcome.devices)
        raise ArchgenError(f"the program uses {names}; pick one with CUDA_VISIBLE_DEVICES")
    if len(outcome.calls) > MAX_CALLS:
        raise ArchgenError(
            f"the program dispatches on more than {MAX_CALLS:,} combinations of keys and sizes; "
            f"let it use fewer, such as powers of two"
        )


def untimed_calls(outcome: Outcome, tuning: Tuning) -> list[str]:
    """Notes on the calls that could not be timed. Raises if that is all of them."""
    notes = []
    for reason, why in WHY_UNTIMED.items():
        calls = [call for call, repeats in outcome.calls.items() if repeats.reason == reason]
        if calls and not outcome.timed:
            raise ArchgenError(f"the program dispatches {tuning.name} {why}")
        if calls:
            notes.append(f"note: {listed(calls, tuning)}: not timed, as it is dispatched {why}")
    return notes


def _empty_timings(outcome: Outcome, table: Table, fit: Fit) -> Timings:
    settings = {call.keys: repeats.setting for call, repeats in outcome.calls.items()}
    first = next(iter(settings.values()))
    images = {keys: each.image for keys, each in settings.items()}
    for target in (Target(first.gpu), *images.values()):
        if target not in fit.facts.targets:
            raise ArchgenError(f"the database lacks {target}; add it first, with `archgen add`")
    timings = Timings(table, fit, first.device, first.gpu, first.image, images)
    driver, runtime = map(Version.decode, (first.driver, first.runtime))
    timings.notes = f"CUDA {runtime}, driver for CUDA {driver}, image {_named(images.values())}"
    return timings


def _named(images: Collection[Target]) -> str:
    return " and ".join(map(str, sorted(set(images))))


def _warn_of_better_images(timings: Timings, tell: Callable[[str], None]) -> None:
    gpu = timings.gpu.number
    features = {name for keys in timings.images for name in timings.situation(keys).features}
    for choice in timings.tuning.hand_written:
        lacking = [name for name in choice.needs if name not in features]
        if lacking and choice.admits(gpu) and gpu in timings.fit.able(choice.needs):
            tell(
                f"warning: choice {choice.number} is not measured, as the image lacks "
                f"{', '.join(lacking)}; the table will come before it in every build, so tune "
                f"the build that you ship"
            )
