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
from .compiler.verdict import Error, NotCompiled, Verdict
from .preprocessor.targets import Mask

_Answers = dict[Mask, Verdict | NotCompiled]  # of a unit's device passes


class Job(NamedTuple):
    unit: Unit
    build: Build


class Stage:
    def __init__(self, nvcc: Nvcc, workers: int, warn: Callable[[str], None]) -> None:
        self.nvcc, self.workers, self.warn = nvcc, workers, warn
        self.asked = self.answered = 0

    def compile(self, jobs: Sequence[Job]) -> Iterator[tuple[Unit, Compiled]]:
        """Runs every device pass, and then each unit's host pass."""
        jobs = [Job(unit, self._with_a_host_compiler(build)) for unit, build in jobs]
        calls = [(n, index) for n, job in enumerate(jobs) for index in self._targets(job.unit)]
        self.asked += len(calls)
        answers: list[_Answers] = [{} for _ in jobs]
        pool = ThreadPoolExecutor(self.workers)
        try:
            results = pool.map(lambda call: self._device_pass(jobs[call[0]], call[1]), calls)
            for (n, index), answer in zip(
                calls, counted(results, len(calls), "compiled"), strict=True
            ):
                answers[n][1 << index] = answer
            on_the_host = counted(pool.map(self._host_pass, jobs, answers), len(jobs), "host pass")
            for job, own, host in zip(jobs, answers, on_the_host, strict=True):
                yield job.unit, self._gathered(job.unit, own, host)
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

    def _device_pass(self, job: Job, index: int) -> Verdict | NotCompiled:
        target = job.unit.targets.infos[index].target
        try:
            return self.nvcc.compile(job.unit.root.source.path, job.build, target)
        except NotCompiled as reason:
            return reason

    def _host_pass(self, job: Job, answers: _Answers) -> list[Error] | NotCompiled:
        """It is left out if no target compiles, as it could add nothing to that."""
        unit, build = job
        passing = [mask for mask, x in answers.items() if isinstance(x, Verdict) and not x.errors]
        if not passing or not build.has_host_pass:
            return []
        target = unit.targets.infos[max(passing).bit_length() - 1].target
        try:
            return self.nvcc.host_errors(unit.root.source.path, build, target)
        except NotCompiled as reason:
            return reason

    def _gathered(self, unit: Unit, answers: _Answers, host: list[Error] | NotCompiled) -> Compiled:
        verdicts = {mask: each for mask, each in answers.items() if isinstance(each, Verdict)}
        self.answered += len(verdicts)
        reasons: dict[str, Mask] = {}
        for mask in answers.keys() - verdicts.keys():
            reasons[str(answers[mask])] = reasons.get(str(answers[mask]), 0) | mask
        path = unit.root.source.path.as_posix()
        for reason, mask in sorted(reasons.items()):
            self.warn(f"{path}: not compiled for {', '.join(unit.targets.names(mask))}: {reason}")
        if isinstance(host, NotCompiled):
            self.warn(f"{path}: not compiled for the host: {host}")
            host = []
        return Compiled(verdicts, host, unit.files, lambda x: self.warn(f"{path}: note: {x}"))
