"""Describes a binary's GPU code for people, with its kernels' names made readable."""

import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..model.image import Runs
from ..vendors.contents import Contents
from ..vendors.runtime import NamedGpu

# What -rdc puts before the symbol of a static kernel.
_UNIT_PREFIX = re.compile(r"^__nv_static_\d+_\w+?_(?=_Z)")


@dataclass(frozen=True)
class GpuSupport:
    runs: Runs
    image: str | None  # the best that the GPU can load
    driver: str | None  # by JIT: the CUDA version that the driver must support
    missing: tuple[str, ...]  # kernels that other GPUs get; empty if nothing runs


@dataclass(frozen=True)
class KernelUsage:
    name: str
    symbol: str
    target: str
    registers: int
    static_shared: int
    stack: int | None
    blocks_per_sm: int | None


@dataclass(frozen=True)
class Binary:
    file: str
    images: tuple[str, ...]
    gpus: dict[str, GpuSupport]
    kernels: tuple[KernelUsage, ...]


class Question(NamedTuple):
    gpus: Mapping[str, Sequence[NamedGpu]]  # those that are required, by vendor
    kernels: Sequence[str]  # globs
    threads: int | None


class Report:
    """About one vendor's code in one binary."""

    def __init__(
        self, vendor: str, contents: Contents, question: Question, note: Callable[[str], None]
    ) -> None:
        self.contents, self.question, self.note = contents, question, note
        self.required = question.gpus.get(vendor, [])
        self._names: dict[str, str] = {}

    def binary(self, file: str) -> Binary:
        kernels = self._kernels() if self.question.kernels else []
        gpus = {}
        for name, (loaded, driver, missing) in self.contents.support(self.required).items():
            names = tuple(self.names(missing))
            gpus[name] = GpuSupport(loaded.runs, _text(loaded.image), _text(driver), names)
        return Binary(file, tuple(self.contents.images), gpus, tuple(kernels))

    def names(self, symbols: set[str]) -> list[str]:
        """The kernels' readable names, without archgen's probes unless there are no others."""
        self._demangle(symbols)
        names = sorted({self._names[each] for each in symbols})
        return [name for name in names if not is_probe(name)] or names

    def selected(self, symbols: set[str]) -> set[str]:
        """Those that --kernels asks about."""
        self._demangle(symbols)
        return {x for x in symbols if selects(x, self._names[x], self.question.kernels)}

    def _demangle(self, symbols: set[str]) -> None:
        self._names |= readable(symbols.difference(self._names), self.note)

    def _kernels(self) -> list[KernelUsage]:
        """The kernels that match: largest stack first, then fewest blocks, then most registers."""
        wanted = self.selected(self.contents.measured)
        usages = self.contents.usages(wanted, self.question.threads)
        return sorted(
            (KernelUsage(self._names[each.symbol], *each) for each in usages),
            key=lambda x: (
                x.stack is not None,
                -(x.stack or 0),
                x.blocks_per_sm or 0,
                -x.registers,
            ),
        )


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def readable(symbols: Iterable[str], note: Callable[[str], None]) -> dict[str, str]:
    """Demangles each symbol, keeping namespaces and template arguments but not parameters."""
    listed = list(symbols)
    names = [_UNIT_PREFIX.sub("", each) for each in listed]
    if any(each.startswith("_Z") for each in names):
        if program := shutil.which("c++filt"):
            # The default limit on recursion gives up on CUTLASS's kernels.
            command = [program, "--no-params", "--no-recurse-limit"]
            answer = subprocess.run(command, input="\n".join(names), capture_output=True, text=True)
            names = names if answer.returncode else answer.stdout.splitlines()
        else:
            note("kernels' names stay mangled without c++filt; install binutils")
    return dict(zip(listed, names, strict=True))


def selects(symbol: str, name: str, globs: Sequence[str]) -> bool:
    """Whether one of the values of --kernels is that kernel's symbol, or matches its name."""
    return symbol in globs or matches(name, globs)


def is_probe(name: str) -> bool:
    """Whether it is a kernel that the generated headers only ask about, and never launch."""
    return name.partition("<")[0].endswith(("::image_probe", "::warp_size_probe"))


def matches(name: str, globs: Iterable[str]) -> bool:
    """Whether a glob matches a kernel's name. `gemm` also matches `acme::gemm<64>`."""
    qualified = name.partition("<")[0]
    bare = qualified.rpartition("::")[2]
    spellings = {name, qualified, bare, bare + name.removeprefix(qualified)}
    return any(fnmatchcase(each, glob) for glob in globs for each in spellings)
