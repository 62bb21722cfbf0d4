"""Inspects files, and checks what they contain against what the user requires."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..database.database import Database
from ..errors import ArchgenError, Place
from ..model.occupancy import require_within
from ..programs import checked_timeout
from ..progress import counted
from ..vendors.binary_formats import HIDDEN_CODE, NotRead, format_of
from ..vendors.contents import Contents, Tools
from .finding import Found, LeftOut, binaries_in
from .gates import Demands, Gates
from .report import Binary, Question, Report, selects

_MAX_WORKERS = 4  # each may hold an unpacked library on disk

_Read = tuple[Found, str, Contents] | LeftOut  # with the vendor's name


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
    left_out = []
    vendors_in: dict[Path, set[str]] = {path: set() for path in paths}
    with _reading(database, paths, tools) as listings:
        for each in listings:
            if isinstance(each, LeftOut):
                left_out.append(each)
                continue
            found, vendor, contents = each
            vendors_in[found.named_as].add(vendor)
            report = Report(vendor, contents, question, notes.setdefault)
            binaries.append(report.binary(found.name))
            failures += Gates(binaries[-1], report, demands).failures()
            notes |= dict.fromkeys(contents.notes)

    for each in left_out:
        if each.may_hold_code and vendors_in.get(Path(each.name)) == set():
            del vendors_in[Path(each.name)]  # "no code is in it" might be wrong
    empty = _without_code(vendors_in, database.runtimes)
    if not binaries:
        raise ArchgenError("\n".join([*map(str, left_out), *empty]) or "no file was named")

    for each in left_out:
        if each.may_hold_code and (demands.require or demands.max_stack is not None):
            failures.append(str(each))
        else:
            notes[str(each)] = None
    if not demands.require:
        notes |= dict.fromkeys(empty)
    else:
        present = set().union(*vendors_in.values())
        absent = [_no_vendor(vendor) for vendor in question.gpus if vendor not in present]
        failures += _without_code(vendors_in, question.gpus) or absent
        for vendor in sorted(present.difference(question.gpus)):
            notes[f"--require names none of {vendor}'s GPUs, so its code is not judged"] = None

    for problem in _unmatched_globs(binaries, question.kernels):
        if demands.max_stack is not None:
            failures.append(f"{problem}, so no stack was checked; add one to the build")
        elif demands.require and demands.threads is not None:
            failures.append(f"{problem}, so no block was checked; add one to the build")
        else:
            notes[f"{problem}; PTX has no registers or stack yet"] = None
    return Inspection(tuple(binaries), tuple(failures), tuple(notes))


def _unmatched_globs(binaries: Sequence[Binary], globs: Sequence[str]) -> Iterator[str]:
    for glob in globs:
        if not any(selects(x.symbol, x.name, [glob]) for each in binaries for x in each.kernels):
            yield f"no cubin or AMD code object has a kernel that matches {glob}"


def _without_code(vendors_in: Mapping[Path, set[str]], wanted: Collection[str]) -> list[str]:
    """A message for each named path that has code for none of those vendors."""
    empty = (path for path, found in vendors_in.items() if found.isdisjoint(wanted))
    return [f"{path}: no code for {' or '.join(wanted)} GPUs is in it" for path in empty]


def _no_vendor(vendor: str) -> str:
    return f"no file has code for {vendor} GPUs; build for them, or leave them out of --require"


def _question(database: Database, demands: Demands) -> Question:
    require_within("threads", demands.threads, 1, database.common.max_threads_per_block)
    if demands.driver and not demands.require:
        raise ArchgenError("--driver needs --require, which names the GPUs that have that driver")
    needs_kernels = demands.threads is not None or demands.max_stack is not None
    globs = [glob or "*" for glob in demands.kernels] or (["*"] if needs_kernels else [])
    return Question(database.gpus_named(demands.require), globs, demands.threads)


@contextmanager
def _reading(database: Database, paths: Sequence[Path], tools: Tools) -> Iterator[Iterator[_Read]]:
    """Gives each binary once for each vendor that it has code for, and what was left out."""

    def read(found: Found | LeftOut) -> list[_Read]:
        if isinstance(found, LeftOut):
            return [found]
        try:
            with found.on_disk() as path:
                kind = format_of(path, found.name)
                listings = {x.name: x.read_binary(path, found.name, kind, tools) for x in vendors}
        except NotRead as reason:
            return [LeftOut(found.name, str(reason))]
        except OSError as error:
            raise ArchgenError(f"cannot read it: {error.strerror}", Place(found.name)) from None
        hidden = [LeftOut(found.name, HIDDEN_CODE)] if kind.hides_code else []
        return [*hidden, *((found, vendor, each) for vendor, each in listings.items() if each)]

    vendors = [vendor for vendor in database.vendors if vendor.runtime]
    with ExitStack() as stack:
        found = [each for path in dict.fromkeys(paths) for each in binaries_in(path, stack)]
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_WORKERS))
        stack.callback(pool.shutdown, cancel_futures=True)
        results = pool.map(read, found)
        yield (each for _ in counted(found, len(found), "binary") for each in next(results))
