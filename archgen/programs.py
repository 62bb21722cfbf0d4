"""Runs a compiler or another program, with a time limit."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from .errors import ArchgenError, Place

DEFAULT_TIMEOUT = 20.0
LOOKED_FOR = "default: on PATH, under CUDA_HOME or in NVIDIA's pip package"  # for --help

# We read the messages, and never the stack trace that clang takes long to print.
_FOR_READING = {"LC_ALL": "C", "LLVM_DISABLE_SYMBOLIZATION": "1"}
_BLOCK_BYTES = 1 << 20
_POLL_SECONDS = 0.01


class Run(NamedTuple):
    status: int
    output: str

    def describe(self) -> str:
        ending = _ended(self.status)
        lines = self.output.strip().splitlines()
        return (
            f"{ending} and printed {lines[0][:200]!r}" if lines else f"{ending} and printed nothing"
        )


def checked_timeout(seconds: float | None) -> float:
    if seconds is not None and not 0 < seconds <= 86400:
        raise ArchgenError("--timeout must be more than 0 seconds, and at most a day")
    return seconds or DEFAULT_TIMEOUT


def run(
    command: Sequence[str], timeout: float = DEFAULT_TIMEOUT, folder: Path | None = None
) -> Run:
    # A file, not a pipe: a hung wrapper script's children would hold a pipe open.
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        status = run_into(log, command, timeout, folder)
        log.seek(0)
        return Run(status, log.read())


def run_into(
    log: IO[Any], command: Sequence[str], timeout: float, folder: Path | None = None
) -> int:
    with _started(log, command, folder) as process:
        try:
            return process.wait(timeout)
        except subprocess.TimeoutExpired:
            raise _timed_out(command, timeout) from None


class Ending(NamedTuple):
    """How one of the user's own programs ended."""

    status: int | None  # None if it was stopped
    output: str
    summary: str

    def describe(self) -> str:
        lines = self.output.strip().splitlines()
        return f"{self.summary}, after printing {lines[-1][:200]!r}" if lines else self.summary

    def last_lines(self) -> str:
        return "".join(f"  {line[:300]}\n" for line in self.output.strip().splitlines()[-20:])


def run_to_its_end(
    command: str | Sequence[str],
    timeout: float | None = None,
    variables: Mapping[str, str] | None = None,
) -> Ending:
    """Runs a program, or a string in the shell. If it is stopped, so is all that it started."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        try:
            process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | dict(variables or {}),
                start_new_session=True,
            )
        except OSError as error:
            raise ArchgenError(f"cannot run it: {error.strerror}", Place(command[0])) from None
        status = None
        try:
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(timeout)
        finally:
            if status is None:
                # Or a script's child would keep the GPU.
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        log.seek(0)
        summary = (
            f"hung, and was stopped after {timeout:.0f} s" if status is None else _ended(status)
        )
        return Ending(status, log.read(), summary)


def _ended(status: int) -> str:
    return f"died of signal {-status}" if status < 0 else f"exited with {status}"


class Stream:
    """A program's output in blocks, while it runs. Once they end, `status` is its exit code."""

    def __init__(self, command: Sequence[str], timeout: float) -> None:
        self.command, self.timeout, self.status = command, timeout, 0

    def __iter__(self) -> Iterator[bytes]:
        deadline = time.monotonic() + self.timeout
        with (
            tempfile.TemporaryDirectory(prefix="archgen-") as folder,
            Path(folder, "log").open("wb") as log,
            Path(folder, "log").open("rb", buffering=0) as written,
            _started(log, self.command) as process,
        ):
            while (status := process.poll()) is None:
                if time.monotonic() > deadline:
                    raise _timed_out(self.command, self.timeout)
                if block := written.read(_BLOCK_BYTES):
                    yield block
                if len(block) < _BLOCK_BYTES:  # reading line by line would take a whole core
                    time.sleep(_POLL_SECONDS)
            self.status = status
            yield from iter(lambda: written.read(_BLOCK_BYTES), b"")


@contextmanager
def _started(
    log: IO[Any], command: Sequence[str], folder: Path | None = None
) -> Iterator["subprocess.Popen[bytes]"]:
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=folder,
            env=os.environ | _FOR_READING,
        )
    except OSError as error:
        raise ArchgenError(f"cannot run it: {error.strerror}", Place(command[0])) from None
    with process:
        try:
            yield process
        finally:
            process.kill()


def _timed_out(command: Sequence[str], timeout: float) -> ArchgenError:
    return ArchgenError(f"timed out after {timeout:g} s", Place(command[0]))
