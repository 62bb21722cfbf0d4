"""`archgen audit`"""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from ..audit.baseline import Baseline, write_baseline
from ..audit.compiler.builds import Build, macro_option, read_commands, targets_in
from ..audit.compiler.nvcc import Nvcc
from ..audit.files import Tree, matches_glob
from ..audit.findings import Finding
from ..audit.renderings import Renderings
from ..audit.rules.catalog import RULES
from ..audit.run import Auditor, Project, Report
from ..audit.sarif import sarif_log
from ..audit.stage import Stage
from ..config.settings import Config, load_config
from ..database.build import load_database
from ..database.database import Database
from ..errors import ArchgenError, Place, plural, unknown
from ..model.versions import Version
from . import project
from .printing import print_json, tell

_HEADERS_SHOWN = 3


def run(args: Namespace) -> int:
    config = load_config(args.config)
    database = load_database(project.overlays(args, config))
    ignored = [rule for rules in args.ignore for rule in rules.split(",")]
    for rule in ignored:
        if rule not in RULES:
            raise ArchgenError(unknown("rule", rule, RULES))
    warnings: dict[str, None] = {}
    warn = warnings.setdefault
    tree = Tree(args.paths, args.exclude)
    builds = _Builds(args, config, database, warn)
    paths = tree.sources(warn)
    renderings = Renderings(database, config, paths)
    told = Project(
        builds, tree.is_excluded, renderings.prefixes, renderings.has_macro, renderings.headers
    )
    baseline = Baseline(args.baseline) if args.baseline else None
    stage = _stage(args, warn)
    report = Auditor(database, told, paths, RULES.keys() - ignored, warn, stage).audit()
    if paths and not report.read:
        raise ArchgenError("\n".join([*warnings, "none of the files could be read"]))
    if stage and not stage.answered:
        reason = "" if stage.asked else ": there is no .cu file here with a target to build for"
        raise ArchgenError("\n".join([*warnings, f"--compile could compile nothing{reason}"]))

    summary = _limits(report, stage)
    if args.write_baseline:
        write_baseline(args.write_baseline, report.findings)
        baseline = Baseline(args.write_baseline)
    if baseline:
        new, accepted, unused = baseline.sift(report.findings)
        report = report._replace(findings=new)
        summary.insert(0, f"{accepted} more in {baseline.path}")
        if unused:
            summary.insert(1, f"{unused} listed there but not found")
    summary.insert(0, f"{plural(len(report.findings), 'finding')} in {plural(report.read, 'file')}")

    messages = [*warnings, *dict.fromkeys(report.notes)]
    if args.format == "json":
        print_json(list(map(_as_json, report.findings)))
    elif args.format == "sarif":
        print_json(sarif_log(report.findings, messages))
    else:
        for each in report.findings:
            print(f"{each.file}:{each.line}: {each.rule}: {each.message}")
            print(f"  targets: {', '.join(each.targets)}\n  mend: {each.mend}")
    for message in messages:
        tell(message)
    tell("; ".join(summary) if paths else "every file is excluded, so nothing was audited")
    return 1 if report.findings else 0


def _as_json(finding: Finding) -> dict[str, object]:
    record = finding._asdict() | {"message": f"{finding.message}; {finding.mend}"}
    del record["code"], record["width"]
    return record


def _stage(args: Namespace, warn: Callable[[str], None]) -> Stage | None:
    if not args.compile:
        if args.nvcc or args.jobs:
            raise ArchgenError("--nvcc and --jobs need --compile")
        return None
    return Stage(Nvcc(args.nvcc), max(args.jobs or os.cpu_count() or 1, 1), warn)


def _limits(report: Report, stage: Stage | None) -> list[str]:
    """The parts of the summary that say what the audit could not look at."""
    parts = []
    if stage:
        compilations = plural(stage.asked, "compilation")
        parts.append(f"nvcc {stage.nvcc.version} judged {stage.answered} of {compilations}")
    if report.for_hip:
        parts.append(f"{plural(report.for_hip, 'file')} for HIP alone left out")
    if report.unevaluated or report.skipped:
        parts.append(f"{plural(report.unevaluated, 'guard')} could not be evaluated")
        parts.append(f"{plural(report.skipped, 'file')} skipped")
    if report.missing:
        shown = ", ".join(sorted(report.missing)[:_HEADERS_SHOWN])
        parts.append(f"{plural(len(report.missing), 'header')} not found, such as {shown}; pass -I")
    return parts


class _Builds:
    """Finds a file's targets: from its command, else from a glob, else from the project's list."""

    def __init__(
        self, args: Namespace, config: Config, database: Database, warn: Callable[[str], None]
    ) -> None:
        for directory in args.include:
            if not directory.is_dir():
                raise ArchgenError("no such directory", Place(f"-I {directory}"))
        self.base = config.path.parent if config.path else Path()
        self.commands = read_commands(database, args.commands, warn) if args.commands else {}
        self.globs = [
            (glob, targets_in(database, listed.text, listed.place()))
            for glob, listed in config.audit.files
        ]
        self.only = frozenset(x for text in args.targets for x in targets_in(database, text))
        listed = config.audit.targets
        self.default = Build(
            self.only or (listed and targets_in(database, listed.text, listed.place())),
            (*args.include, *config.audit.include),
            tuple(map(macro_option, args.define)),
            cuda=Version.parse(args.cuda) if args.cuda else None,
        )

    def __call__(self, path: Path) -> list[Build]:
        relative = Path(os.path.relpath(path, self.base)).as_posix()
        by_glob = [targets for glob, targets in self.globs if matches_glob(relative, glob)]
        default = self.default._replace(targets=by_glob[-1]) if by_glob else self.default
        builds = [
            each._replace(
                targets=default.targets if each.targets is None else each.targets,
                directories=(*each.directories, *default.directories),
                macros=(*each.macros, *default.macros),
                cuda=default.cuda or each.cuda,
            )
            for each in self.commands.get(os.path.realpath(path), [])
        ]
        return list(dict.fromkeys(map(self._narrowed, builds or [default])))

    def _narrowed(self, build: Build) -> Build:
        if not self.only or build.targets is None:
            return build
        numbers = {target.number for target in self.only}
        return build._replace(targets=frozenset(x for x in build.targets if x.number in numbers))
