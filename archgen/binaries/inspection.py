"""Inspects files, and checks what they contain against what the user requires."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..errors import ArchgenError
from ..progress import counted
from ..vendors.nvidia.cuobjdump import Cuobjdump, Listing
from ..vendors.nvidia.facts import CudaFacts
from ..vendors.nvidia.lists.parse import images_named
from ..vendors.nvidia.targets import Target
from .finding import Found, binaries_in
from .report import Binary, Question, Report, matches
from .short_names import abridged_kernels

_MAX_WORKERS = 4  # each may hold an unpacked library on disk


class Demands(NamedTuple):
    require: str | None = None
    allow_missing: Sequence[str] = ()
    kernels: str | None = None
    threads: int | None = None
    max_stack: int | None = None


@dataclass(frozen=True)
class Inspection:
    """What `archgen.inspect` found. `failures` is empty if every requirement is met."""

    binaries: tuple[Binary, ...]
    failures: tuple[str, ...]
    notes: tuple[str, ...]


def inspect_files(
    facts: CudaFacts, paths: Sequence[Path], cuobjdump: Cuobjdump, demands: Demands
) -> Inspection:
    """Reads every binary under `paths`, and checks it against the demands."""
    question = _question(facts, demands)
    notes: dict[str, None] = {}
    binaries = []
    failures: list[str] = []
    without_code = dict.fromkeys(paths)
    with _reading(paths, cuobjdump) as listings:
        for found, listing in listings:
            if listing.kernels:
                without_code.pop(found.named_as, None)
                report = Report(facts, listing, question, notes.setdefault)
                binaries.append(report.binary(found.name))
                failures += _unsupported(binaries[-1], report, demands.allow_missing)
    empty = [f"{path}: no code for NVIDIA GPUs is in it" for path in without_code]
    if not binaries:
        raise ArchgenError("\n".join(empty) or "no file was named")
    if demands.require is None:
        notes |= dict.fromkeys(empty)
    else:
        failures += empty

    if question.kernels and not any(each.kernels for each in binaries):
        problem = f"no cubin has a kernel that matches {question.kernels}"
        if demands.max_stack is None:
            notes[f"{problem}; PTX has no registers or stack yet"] = None
        else:
            failures.append(f"{problem}, so no stack was checked; add a cubin to the build")
    if demands.max_stack is not None:
        failures += (x for each in binaries for x in _deep_stacks(each, demands.max_stack))
    return Inspection(tuple(binaries), tuple(failures), tuple(notes))


def _question(facts: CudaFacts, demands: Demands) -> Question:
    most = facts.common.max_threads_per_block
    if demands.threads is not None and not 1 <= demands.threads <= most:
        raise ArchgenError(f"threads must be from 1 to {most}, not {demands.threads}")
    images = [] if demands.require is None else images_named(facts, demands.require)
    needs_kernels = demands.threads is not None or demands.max_stack is not None
    glob = demands.kernels or ("*" if needs_kernels else None)
    return Question(sorted({each.target.plain for each in images}), glob, demands.threads)


@contextmanager
def _reading(
    paths: Sequence[Path], cuobjdump: Cuobjdump
) -> Iterator[Iterator[tuple[Found, Listing]]]:
    def read(found: Found) -> tuple[Found, Listing]:
        with found.on_disk() as path:
            return found, cuobjdump.read(path, found.name)

    with ExitStack() as stack:
        found = [each for path in dict.fromkeys(paths) for each in binaries_in(path, stack)]
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_WORKERS))
        stack.callback(pool.shutdown, cancel_futures=True)
        results = pool.map(read, found)
        yield (next(results) for _ in counted(found, len(found), "binary"))


def _unsupported(binary: Binary, report: Report, allowed: Sequence[str]) -> Iterator[str]:
    def unexcused(names: Sequence[str]) -> list[str]:
        return [name for name in names if not matches(name, allowed)]

    for gpu in report.question.gpus:
        support = binary.gpus[str(gpu)]
        if support.runs in ("none", "disputed"):
            everything = (
                report.names(set().union(*report.listing.kernels.values())) if allowed else []
            )
            if unexcused(everything) or not everything:
                what = f"only the disputed {support.image}" if support.image else "no image"
                yield f"{binary.file}: {gpu} gets {what}; add {_spellings(gpu)} to the build"
        elif missing := unexcused(support.missing):
            yield (
                f"{binary.file}: {gpu} lacks {abridged_kernels(missing)}; add {_spellings(gpu)} "
                f"for their source files, or excuse them with --allow-missing GLOB"
            )


def _spellings(gpu: Target) -> str:
    return f"{gpu.dotted} (-gencode=arch=compute_{gpu.bare},code={gpu})"


def _deep_stacks(binary: Binary, most: int) -> Iterator[str]:
    unknown = [f"{x.name} on {x.target}" for x in binary.kernels if x.stack is None]
    deep = [
        f"{x.name} on {x.target} ({x.stack:,})" for x in binary.kernels if (x.stack or 0) > most
    ]
    if deep:
        fix = "allow them more registers, or shrink their local arrays"
        yield f"{binary.file}: more than {most:,} bytes of stack in {abridged_kernels(deep)}; {fix}"
    if unknown:
        fix = "remove the recursion or the indirect call, or select other kernels"
        yield f"{binary.file}: the stack has no known bound in {abridged_kernels(unknown)}; {fix}"
