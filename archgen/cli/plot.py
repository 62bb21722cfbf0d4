"""Draws the charts of `occupancy` and `tune`."""

import io
from collections.abc import Mapping, Sequence
from itertools import groupby
from math import prod
from typing import TYPE_CHECKING, Any

from ..errors import ArchgenError, quoted
from ..model.occupancy import Calculator, Occupancy
from ..model.tuning import describe

if TYPE_CHECKING:
    from ..tune.fitting import Row
    from ..tune.results import Result

_SUFFIXES = (".png", ".svg", ".pdf")
_SHARED_MEMORY_STEPS = 1000
_MOST_PANELS = 12


def new_figure(suffix: str) -> Any:
    """An empty figure. Raises if it could not be saved in a file that ends in `suffix`."""
    if suffix.lower() not in _SUFFIXES:
        raise ArchgenError(f"--plot cannot draw {quoted(suffix)}; use {', '.join(_SUFFIXES)}")
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ArchgenError(
            '--plot needs matplotlib; run `pip install matplotlib`, or install the "plot" extra'
        ) from None
    return Figure(layout="constrained")


def _saved(figure: Any, suffix: str) -> bytes:
    picture = io.BytesIO()
    figure.savefig(picture, format=suffix[1:].lower())
    return picture.getvalue()


def draw_occupancy(calculator: Calculator, threads: int, shared: int, suffix: str) -> bytes:
    """Occupancy against block size, registers and shared memory."""
    figure = new_figure(suffix)
    registers = calculator.kernel.registers
    most_shared = max(calculator.dynamic_shared_limit, 0)
    by_threads = {row.threads: row for row in calculator.over_block_sizes(shared)}
    by_registers = {
        count: calculator.with_registers(count).at(threads, shared)
        for count in range(1, calculator.max_registers_per_thread + 1)
    }
    by_shared = {
        size / 1024: calculator.at(threads, size)
        for size in range(0, most_shared + 1, most_shared // _SHARED_MEMORY_STEPS + 1)
    }
    panels: tuple[tuple[str, float, Mapping[Any, Occupancy]], ...] = (
        ("threads per block", threads, by_threads),
        ("registers per thread", registers, by_registers),
        ("dynamic shared memory (KiB)", shared / 1024, by_shared),
    )

    figure.set_size_inches(12, 3.8)
    figure.suptitle(
        f"{calculator.target.architecture.target}: {threads} threads, {registers} registers, "
        f"{shared:,} bytes of dynamic shared memory"
    )
    here = 100 * calculator.at(threads, shared).occupancy
    for axes, (label, current, curve) in zip(figure.subplots(1, 3), panels, strict=True):
        axes.step(list(curve), [100 * row.occupancy for row in curve.values()], where="pre")
        axes.plot(current, here, "o")
        axes.set(xlabel=label, ylabel="occupancy (%)", ylim=(-2, 105))
        axes.grid(alpha=0.3)
    return _saved(figure, suffix)


def draw_timings(results: Sequence["Result"], suffix: str) -> bytes:
    """Time against size, with a panel for each device and combination of keys."""
    panels = [
        (result, list(rows))
        for result in results
        for _, rows in groupby(result.rows, key=lambda row: row.keys)
    ]
    shown = panels[:_MOST_PANELS]
    figure = new_figure(suffix)
    figure.set_size_inches(11, 4.5 * len(shown))
    if len(shown) < len(panels):
        figure.suptitle(f"The first {len(shown)} of {len(panels)} combinations of keys")
    for (axes,), panel in zip(figure.subplots(len(shown), squeeze=False), shown, strict=True):
        _draw_panel(axes, *panel)
    return _saved(figure, suffix)


def _draw_panel(axes: Any, result: "Result", rows: Sequence["Row"]) -> None:
    """Several sizes are drawn as their product, and so without lines."""
    tuning = result.timings.tuning
    line = "-" if len(tuning.sizes) == 1 else "none"
    calls = sorted(each for row in rows for each in row.calls)
    sizes = [prod(each.call.sizes) for each in calls]
    by_hand, best = [each.by_hand for each in calls], [each.best for each in calls]
    axes.plot(sizes, by_hand, marker="x", linestyle=line, color="gray", label="hand-written")
    axes.plot(sizes, best, marker="_", linestyle=line, color="black", label="best candidate")
    kernels: dict[str, list[tuple[int, float]]] = {}
    for row in rows:
        if row.option:
            points = kernels.setdefault(describe(row.option.choice.values), [])
            points += [(prod(each.call.sizes), each.chosen) for each in row.calls]
    for label, points in kernels.items():
        axes.plot(*zip(*points, strict=True), "o", label=label)

    keys = describe(dict(zip(tuning.keys, rows[0].keys, strict=True)))
    title = f"{tuning.name}{keys and f' ({keys})'} on {result.device}"
    axes.set_title(title, parse_math=False)
    axes.set_xscale("log" if min(sizes) > 0 else "symlog", base=2)
    axes.set(xlabel=" \N{MULTIPLICATION SIGN} ".join(tuning.sizes), ylabel="microseconds")
    axes.set_yscale("log", subs=(2, 5))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.10g}")
    axes.yaxis.set_minor_formatter("{x:,.10g}")
    axes.grid(alpha=0.3, which="both")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize="small")
