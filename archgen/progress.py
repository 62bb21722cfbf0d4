"""Shows how far a long job has come."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 10


def reported(items: Sequence[T], label: str, tell: Callable[[str], None]) -> Iterator[T]:
    """Tells the count in whole lines, now and then, which suits a log and other messages too."""
    tell(f"{label}: {len(items)}")
    start = last = time.monotonic()
    for done, item in enumerate(items):
        if (now := time.monotonic()) - last >= _SECONDS_BETWEEN_LINES:
            left = (now - start) / done * (len(items) - done)
            tell(f"{label}: {done} of {len(items)} done, about {left:.0f} s left")
            last = now
        yield item


def counted(items: Iterable[T], total: int, label: str) -> Iterator[T]:
    """A one-line counter on a terminal, and silence elsewhere."""
    if not sys.stderr.isatty():
        yield from items
        return
    line = ""
    try:
        for done, item in enumerate(items, 1):
            line = f"{label} {done}/{total}"
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            yield item
    finally:
        print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
