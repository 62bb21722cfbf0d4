"""Inspects files, and checks what they contain against what the user requires."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..database.database import Database
from ..errors import ArchgenError, abridged
from ..model.occupancy import require_within
from ..programs import checked_timeout
from ..progress import counted
from ..vendors.binary_formats import format_of
from ..vendors.contents import Contents, Tools
from .finding import Found, binaries_in
from .report import Binary, Question, Report, matches, selects
from .short_names import abridged_kernels

_MAX_WORKERS = 4  # each may hold an unpacked library on disk


class Demands(NamedTuple):
    require: Sequence[str] = ()  # lists of GPUs
    allow_missing: Sequence[str] = ()
    kernels: Sequence[str] = ()  # globs
    threads: int | None = None
    max_stack: int | None = None


@dataclass(frozen=True)
class Inspection:
    """What `archgen.inspect` found. `failures` is empty if every requirement is met."""

    binaries: tuple[Binary, ...]
    failures: tuple[str, ...]
    notes: tuple[str, ...]


def inspect_files(
    database: Database, paths: Sequence[Path], tools: Tools, demands: Demands
) -> Inspection:
    """Reads every binary under `paths`, and checks it against the demands."""
    checked_timeout(tools.timeout)
    question = _question(database, demands)
    notes: dict[str, None] = {}
    binaries = []
    failures: list[str] = []
    vendors_in: dict[Path, set[str]] = {path: set() for path in paths}
    with _reading(database, paths, tools) as listings:
        for found, vendor, contents in listings:
            vendors_in[found.named_as].add(vendor)
            report = Report(vendor, contents, question, notes.setdefault)
            binaries.append(report.binary(found.name))
            failures += _unsupported(binaries[-1], report, demands.allow_missing)
            if demands.max_stack is not None and contents.unmeasured:
                failures.append(
                    f"{found.name}: no stack was checked in {abridged(contents.unmeasured)}, which "
                    f"is not compiled yet; add a GPU's own target, or inspect the linked file"
                )
    empty = _without_code(vendors_in, database.runtimes)
    if not binaries:
        raise ArchgenError("\n".join(empty) or "no file was named")
    if not demands.require:
        notes |= dict.fromkeys(empty)
    else:
        present = set().union(*vendors_in.values())
        absent = [_no_vendor(vendor) for vendor in question.gpus if vendor not in present]
        failures += _without_code(vendors_in, question.gpus) or absent
        for vendor in sorted(present.difference(question.gpus)):
            notes[f"--require names none of {vendor}'s GPUs, so its code is not judged"] = None

    for glob in question.kernels:
        if any(selects(x.symbol, x.name, [glob]) for each in binaries for x in each.kernels):
            continue
        problem = f"no cubin or AMD code object has a kernel that matches {glob}"
        if demands.max_stack is None:
            notes[f"{problem}; PTX has no registers or stack yet"] = None
        else:
            failures.append(f"{problem}, so no stack was checked; add one to the build")
    if demands.max_stack is not None:
        failures += (x for each in binaries for x in _deep_stacks(each, demands.max_stack))
    return Inspection(tuple(binaries), tuple(failures), tuple(notes))


def _without_code(vendors_in: Mapping[Path, set[str]], wanted: Collection[str]) -> list[str]:
    """A message for each named path that has code for none of those vendors."""
    empty = (path for path, found in vendors_in.items() if found.isdisjoint(wanted))
    return [f"{path}: no code for {' or '.join(wanted)} GPUs is in it" for path in empty]


def _no_vendor(vendor: str) -> str:
    return f"no file has code for {vendor} GPUs; build for them, or leave them out of --require"


def _question(database: Database, demands: Demands) -> Question:
    require_within("threads", demands.threads, 1, database.common.max_threads_per_block)
    needs_kernels = demands.threads is not None or demands.max_stack is not None
    globs = [glob or "*" for glob in demands.kernels] or (["*"] if needs_kernels else [])
    return Question(database.gpus_named(demands.require), globs, demands.threads)


@contextmanager
def _reading(
    database: Database, paths: Sequence[Path], tools: Tools
) -> Iterator[Iterator[tuple[Found, str, Contents]]]:
    """Gives each binary once for each vendor that it has code for."""

    def read(found: Found) -> list[tuple[Found, str, Contents]]:
        with found.on_disk() as path:
            kind = format_of(path, found.name)
            listings = {x.name: x.read_binary(path, found.name, kind, tools) for x in vendors}
        return [(found, vendor, contents) for vendor, contents in listings.items() if contents]

    vendors = [vendor for vendor in database.vendors if vendor.runtime]
    with ExitStack() as stack:
        found = [each for path in dict.fromkeys(paths) for each in binaries_in(path, stack)]
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_WORKERS))
        stack.callback(pool.shutdown, cancel_futures=True)
        results = pool.map(read, found)
        yield (each for _ in counted(found, len(found), "binary") for each in next(results))


def _unsupported(binary: Binary, report: Report, allowed: Sequence[str]) -> Iterator[str]:
    def unexcused(names: Sequence[str]) -> list[str]:
        return [name for name in names if not matches(name, allowed)]

    required = {str(gpu.image) for gpu in report.required}
    for gpu, support in binary.gpus.items():
        if gpu not in required:
            continue
        option = report.contents.option_for(gpu)
        if support.runs in ("none", "disputed"):
            everything = report.names(report.contents.symbols) if allowed else []
            if unexcused(everything) or not everything:
                what = f"only the disputed {support.image}" if support.image else "no image"
                yield f"{binary.file}: {gpu} gets {what}; add {option} to the build"
        elif missing := unexcused(support.missing):
            yield (
                f"{binary.file}: {gpu} lacks {abridged_kernels(missing)}; add {option} "
                f"for their source files, or excuse them with --allow-missing GLOB"
            )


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
