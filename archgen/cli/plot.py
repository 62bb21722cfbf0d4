"""Draws occupancy against block size, registers and shared memory."""

import io
from collections.abc import Mapping
from typing import Any

from ..errors import ArchgenError, quoted
from ..model.occupancy import Calculator, Occupancy

_SUFFIXES = (".png", ".svg", ".pdf")
_SHARED_MEMORY_STEPS = 1000


def draw(calculator: Calculator, threads: int, shared: int, suffix: str) -> bytes:
    """The picture, in the format of a file that ends in `suffix`."""
    if suffix.lower() not in _SUFFIXES:
        raise ArchgenError(f"--plot cannot draw {quoted(suffix)}; use {', '.join(_SUFFIXES)}")
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise ArchgenError(
            '--plot needs matplotlib; run `pip install matplotlib`, or install the "plot" extra'
        ) from None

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

    figure = Figure(figsize=(12, 3.8), layout="constrained")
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
    picture = io.BytesIO()
    figure.savefig(picture, format=suffix[1:].lower())
    return picture.getvalue()
