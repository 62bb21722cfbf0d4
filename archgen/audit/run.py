"""Reads each translation unit, runs the rules over it, and gathers what they find."""

from collections.abc import Callable, Collection, Sequence
from functools import reduce
from operator import or_
from pathlib import Path
from typing import NamedTuple

from ..database.database import Database
from ..model.versions import Version
from ..progress import counted
from .analysis.advice import Advice
from .analysis.calls import Calls
from .analysis.file import File
from .analysis.shortfalls import Shortfall, fewest, shortfalls
from .analysis.unit import Unit
from .compiler.builds import Build
from .files import is_compiled
from .findings import Finding, Findings
from .preprocessor.includes import Library
from .preprocessor.predefined import MARKS_ARCH_H, Predefined
from .preprocessor.source import Source
from .preprocessor.targets import Mask, TargetSet
from .preprocessor.units import Preprocessor, Reading
from .preprocessor.view import View
from .renderings import ArchHeaders
from .rules.catalog import RULES
from .stage import Job, Stage


class Project(NamedTuple):
    """What the audit is told, beside the files."""

    builds_of: Callable[[Path], Sequence[Build]]
    is_excluded: Callable[[Path], bool]
    prefixes: Sequence[str]  # of its renderings
    renders: Callable[[str], bool]  # a macro of this name
    headers: Collection[str] = ()  # the names of archgen's


class Report(NamedTuple):
    findings: list[Finding]
    notes: list[str]
    read: int  # of the files that were asked about
    skipped: int
    unevaluated: int  # guards
    missing: set[str]  # headers
    for_hip: int  # files that only HIP compiles
    has_judged: bool  # some file, for some target


class Auditor:
    def __init__(
        self,
        database: Database,
        project: Project,
        paths: Sequence[Path],
        rules: Collection[str],
        warn: Callable[[str], None],
        stage: Stage | None = None,
    ) -> None:
        self.stage = stage
        self.database, self.project, self.paths, self.warn = database, project, paths, warn
        self.rules = [rule for name, rule in RULES.items() if name in rules]
        self.library = Library(paths, warn)
        self._findings = Findings(RULES, project.is_excluded, warn)
        self._targets: dict[Version | None, TargetSet] = {}
        self._arch_headers: dict[Version | None, ArchHeaders] = {}
        self._preprocessors: dict[object, Preprocessor] = {}
        self._files: dict[View, File] = {}
        self._checked: dict[View, set[object]] = {}
        self._notes: list[str] = []
        self._unevaluated: set[tuple[Path, int]] = set()
        self._missing: set[str] = set()
        self._has_judged = False

    def audit(self) -> Report:
        """Audits every file. A header is a unit of its own only if no earlier unit included it."""
        paths = sorted(self.paths, key=lambda path: not is_compiled(path))
        included: set[Path] = set()
        for_hip: set[Path] = set()
        for_cuda: set[Path] = set()
        jobs: list[Job] = []
        read = 0
        for path in counted(paths, len(paths), "file"):
            source = self.library.read(path)
            read += source is not None
            for build in self.project.builds_of(path):
                is_root = build.is_complete or is_compiled(path)
                if source is None or (path in included and not is_root):
                    continue
                preprocessor = self._preprocessor(build)
                macros = dict((*build.implied_macros, *build.macros))
                reading = preprocessor.unit(source, macros, build.forced, build.folder)
                if _is_for_hip(path, build, reading):
                    for_hip.add(path)
                    included.update(x.source.path for x in reading.views if is_root)
                    continue
                for_cuda.add(path)
                unit = self._unit(source, build, reading)
                self._check(unit)
                if self.stage and _is_cuda(path, build):
                    jobs.append(Job(unit, _with_found_directories(build, reading)))
                if build.targets != frozenset():
                    included.update(x.source.path for x in reading.views if x.source is not source)
                if is_root and path not in included:
                    self._forget(source, preprocessor, reading)
        if self.stage:
            for unit, compiled in self.stage.compile(jobs):
                for rule in self.rules:
                    if rule.check_compiled:
                        self._findings.add(rule, rule.check_compiled(unit, compiled))
        findings = sorted(set(self._findings.merged(TargetSet(self.database))))
        skipped, unevaluated = self.library.skipped, len(self._unevaluated)
        left_out = len(for_hip - for_cuda)
        return Report(
            findings,
            self._notes,
            read,
            skipped,
            unevaluated,
            self._missing,
            left_out,
            self._has_judged,
        )

    def _preprocessor(self, build: Build) -> Preprocessor:
        directories = (*build.directories, *build.system_directories)
        key = (build.cuda, directories, build.is_complete)
        if key not in self._preprocessors:
            targets = self._targets.setdefault(build.cuda, TargetSet(self.database, build.cuda))
            headers = ArchHeaders(targets, self.project.prefixes)
            generated = self._arch_headers.setdefault(build.cuda, headers).macro
            predefined = Predefined(targets, generated, is_complete=build.is_complete)
            self._preprocessors[key] = Preprocessor(
                self.library, predefined, directories, self.project.headers
            )
        return self._preprocessors[key]

    def _forget(self, source: Source, preprocessor: Preprocessor, reading: Reading) -> None:
        self.library.forget(source)
        preprocessor.forget(source)
        for view in (each for each in reading.views if each.source is source):
            self._files.pop(view, None)
            self._checked.pop(view, None)

    def _unit(self, root: Source, build: Build, reading: Reading) -> Unit:
        targets = self._targets[build.cuda]
        files = [self._files.get(view) or self._new_file(view, targets) for view in reading.views]
        audited = [file for file in files if self.library.is_in_tree(file.source)]
        self._missing |= reading.missing
        if reading.missing:
            for file in audited:
                self._unevaluated.update((file.source.path, each) for each in file.view.assumed)

        calls = Calls(files, targets)
        requested = _requested(targets, build)
        found = list(shortfalls(calls, requested & ~reading.stopped))
        if build.targets is None:
            requested = self._buildable(root, requested, found)
        elif stopped := requested & reading.stopped:
            self._notes.append(
                f"{root.path.as_posix()}: note: it stops at an #error on "
                f"{', '.join(targets.names(stopped))}, so it is not audited there"
            )
        self._has_judged |= build.targets is None or bool(requested & ~reading.stopped)
        in_unit = [
            x.removesuffix(MARKS_ARCH_H) for x in reading.changes if x.endswith(MARKS_ARCH_H)
        ]
        prefixes = [*in_unit, *self.project.prefixes]

        def is_rendered(macro: str) -> bool:
            is_included = macro in reading.changes and macro.startswith(tuple(in_unit))
            return is_included or self.project.renders(macro)

        return Unit(
            root,
            audited,
            targets,
            requested,
            requested & ~reading.stopped,
            build.targets is not None,
            calls,
            found,
            frozenset(prefixes),
            Advice(targets, prefixes, is_rendered),
        )

    def _buildable(self, root: Source, targets: Mask, found: list[Shortfall]) -> Mask:
        """The targets without those that lack something which the file uses with no guard."""
        unguarded = [each for each in found if each.is_certain and not each.is_guarded]
        needs = fewest({use: passes for each in unguarded for use, passes in each.lacking.items()})
        if needs:
            features = ", ".join(sorted({use.feature for use in needs}))
            self._notes.append(
                f"{root.path.as_posix()}: note: it needs {features} with no guard; "
                f"to check that, say what it is built for"
            )
        return targets & ~reduce(or_, needs.values(), 0)

    def _new_file(self, view: View, targets: TargetSet) -> File:
        if self.library.is_in_tree(view.source):
            self._unevaluated.update((view.source.path, offset) for offset in view.unevaluated)
            if doubt := next((x for x in view.not_included if not x.is_certain), None):
                self._notes.append(
                    f"{view.source.path.as_posix()}:{view.source.line(doubt.directive.start)}: "
                    f"note: {doubt.name} is 0 unless a header that was not found includes arch.h"
                )
        for offset, problem in view.problems:
            where = f"{view.source.path.as_posix()}:{view.source.line(offset)}"
            self.warn(f"{where}: {problem}; findings in this file may be off")
        self._files[view] = File(view, targets)
        return self._files[view]

    def _check(self, unit: Unit) -> None:
        circumstances = (unit.requested, unit.wanted, unit.are_targets_known)
        for file in unit.audited:
            checked = self._checked.setdefault(file.view, set())
            if circumstances in checked:
                continue
            for rule in self.rules:
                self._findings.add(rule, rule.check_file(file, unit) if rule.check_file else ())
            checked.add(circumstances)
        for rule in self.rules:
            self._findings.add(rule, rule.check_unit(unit) if rule.check_unit else ())
        self._findings.called |= unit.calls.called


def _requested(targets: TargetSet, build: Build) -> Mask:
    if (listed := build.targets) is not None:
        return targets.where(lambda info: info.target in listed)
    return targets.where(lambda info: build.cuda is None or info.cuda.includes(build.cuda))


def _is_cuda(path: Path, build: Build) -> bool:
    return build.targets != frozenset() if build.is_complete else path.suffix == ".cu"


def _with_found_directories(build: Build, reading: Reading) -> Build:
    """The build, with the directories in which the audit found headers that nvcc would not."""
    known = {each.resolve() for each in (*build.directories, *build.system_directories)}
    found = (each for each in map(Path, reading.directories) if each.resolve() not in known)
    return build._replace(directories=(*build.directories, *found))


def _is_for_hip(path: Path, build: Build, reading: Reading) -> bool:
    """Whether only HIP compiles the file. It is not so if its command names NVIDIA's targets."""
    if build.is_complete and build.targets:
        return False
    return build.is_for_hip or path.suffix == ".hip" or reading.needs_hip
