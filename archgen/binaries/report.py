"""Works out what a binary's listing means for each GPU and each kernel."""

import re
import shutil
import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import NamedTuple

from ..model.image import Runs
from ..model.occupancy import Kernel
from ..model.versions import Version
from ..vendors.nvidia.cuobjdump import Listing, Usage
from ..vendors.nvidia.facts import CudaFacts, assuming
from ..vendors.nvidia.loading import coverage
from ..vendors.nvidia.occupancy import CudaCalculator
from ..vendors.nvidia.targets import LTO_NOTE, CudaImage, Target

_WORSE_THAN: dict[Runs, tuple[Runs, ...]] = {
    "native": ("disputed", "none"),
    "jit": ("disputed", "none"),
    "disputed": ("none",),
    "none": (),
}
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
    gpus: list[Target]  # which the database may lack
    kernels: str | None  # a glob
    threads: int | None


class Report:
    def __init__(
        self, facts: CudaFacts, listing: Listing, question: Question, note: Callable[[str], None]
    ) -> None:
        self.known, self.listing, self.question, self.note = facts, listing, question, note
        self.facts = assuming(facts, [*(x.target for x in listing.kernels), *question.gpus])
        self._names: dict[str, str] = {}

    def binary(self, file: str) -> Binary:
        order = sorted(self.listing.kernels, key=lambda x: (x.kind, x.target))
        for unknown in sorted({x.target.plain for x in order} - self.known.targets.keys()):
            self.note(f"{unknown} is not in the database, so the usual rules are assumed for it")
        if any(each.kind == "lto" for each in order):
            self.note(LTO_NOTE)
        kernels = self._kernels(self.question.kernels) if self.question.kernels else []
        return Binary(file, tuple(map(str, order)), dict(self._gpus()), tuple(kernels))

    def names(self, symbols: set[str]) -> list[str]:
        self._names |= readable(symbols.difference(self._names), self.note)
        return sorted({self._names[each] for each in symbols})

    def _gpus(self) -> Iterator[tuple[str, GpuSupport]]:
        images = sorted(each for each in self.listing.kernels if each.kind != "lto")
        drivers = {x: self.known.toolkit_of_ptx(v) for x, v in self.listing.ptx_versions.items()}
        toolkits = [
            *drivers.values(),
            *(self.facts.targets[x.target].cuda.since for x in images),
        ]
        cuda = max(filter(None, toolkits), default=None)
        groups = [
            (symbols, coverage(self.facts, held_by, cuda))
            for held_by, symbols in self._by_images().items()
        ]
        for index, (gpu, image, runs) in enumerate(coverage(self.facts, images, cuda)):
            missing = [each for each, rows in groups if rows[index].runs in _WORSE_THAN[runs]]
            driver: Version | None = drivers.get(image) if image else None
            names = tuple(self.names(set().union(*missing)))
            yield str(gpu.target), GpuSupport(runs, _text(image), _text(driver), names)

    def _by_images(self) -> dict[tuple[CudaImage, ...], set[str]]:
        """Groups the kernels by the images that hold them, which differ between source files."""
        holders: dict[str, tuple[CudaImage, ...]] = {}
        for image, symbols in self.listing.kernels.items():
            for symbol in symbols:
                holders[symbol] = (*holders.get(symbol, ()), image)
        groups: dict[tuple[CudaImage, ...], set[str]] = {}
        for symbol, images in holders.items():
            groups.setdefault(images, set()).add(symbol)
        return groups

    def _kernels(self, glob: str) -> list[KernelUsage]:
        """The kernels that match: largest stack first, then fewest blocks, then most registers."""
        symbols = {each.symbol for each in self.listing.usages}
        self.names(symbols)
        wanted = {x for x in symbols if x == glob or matches(self._names[x], [glob])}
        final = {(x.symbol, x.target) for x in self.listing.usages if x.is_final}
        usages = [
            each
            for each in self.listing.usages
            if each.symbol in wanted and (each.is_final or (each.symbol, each.target) not in final)
        ]
        usages.sort(key=lambda x: (x.symbol, x.target, x.shared))
        if not all(each.is_final for each in usages):
            self.note("code built with -rdc gets its final registers and stack in the device link")
        return sorted(
            map(self._kernel, usages),
            key=lambda x: (
                x.stack is not None,
                -(x.stack or 0),
                x.blocks_per_sm or 0,
                -x.registers,
            ),
        )

    def _kernel(self, usage: Usage) -> KernelUsage:
        symbol, target, registers, stack, shared, is_final = usage
        info = self.facts.targets[target]
        known = self.known.architectures
        reserved = known.get(target.number, known[max(known)]).reserved_shared_memory
        has_reserve = target.number >= self.known.reserve_in_cubins_since
        if has_reserve and shared >= reserved and is_final:
            shared -= reserved
        blocks = None
        if self.question.threads is not None and target.number in known:
            calculator = CudaCalculator(self.known.common, info, Kernel(registers, shared))
            blocks = calculator.at(self.question.threads).blocks_per_sm
        return KernelUsage(
            self._names[symbol], symbol, str(target), registers, shared, stack, blocks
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


def matches(name: str, globs: Iterable[str]) -> bool:
    """Whether a glob matches a kernel's name. `gemm` also matches `acme::gemm<64>`."""
    qualified = name.partition("<")[0]
    spellings = {name, qualified, qualified.rpartition("::")[2]}
    return any(fnmatchcase(each, glob) for glob in globs for each in spellings)
