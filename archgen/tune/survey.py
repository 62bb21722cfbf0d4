"""Runs the program once with its usual choices, to learn its device and its calls."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..errors import ArchgenError, quoted
from ..model.tuning import Tuning
from ..tunings.candidates import MAX_CALLS
from ..tunings.fit import Fit, Situation
from ..tunings.table import Table
from .program import MIN_REPEATS, Outcome, Reason, Setting, run_program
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
        raise _no_dispatch(outcome, command[0], built.name, fit)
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


def _no_dispatch(outcome: Outcome, program: str, name: str, fit: Fit) -> ArchgenError:
    absences = [runtime.why_no_device() for runtime in fit.runtimes.values()]
    if all(absences):
        fix = "run tune where the GPU is, or fit timings with --from"
        return ArchgenError(f"{absences[0]}; {fix}")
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
        fix = "pick one with CUDA_VISIBLE_DEVICES, which HIP obeys too"
        raise ArchgenError(f"the program uses {names}; {fix}")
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
    situations = {keys: _situation(setting, fit) for keys, setting in settings.items()}
    timings = Timings(table, fit, _situation(first, fit), situations)
    images = sorted({setting.image for setting in settings.values()})
    timings.notes = f"{first.versions}, image {' and '.join(images)}"
    return timings


def _situation(setting: Setting, fit: Fit) -> Situation:
    runtime = next(x for x in fit.runtimes.values() if x.facts.parse_target(setting.gpu))
    facts = runtime.facts
    for name, known in ((setting.gpu, ()), (setting.image, facts.undescribed)):
        if facts.parse_target(name) not in facts.targets and name not in known:
            raise ArchgenError(f"the database lacks {name}; add it first, with `archgen add`")
    gpu, image, _ = runtime.loaded_on(setting.gpu, setting.image)
    if image is None:
        problem = f"the database does not say that {setting.gpu} loads {setting.image}"
        raise ArchgenError(f"{problem}; correct that in an overlay, or build for {setting.gpu}")
    gpu = next((x for x in runtime.modes(gpu) if x.warp_size == setting.warp_size), gpu)
    return Situation(gpu, runtime.features(image), setting.device)


def _warn_of_better_images(timings: Timings, tell: Callable[[str], None]) -> None:
    gpu = timings.gpu
    features = {name for each in timings.by_keys.values() for name in each.features}
    for choice in timings.tuning.hand_written:
        lacking = [name for name in choice.needs if name not in features]
        if lacking and choice.admits(gpu) and gpu.target in timings.fit.able(choice.needs):
            tell(
                f"warning: choice {choice.number} is not measured, as the image lacks "
                f"{', '.join(lacking)}; the table will come before it in every build, so tune "
                f"the build that you ship"
            )
