"""Results to stdout, messages to stderr."""

import json
import sys
from collections.abc import Iterable, Sequence

from ..model.target import Version
from ..vendors.nvidia.facts import Architecture, Database
from ..vendors.nvidia.loading import Coverage

RUNS_IN_WORDS = {
    "native": "natively",
    "jit": "by JIT",
    "disputed": "disputed",
    "none": "not at all",
}


def tell(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def products_of(database: Database, gpu: Architecture) -> tuple[str, ...]:
    """A renamed chip's products are listed under its new name."""
    return gpu.products or database.architectures.get(gpu.renamed_to or 0, gpu).products


def how_it_runs(row: Coverage, cuda: Version | None) -> tuple[str, str]:
    """In words, and from which image. Only a driver as new as `cuda` can compile its PTX."""
    origin = str(row.image or "")
    if row.image and row.image.source:
        origin += f" (compute_{row.image.source.bare})"
    if row.runs == "jit" and cuda:
        origin += f" (driver for CUDA {cuda}+)"
    return RUNS_IN_WORDS[row.runs], origin
