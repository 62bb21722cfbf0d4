"""Checks one vendor's code in one binary against what the user requires."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from ..errors import ArchgenError, abridged
from ..model.image import describe_unreliable
from ..model.versions import Version
from .report import Binary, Report, is_probe, matches
from .short_names import abridged_kernels


class Demands(NamedTuple):
    require: Sequence[str] = ()  # lists of GPUs
    allow_missing: Sequence[str] = ()
    kernels: Sequence[str] = ()  # globs
    threads: int | None = None
    max_stack: int | None = None
    driver: Version | None = None  # the newest CUDA that the users' driver supports


def driver_version(text: str | None) -> Version | None:
    try:
        return None if text is None else Version.parse(text)
    except ArchgenError as error:
        raise ArchgenError(f'{error}, as nvidia-smi shows it under "CUDA Version"') from None


class Gates:
    def __init__(self, binary: Binary, report: Report, demands: Demands) -> None:
        self.binary, self.report, self.demands = binary, report, demands
        self.contents = report.contents

    def failures(self) -> Iterator[str]:
        return (f"{self.binary.file}: {each}" for each in self._failures())

    def _failures(self) -> Iterator[str]:
        required = {str(gpu.image) for gpu in self.report.required}
        for gpu in (each for each in self.binary.gpus if each in required):
            yield from self._unsupported(gpu)
            if self.demands.driver:
                yield from self._too_new(gpu, self.demands.driver)
            if self.demands.threads is not None:
                yield from self._unlaunchable(gpu, self.demands.threads)
        if self.demands.max_stack is not None:
            yield from self._unseen_stacks()
            yield from self._deep_stacks(self.demands.max_stack)

    def _unsupported(self, gpu: str) -> Iterator[str]:
        support = self.binary.gpus[gpu]
        if support.runs in ("none", "disputed"):
            what = describe_unreliable(support.image)
            if self._are_excused(self.contents.symbols):
                self._note(f"{gpu} gets {what}, but --allow-missing excuses every kernel")
            else:
                yield f"{gpu} gets {what}; {self.contents.fix_for(gpu, 'to the build')}"
        elif missing := self._unexcused(support.missing):
            fix = self.contents.fix_for(gpu, "for their source files")
            excuse = "excuse them with --allow-missing GLOB"
            yield f"{gpu} lacks {abridged_kernels(missing)}; {fix}, or {excuse}"

    def _too_new(self, gpu: str, driver: Version) -> Iterator[str]:
        for problem, symbols in self.contents.too_new_for(gpu, driver):
            if names := self._unexcused(self.report.names(symbols)):
                fix = self.contents.fix_for(gpu, "to the build")
                yield f"{gpu} gets {abridged_kernels(names)} from {problem}; {fix}"

    def _unlaunchable(self, gpu: str, threads: int) -> Iterator[str]:
        too_large, unknown = set(), set()
        for image, symbols in self.contents.loaded_kernels(gpu):
            for symbol in self.report.selected(symbols):
                counts = self._blocks.get((symbol, image), {None})
                if 0 in counts:
                    too_large.add(symbol)
                elif None in counts:
                    unknown.add(symbol)
        if names := self._launched(too_large):
            fix = "bound their registers, or select other kernels with --kernels GLOB"
            problem = f"on {gpu}, no block of {threads} threads fits"
            yield f"{problem} for {abridged_kernels(names)}; {fix}"
        if names := self._launched(unknown):
            self._note(
                f"whether a block fits on {gpu} is not known for {abridged_kernels(names)}: "
                f"that needs compiled code for a GPU of the database"
            )

    @cached_property
    def _blocks(self) -> dict[tuple[str, str], set[int | None]]:
        """The resident blocks, by symbol and target. Several source files may hold one kernel."""
        blocks: dict[tuple[str, str], set[int | None]] = {}
        for kernel in self.binary.kernels:
            blocks.setdefault((kernel.symbol, kernel.target), set()).add(kernel.blocks_per_sm)
        return blocks

    def _unseen_stacks(self) -> Iterator[str]:
        unseen = self.report.selected(self.contents.symbols - self.contents.measured)
        names = self.report.names(unseen)
        if what := abridged(self.contents.unmeasured) or abridged_kernels(names):
            yield (
                f"no stack was checked in {what}, which is not compiled yet; "
                f"add a GPU's own target, or inspect the linked file"
            )

    def _deep_stacks(self, most: int) -> Iterator[str]:
        kernels = self.binary.kernels
        unknown = [f"{x.name} on {x.target}" for x in kernels if x.stack is None]
        deep = [f"{x.name} on {x.target} ({x.stack:,})" for x in kernels if (x.stack or 0) > most]
        if deep:
            fix = "allow them more registers, or shrink their local arrays"
            yield f"more than {most:,} bytes of stack in {abridged_kernels(deep)}; {fix}"
        if unknown:
            fix = "remove the recursion or the indirect call, or select other kernels"
            yield f"the stack has no known bound in {abridged_kernels(unknown)}; {fix}"

    def _are_excused(self, symbols: set[str]) -> bool:
        if not symbols or not self.demands.allow_missing:
            return False
        return not self._unexcused(self.report.names(symbols))

    def _unexcused(self, names: Sequence[str]) -> list[str]:
        return [name for name in names if not matches(name, self.demands.allow_missing)]

    def _launched(self, symbols: set[str]) -> list[str]:
        """The names of those kernels that a required GPU may have to launch."""
        return [x for x in self._unexcused(self.report.names(symbols)) if not is_probe(x)]

    def _note(self, text: str) -> None:
        self.report.note(f"{self.binary.file}: {text}")
