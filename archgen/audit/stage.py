"""Compiles units side by side, and hands over the verdicts unit by unit."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from ..progress import counted
from .analysis.compiled import Compiled
from .analysis.unit import Unit
from .compiler.builds import Build
from .compiler.nvcc import Nvcc
from .compiler.verdict import NotCompiled, Verdict
from .preprocessor.targets import Mask


class Job(NamedTuple):
    unit: Unit
    build: Build


class Stage:
    def __init__(self, nvcc: Nvcc, workers: int, warn: Callable[[str], None]) -> None:
        self.nvcc, self.workers, self.warn = nvcc, workers, warn
        self.asked = self.answered = 0

    def compile(self, jobs: Sequence[Job]) -> Iterator[tuple[Unit, Compiled]]:
        jobs = [Job(unit, self._with_a_host_compiler(build)) for unit, build in jobs]
        calls = [(job, index) for job in jobs for index in self._targets(job.unit)]
        self.asked += len(calls)
        answers: dict[Mask, Verdict | NotCompiled] = {}
        pool = ThreadPoolExecutor(self.workers)
        try:
            results = counted(pool.map(self._attempt, calls), len(calls), "compiled")
            for position, answer in enumerate(results):
                job, index = calls[position]
                answers[1 << index] = answer
                if position + 1 == len(calls) or calls[position + 1][0] is not job:
                    yield job.unit, self._gathered(job.unit, answers)
                    answers = {}
        finally:
            pool.shutdown(cancel_futures=True)

    def _with_a_host_compiler(self, build: Build) -> Build:
        named = build.host_compiler
        if not named or Path(named).exists() or shutil.which(named):
            return build
        self.warn(f"note: the host compiler {named} is not here, so nvcc uses its default")
        return build._replace(host_compiler=None)

    def _targets(self, unit: Unit) -> list[int]:
        """The indices of the targets to compile a unit for.

        If the user gave none, each architecture gets its most portable target that fits.
        """
        targets = unit.targets
        known = targets.where(lambda info: info.target.number in self.nvcc.architectures)
        if not unit.are_targets_known:
            indices = targets.indices(unit.wanted & known)
            by_number = {targets.infos[each].target.number: each for each in [*indices][::-1]}
            return sorted(by_number.values())
        if lacking := unit.requested & ~known:
            self.asked += lacking.bit_count()
            names = ", ".join(targets.names(lacking))
            self.warn(f"nvcc {self.nvcc.version} lacks {names}; pass another with --nvcc")
        return list(targets.indices(unit.requested & known))

    def _attempt(self, call: tuple[Job, int]) -> Verdict | NotCompiled:
        (unit, build), index = call
        try:
            return self.nvcc.compile(unit.root.path, build, unit.targets.infos[index].target)
        except NotCompiled as reason:
            return reason

    def _gathered(self, unit: Unit, answers: dict[Mask, Verdict | NotCompiled]) -> Compiled:
        verdicts = {mask: each for mask, each in answers.items() if isinstance(each, Verdict)}
        self.answered += len(verdicts)
        reasons: dict[str, Mask] = {}
        for mask in answers.keys() - verdicts.keys():
            reasons[str(answers[mask])] = reasons.get(str(answers[mask]), 0) | mask
        path = unit.root.path.as_posix()
        for reason, mask in sorted(reasons.items()):
            self.warn(f"{path}: not compiled for {', '.join(unit.targets.names(mask))}: {reason}")
        return Compiled(verdicts, unit.calls.files, lambda x: self.warn(f"{path}: note: {x}"))
