"""Reads what one compilation printed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ...programs import Run
from .ptx import Entry, Frame, Ptx

_IN_CPP = re.compile(
    r"^((?:(?:In file included| +) from .*\n)*)"
    r"(\S.*?)(?:\((\d+)\)|:(\d+):\d+): (?:catastrophic |fatal )?error[^:]*: (.*)"
    r"((?:\n(?: .*|\S.*\): note.*)?(?=\n|\Z))*)",
    re.MULTILINE,
)
_INSTANTIATED_AT = re.compile(r" at line (\d+)(?: of (.*))?$", re.MULTILINE)
_INCLUDED_AT = re.compile(r" from (.*?):(\d+)")
_IN_PTX = re.compile(r"^ptxas .*, line (\d+); (?:error|fatal) *: (.*)", re.MULTILINE)
_OF_PTXAS = re.compile(r"^ptxas error *: (.*)", re.MULTILINE)
_IGNORED_BOUND = re.compile(r"Value of (?:threads per SM|minnctapersm) for entry (\S+) is out")
_TOO_MUCH_SHARED = re.compile(r"'(\S+)' uses too much shared data \((\w+) bytes, (\w+) max")
_LACKS_A_HEADER = re.compile(r".*(?:No such file or directory|cannot open source file).*")
_NAMES_THE_TARGET = re.compile(r" (?:on \.target|for architecture) '\w+'")


class Error(NamedTuple):
    frames: list[Frame]  # the innermost first
    message: str


class Overflow(NamedTuple):
    """A kernel with more static shared memory than the target allows."""

    frame: Frame
    size: int
    limit: int


class Verdict(NamedTuple):
    """What the compiler said of one unit, for one target."""

    errors: list[Error]
    ignored_bounds: list[Frame]
    overflows: list[Overflow]
    entries: list[Entry]


class NotCompiled(Exception):
    """A compilation that failed for a reason that says nothing about the code."""


def read_verdict(answer: Run, ptx: Ptx) -> Verdict:
    _require_headers(answer)
    output = answer.output
    entries = list(ptx.entries())
    frames = {entry.symbol: entry.frame for entry in entries}
    bounds = [frames[each] for each in _IGNORED_BOUND.findall(output) if each in frames]
    errors = [*_in_cpp(output), *_in_ptx(output, ptx)]
    overflows = []
    for message in _OF_PTXAS.findall(output):
        if (found := _TOO_MUCH_SHARED.search(message)) and found[1] in frames:
            overflows.append(Overflow(frames[found[1]], int(found[2], 16), int(found[3], 16)))
        else:
            named = [frames[each] for each in re.findall(r"[\w$]+", message) if each in frames]
            errors.append(Error(named, message))
    if answer.status and not errors and not overflows:
        raise NotCompiled(f"nvcc {answer.describe()}")
    if not answer.status and not ptx.text:
        raise NotCompiled(f"nvcc wrote no PTX: it {answer.describe()}")
    return Verdict(errors, bounds, overflows, entries)


def read_host_errors(answer: Run) -> list[Error]:
    _require_headers(answer)
    errors = list(_in_cpp(answer.output))
    if answer.status and not errors:
        raise NotCompiled(f"nvcc {answer.describe()}")
    return errors


def _require_headers(answer: Run) -> None:
    if answer.status and (lacking := _LACKS_A_HEADER.search(answer.output)):
        raise NotCompiled(f"{lacking[0].rpartition('error: ')[2]}; pass -p or -I")


def _in_cpp(output: str) -> Iterator[Error]:
    for includers, file, line, line_of_gcc, message, context in _IN_CPP.findall(output):
        frames = [Frame(file, int(line or line_of_gcc))]
        for number, other in _INSTANTIATED_AT.findall(context):
            frames.append(Frame(other or file, int(number)))
        frames += [Frame(other, int(number)) for other, number in _INCLUDED_AT.findall(includers)]
        yield Error(frames, message)


def _in_ptx(output: str, ptx: Ptx) -> Iterator[Error]:
    found = [(int(line), message) for line, message in _IN_PTX.findall(output)]
    frames = ptx.frames_of([line for line, _ in found])
    for line, message in found:
        yield Error(frames[line], _NAMES_THE_TARGET.sub("", message))
