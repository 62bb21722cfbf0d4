"""Writes a fitted table as an overlay, and as Markdown for a pull request."""

from collections.abc import Iterator, Sequence
from statistics import geometric_mean
from typing import Any, NamedTuple

import yaml

from ..documents.editing import nested, with_entry
from ..errors import plural
from ..files import Input
from ..model.tuning import Range, describe, spelled, words_of
from ..vendors.runtime import Runtime
from .fitting import MARGIN, Row
from .timings import Timings


class Result(NamedTuple):
    timings: Timings
    rows: Sequence[Row]

    @property
    def device(self) -> str:
        return str(self.timings.device.name)


def as_overlay(results: Sequence[Result]) -> str:
    return nested(_section(results[0]), "".join(map(_block, results)))


def written_into(overlay: Input, result: Result) -> bytes:
    """The overlay with that device's table in place of any that it had."""
    flow = _yaml({result.device: _entry(result)})[1:-1]
    return with_entry(
        overlay,
        _section(result),
        _block(result),
        flow,
        lambda key, _: words_of(key.text or "") == words_of(result.device),
    )


def _section(result: Result) -> list[str]:
    return ["measured", result.timings.tuning.name]


def _yaml(value: object, *, in_flow: bool = True) -> str:
    options: dict[str, Any] = {"sort_keys": False, "width": 1 << 30, "allow_unicode": True}
    return str(yaml.safe_dump(value, default_flow_style=in_flow, **options)).strip()


def _block(result: Result) -> str:
    entry = _entry(result)
    lines = [f"    - {_yaml(choice)}" for choice in entry["choices"]]
    heading = _yaml({result.device: entry | {"choices": []}}, in_flow=False)
    return "\n".join([heading.removesuffix(" []") if lines else heading, *lines]) + "\n"


def _entry(result: Result) -> dict[str, Any]:
    timings = result.timings
    sizes = {call.sizes for call in timings.microseconds}
    extent = plural(len(timings.candidates), "candidate")
    if timings.tuning.sizes:
        extent += f" at {plural(len(sizes), 'size')}"
    return {
        "gpu": str(timings.gpu.target),
        "notes": f"{timings.notes}; {extent}" if timings.notes else extent,
        "choices": [_choice(timings, row) for row in result.rows if row.option],
    }


def _choice(timings: Timings, row: Row) -> dict[str, Any]:
    assert row.option
    choice, tuning = row.option.choice, timings.tuning
    vendor = timings.gpu.vendor
    conditions = {
        "needs": choice.needs,
        "gpus": [_gpus(each, timings.fit.runtimes[vendor]) for each in choice.gpus[vendor]],
        "device": choice.devices,
    }
    when: dict[str, Any] = {
        name: each[0] if len(each) == 1 else list(each) for name, each in conditions.items() if each
    }
    if choice.sms:
        when["sms"] = _range(choice.sms)
    when |= zip(tuning.keys, row.keys, strict=True)
    when |= zip(tuning.sizes, map(_range, row.sizes), strict=True)
    return ({"when": when} if when else {}) | dict(choice.values)


def _range(within: Range) -> dict[str, int]:
    return {"min": within.least} | ({} if within.most is None else {"max": within.most})


def _gpus(within: Range, runtime: Runtime) -> str:
    first = runtime.gpu_name(within.least)
    if within.most is None:
        return f"{first}+"
    return first if within.most == within.least else f"{first}-{runtime.gpu_name(within.most)}"


def as_markdown(result: Result) -> str:
    """Each range with its choice, its times and its gain, and a line that sums them up."""
    tuning = result.timings.tuning
    headings = [*tuning.keys, *tuning.sizes, "choice", "µs", "hand-written µs", "gain"]
    lines = [headings, *(list(_cells(row)) for row in result.rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    table = "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
    return f"{tuning.name} on {result.device}\n\n{table}\n\n{_summary(result)}\n"


def _cells(row: Row) -> Iterator[str]:
    yield from map(spelled, row.keys)
    yield from (_span(str(each.least), str(each.most)) for each in row.sizes)
    yield describe(row.option.choice.values) if row.option else "hand-written"
    yield _times([each.chosen for each in row.calls])
    yield _times([each.by_hand for each in row.calls if each.by_hand]) or "fails"
    gains = [each.by_hand / each.chosen for each in row.calls if each.by_hand]
    yield f"{geometric_mean(gains):.2f}x" if gains and row.option else ""


def _times(microseconds: Sequence[float]) -> str:
    if not microseconds:
        return ""
    ends = (min(microseconds), max(microseconds))
    return _span(*(f"{each:.0f}" if each >= 100 else f"{each:.3g}" for each in ends))


def _span(least: str, most: str) -> str:
    return least if least == most else f"{least} to {most}"


def _summary(result: Result) -> str:
    calls = [each for row in result.rows for each in row.calls]
    kernels = {(row.keys, row.option.values) for row in result.rows if row.option}
    if not kernels:
        return (
            f"No candidate beats the hand-written choices by more than the noise and {MARGIN:.0%}."
        )
    gains = [each.by_hand / each.chosen for each in calls if each.by_hand]
    gain = (
        f"{geometric_mean(gains):.2f}x as fast as the hand-written choices, and " if gains else ""
    )
    gap = geometric_mean([each.chosen / each.best for each in calls]) - 1
    return (
        f"With {plural(len(kernels), 'more kernel')}: {gain}{gap:.1%} slower than the best "
        f"candidate for each call (geometric means)."
    )
