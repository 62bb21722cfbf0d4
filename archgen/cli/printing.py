"""Prints results to stdout, and messages to stderr."""

import json
import sys
from collections.abc import Iterable, Sequence

RUNS_IN_WORDS = {
    "native": "natively",
    "jit": "by JIT",
    "disputed": "perhaps (disputed)",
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


def with_driver(image: str, driver: str | None) -> str:
    """An image's name, with the oldest driver that can compile it if it needs one."""
    return f"{image} (driver for CUDA {driver}+)" if driver else image
