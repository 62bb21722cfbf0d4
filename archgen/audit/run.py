"""Reads each translation unit, runs the rules over it, and gathers what they find."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..config.guesses import Guesses
from ..database.database import Database
from ..generate.banner import generated_name
from ..model.versions import Version
from ..progress import counted
from .analysis.advice import Advice
from .analysis.file import File
from .analysis.index import Index
from .analysis.shortfalls import shortfalls
from .analysis.unit import Hit, Rule, Unit
from .analysis.uses import fewest, has_ptx
from .compiler.builds import Build
from .files import is_compiled
from .findings import Finding, Findings
from .preprocessor.includes import Library
from .preprocessor.macros import MAX_STEPS
from .preprocessor.predefined import MARKS_ARCH_H, Predefined
from .preprocessor.source import Source
from .preprocessor.targets import HipTargets, Mask, TargetSet, union
from .preprocessor.units import Preprocessor, Reading
from .preprocessor.view import View
from .renderings import ArchHeaders
from .rules.catalog import RULES
from .stage import Job, Stage

# A file that has so many of either with no guard is plainly not for all targets.
_FEATURES_OF_A_CHIP = 3
_USES_OF_A_CHIP = 10


class Project(NamedTuple):
    """What the audit is told, beside the files."""

    builds_of: Callable[[Path], Sequence[Build]]
    is_excluded: Callable[[Path], bool]
    prefixes: Sequence[str]  # of its renderings
    renders: Callable[[str], bool]  # a macro of this name
    headers: Collection[str] = ()  # the names of archgen's
    glob_of: Callable[[Path], str] = Path.as_posix
    guesses: Mapping[str, Sequence[str]] = {}
    is_named: Callable[[Path], bool] = lambda _: True  # by the user, or by a glob


class Report(NamedTuple):
    findings: list[Finding]
    notes: list[str]
    read: int  # of the files that were asked about
    generated: int  # those of them that archgen rendered
    skipped: int
    unevaluated: int  # guards
    unparsed: int  # functions
    unfollowed: int  # functions with too many callers
    large: int  # units with too many files for every name to be looked up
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
        generations = {gpu.name for x in database.vendors for gpu in x.architectures.values()}
        self._guesses = Guesses(project.guesses, generations)
        self._arch_headers: dict[tuple[Version | None, bool], ArchHeaders] = {}
        self._preprocessors: dict[object, Preprocessor] = {}
        self._index = Index(paths, self._guesses)
        self._files: dict[View, File] = {}
        self._checked: dict[View, set[object]] = {}
        self._notes: list[str] = []
        self._unevaluated: set[tuple[Path, int]] = set()
        self._unparsed: set[tuple[Path, int]] = set()
        self._unfollowed: set[tuple[Path, int]] = set()
        self._large: set[Path] = set()
        self._missing: set[str] = set()
        self._included: dict[bool, set[Path]] = {False: set(), True: set()}  # by CUDA, and by HIP
        self._left_out: set[Path] = set()
        self._audited: set[Path] = set()
        self._in_sources: set[Path] = set()  # the source files, and all that they may include
        self._waiting: list[tuple[Job, list[tuple[Rule, Hit]]]] = []  # for the compiler
        self._has_judged = False
        self._has_kernel_sources = any(path.suffix in (".cu", ".hip") for path in paths)

    def audit(self) -> Report:
        """Audits every file. A header is a unit of its own only if no earlier unit included it."""
        paths = sorted(self.paths, key=lambda path: not is_compiled(path))
        read = generated = 0
        for path in counted(paths, len(paths), "file"):
            if source := self.library.read(path):
                read += 1
                generated += generated_name(source.text) is not None
                for build in self.project.builds_of(path):
                    for is_hip in _languages(build):
                        self._audit_unit(path, source, build, is_hip)
        if self.stage:
            self._ask_the_compiler(self.stage)
        for file in self._files.values():
            self._take_stock(file)
        findings, notes = self._findings.gathered()
        return Report(
            findings,
            self._notes + notes,
            read,
            generated,
            self.library.skipped,
            len(self._unevaluated),
            len(self._unparsed),
            len(self._unfollowed),
            len(self._large),
            self._missing,
            len(self._left_out - self._audited),
            self._has_judged,
        )

    def _audit_unit(self, path: Path, source: Source, build: Build, is_hip: bool) -> None:
        included, is_root = self._included[is_hip], build.is_complete or is_compiled(path)
        if path in included and not is_root:
            return
        preprocessor = self._preprocessor(build, is_hip)
        macros = dict((*build.implied_macros, *build.macros))
        reading = preprocessor.unit(source, macros, build.forced, build.folder)
        if not is_hip and _is_for_hip(path, build, reading):
            self._left_out.add(path)
            included.update(x.source.path for x in reading.views if is_root)
            return
        self._audited.add(path)
        try:
            unit = self._unit(source, build, reading, preprocessor.predefined.targets)
            hits = [(rule, _excused(unit, rule, hit)) for rule, hit in self._check(unit)]
        except RecursionError:
            self.warn(f"{path.as_posix()}: its code nests too deeply, so it is not audited")
            return
        if unit.names.is_cut_short:
            self._large.add(path)
        if self.stage and not is_hip and _is_cuda(path, build):
            self._waiting.append((Job(unit, _with_found_directories(build, reading)), hits))
        else:
            self._report(unit, hits)
        if self.stage and is_hip:
            self.warn(
                "note: --compile runs only nvcc, so AMD's targets are audited without a compiler"
            )
        if build.targets != frozenset():
            # A header that no target is known to get to is still to be judged.
            judged = (x for x in reading.views if x.at(0).sure and unit.wanted)
            included.update(x.source.path for x in judged if x.source is not source)
        if is_root and path not in included:
            self._forget(source, preprocessor, reading)

    def _ask_the_compiler(self, stage: Stage) -> None:
        answers = stage.compile([job for job, _ in self._waiting])
        for (unit, compiled), (_, hits) in zip(answers, self._waiting, strict=True):
            for index, (rule, hit) in enumerate(hits):
                refuted = rule.refuted(hit, compiled) if rule.refuted else 0
                hits[index] = rule, hit._replace(targets=hit.targets & ~refuted)
            for rule in self.rules:
                if rule.check_compiled:
                    hits += ((rule, each) for each in rule.check_compiled(unit, compiled))
            self._report(unit, hits)

    def _report(self, unit: Unit, hits: Iterable[tuple[Rule, Hit]]) -> None:
        for rule, hit in hits:
            self._findings.add(rule, unit.targets, [hit])
        self._findings.called |= unit.calls.called

    def _preprocessor(self, build: Build, is_hip: bool) -> Preprocessor:
        directories = (*build.directories, *build.system_directories)
        key = (build.cuda, directories, build.is_complete, is_hip)
        if key not in self._preprocessors:
            if (build.cuda, is_hip) not in self._arch_headers:
                targets = (HipTargets if is_hip else TargetSet)(self.database, build.cuda)
                self._arch_headers[build.cuda, is_hip] = ArchHeaders(targets, self.project.prefixes)
            headers = self._arch_headers[build.cuda, is_hip]

            def is_switched_on(name: str) -> bool:
                return (
                    is_hip and not build.is_complete and "hip_switches" in self._guesses.kinds(name)
                )

            predefined = Predefined(
                headers.targets,
                headers.macro,
                is_complete=build.is_complete,
                is_switched_on=is_switched_on,
            )
            self._preprocessors[key] = Preprocessor(
                self.library, predefined, directories, self.project.headers
            )
        return self._preprocessors[key]

    def _forget(self, source: Source, preprocessor: Preprocessor, reading: Reading) -> None:
        self.library.forget(source)
        preprocessor.forget(source)
        for view in (each for each in reading.views if each.source is source):
            self._take_stock(self._files.pop(view))
            self._checked.pop(view, None)

    def _take_stock(self, file: File) -> None:
        """Records what could not be read in a file that the rules are done with."""
        path = file.source.path
        self._unparsed.update((path, offset) for offset in file.unparsed)
        self._unfollowed.update((path, offset) for offset in file.unfollowed)
        for offset in sorted(file.view.unexpanded):
            problem = (
                f"its macros expand to more than {MAX_STEPS:,} tokens, so they are left as they are"
            )
            self.warn(f"{path.as_posix()}:{file.source.line(offset)}: {problem}")

    def _unit(self, root: Source, build: Build, reading: Reading, targets: TargetSet) -> Unit:
        files = [self._files.get(view) or self._new_file(view, targets) for view in reading.views]
        audited = [file for file in files if self.library.is_in_tree(file.source)]
        self._missing |= reading.missing
        if reading.missing:
            for file in audited:
                self._count_unevaluated(file.source, file.view.assumed)

        requested = _requested(targets, build)
        if build.targets is not None and (stopped := requested & reading.stopped):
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

        glob = None if build.is_complete else self.project.glob_of(root.path)
        if build.is_complete or is_compiled(root.path):
            self._in_sources.update(view.source.path for view in reading.views)
        is_used = root.path in self._in_sources or self.project.is_named(root.path)
        unit = Unit(
            next(file for file in reversed(files) if file.source is root),
            files,
            audited,
            requested,
            requested & ~reading.stopped,
            build.targets is not None,
            build.targets is not None and (is_used or not self._has_kernel_sources),
            frozenset(prefixes),
            Advice(targets, prefixes, is_rendered, root.path, glob),
            self._index,
        )
        unit.shortfalls = list(shortfalls(unit.calls, unit.wanted))
        self._narrow(unit)
        return unit

    def _narrow(self, unit: Unit) -> None:
        """Leaves out the targets that a unit cannot be meant for, by what it uses with no guard."""
        targets = unit.targets
        if targets.is_hip and is_compiled(unit.root.source.path) and has_ptx(unit.root):
            path = unit.root.source.path.as_posix()
            self._notes.append(f"{path}: note: it has PTX with no guard, so it is not for AMD")
            unit.requested = unit.wanted = 0
        elif not unit.is_built:
            is_header = unit.are_targets_known  # that no source includes, so all of it counts
            unguarded = [
                x for x in unit.shortfalls if (x.is_compiled or is_header) and not x.is_guarded
            ]
            if needs := fewest({use: y for x in unguarded for use, y in x.lacking.items()}):
                features = ", ".join(sorted({use.feature for use in needs}))
                unused = ", but no source is seen to include it" if is_header else ""
                self._notes.append(
                    f"{unit.root.source.path.as_posix()}: note: it needs {features} with no guard"
                    f"{unused}; to check that, say what it is built for"
                )
                unit.requested &= ~union(needs.values())
                unit.wanted &= unit.requested
            return
        bare = [each for each in unit.shortfalls if each.is_bare and unit.is_a_fault(each)]
        needed = [
            targets.vendor.features[x] for x in {use.feature for y in bare for use in y.lacking}
        ]
        having = targets.everything & ~union(targets.lacking(x.name) for x in needed)
        is_specific = any(not getattr(each, "since", None) for each in needed)
        is_full = len({each.locations[0] for each in bare}) >= _USES_OF_A_CHIP and len(needed) > 1
        if having and (is_specific or is_full or len(needed) >= _FEATURES_OF_A_CHIP):
            unit.one_chip = having & unit.wanted or having & -having
            unit.wanted &= having

    def _new_file(self, view: View, targets: TargetSet) -> File:
        if self.library.is_in_tree(view.source):
            self._count_unevaluated(view.source, view.unevaluated)
            if doubt := next((x for x in view.not_included if not x.is_certain), None):
                self._notes.append(
                    f"{view.source.path.as_posix()}:{view.source.line(doubt.directive.start)}: "
                    f"note: {doubt.name} is 0 unless a header that was not found includes arch.h"
                )
        for offset, problem in view.problems:
            where = f"{view.source.path.as_posix()}:{view.source.line(offset)}"
            self.warn(f"{where}: {problem}; findings in this file may be wrong")
        self._files[view] = File(view, targets)
        return self._files[view]

    def _count_unevaluated(self, source: Source, offsets: Collection[int]) -> None:
        """Counts those guards, unless they are in one of archgen's own headers."""
        if offsets and generated_name(source.text) not in self.project.headers:
            self._unevaluated.update((source.path, offset) for offset in offsets)

    def _check(self, unit: Unit) -> Iterator[tuple[Rule, Hit]]:
        circumstances = (unit.requested, unit.wanted, unit.are_targets_known)
        files = [x for x in unit.audited if circumstances not in self._checked.get(x.view, ())]
        for file in files:
            self._checked.setdefault(file.view, set()).add(circumstances)
        for rule in self.rules:
            if rule.check_file:
                yield from ((rule, x) for file in files for x in rule.check_file(file, unit))
            if rule.check_unit:
                yield from ((rule, each) for each in rule.check_unit(unit))


def _excused(unit: Unit, rule: Rule, hit: Hit) -> Hit:
    """With no targets given, a fault of plain targets alone may never be built."""
    may_want_a = rule.names_variants and not unit.are_targets_known
    if may_want_a and hit.targets == unit.targets.with_an_a_variant(hit.targets):
        return hit._replace(doubt=hit.doubt or "it is right if you build for the `a` target")
    return hit


def _languages(build: Build) -> list[bool]:
    """For CUDA and then HIP, as far as the build has targets for them: whether it is HIP."""
    is_amd = {isinstance(each, str) for each in build.targets or ()}
    if build.is_complete:
        return [build.is_for_hip and True in is_amd]
    return sorted(is_amd) or [False]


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
    if build.is_complete and build.targets and not build.is_for_hip:
        return False
    return build.is_for_hip or path.suffix == ".hip" or reading.needs_hip
