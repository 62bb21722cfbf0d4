"""`archgen audit`"""

import atexit
import gc
import os
from argparse import Namespace
from collections.abc import Callable

from ..audit.baseline import Baseline, write_baseline
from ..audit.compiler.builds import Build, macro_option, targets_in
from ..audit.compiler.commands import Commands
from ..audit.compiler.nvcc import Nvcc
from ..audit.file_builds import FileBuilds
from ..audit.files import Tree
from ..audit.findings import Finding, merged
from ..audit.renderings import Renderings
from ..audit.rules.catalog import RULES
from ..audit.run import Auditor, Project, Report
from ..audit.sarif import sarif_log
from ..audit.stage import Stage
from ..config.settings import load_config
from ..database.build import load_database
from ..database.database import Database
from ..errors import ArchgenError, Place, plural, unknown
from ..model.versions import Version
from . import project
from .printing import print_json, tell

_HEADERS_SHOWN = 3


def run(args: Namespace) -> int:
    # Most of what is read stays in use, so searching it for garbage costs a tenth of the time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    config = load_config(args.config)
    database = load_database(project.overlays(args, config))
    rules = _rules(args)
    warnings: dict[str, None] = dict.fromkeys(config.notes)
    warn = warnings.setdefault
    tree = Tree(args.paths, args.exclude)
    commands = Commands(database, args.commands, warn)
    builds = FileBuilds(database, config, commands, _given_build(args, database))
    paths = tree.sources(builds.is_compiled_as_cuda, warn)
    summary = builds.review(paths, warn) if paths else []
    renderings = Renderings(database, config, paths)
    named = set(args.paths)
    told = Project(
        builds,
        tree.is_excluded,
        renderings.prefixes,
        renderings.has_macro,
        renderings.headers,
        builds.relative,
        config.audit.guesses,
        lambda path: path in named or builds.has_a_glob(path),
    )
    baseline = Baseline(args.baseline) if args.baseline else None
    stage = _stage(args, warn)
    report = Auditor(database, told, paths, rules, warn, stage).audit()
    messages = [*warnings, *dict.fromkeys(report.notes)]
    if paths and (problem := _why_nothing_was_judged(report, stage, tree)):
        raise ArchgenError("\n".join([*messages, problem]))

    summary += _limits(report, stage)
    if args.write_baseline:
        write_baseline(args.write_baseline, report.findings)
        baseline = Baseline(args.write_baseline)
    if baseline:
        new, accepted, unused, notes = baseline.sift(report.findings)
        messages += notes
        report = report._replace(findings=new)
        summary.insert(0, f"{accepted} more in {baseline.path}")
        if unused:
            summary.insert(1, f"{unused} listed there but not found")
    report = report._replace(findings=merged(report.findings))
    summary.insert(0, f"{plural(len(report.findings), 'finding')} in {_files_read(report)}")

    if args.format == "json":
        print_json(list(map(_as_json, report.findings)))
    elif args.format == "sarif":
        print_json(sarif_log(report.findings, messages))
    else:
        for each in report.findings:
            print(f"{each.file}:{each.line}: {each.rule}: {each.message}")
            fix = each.fix.replace("\n", "\n    ")
            print(f"  targets: {', '.join(each.targets)}\n  fix: {fix}")
    for message in messages:
        tell(message)
    tell("; ".join(summary) if paths else "every file is excluded, so nothing was audited")
    return 1 if report.findings else 0


def _rules(args: Namespace) -> set[str]:
    ignored = [rule for rules in args.ignore for rule in rules.split(",")]
    for rule in ignored:
        if rule not in RULES:
            raise ArchgenError(unknown("rule", rule, RULES))
    if RULES.keys() <= set(ignored):
        raise ArchgenError("every rule is ignored, so nothing would be audited")
    return RULES.keys() - ignored


def _given_build(args: Namespace, database: Database) -> Build:
    for directory in args.include:
        if not directory.is_dir():
            raise ArchgenError("no such directory", Place(f"-I {directory}"))
    return Build(
        frozenset(each for text in args.targets for each in targets_in(database, text)) or None,
        tuple(args.include),
        tuple(map(macro_option, args.define)),
        cuda=Version.parse(args.cuda) if args.cuda else None,
    )


def _why_nothing_was_judged(report: Report, stage: Stage | None, tree: Tree) -> str | None:
    if not report.read:
        return "none of the files could be read"
    if stage and not stage.answered:
        reason = "" if stage.asked else ": there is no .cu file here with a target to build for"
        return f"--compile could compile nothing{reason}"
    if report.has_judged or report.findings:
        return None
    if report.for_hip:
        left_out = f"nothing was audited: {plural(report.for_hip, 'file')} left out as HIP only"
        return None if tree.may_be_all_left_out else left_out
    return "nothing was audited: no file is compiled as CUDA for any of the targets"


def _as_json(finding: Finding) -> dict[str, object]:
    record = {key: getattr(finding, key) for key in ("file", "line", "rule", "targets")}
    # "mend" is the released name of the fix.
    return record | {"message": f"{finding.message}; {finding.fix}", "mend": finding.fix}


def _stage(args: Namespace, warn: Callable[[str], None]) -> Stage | None:
    if not args.compile:
        if args.nvcc or args.jobs:
            raise ArchgenError("--nvcc and --jobs need --compile")
        return None
    return Stage(Nvcc(args.nvcc), max(args.jobs or os.cpu_count() or 1, 1), warn)


def _files_read(report: Report) -> str:
    """Counts the user's own files, or the generated ones if there are no others."""
    if own := report.read - report.generated:
        return plural(own, "file")
    return plural(report.generated, "generated file")


def _limits(report: Report, stage: Stage | None) -> list[str]:
    """The parts of the summary that say what the audit could not look at."""
    parts = []
    if stage:
        compilations = plural(stage.asked, "compilation")
        parts.append(f"nvcc {stage.nvcc.version} judged {stage.answered} of {compilations}")
    if report.for_hip:
        parts.append(f"{plural(report.for_hip, 'file')} left out as HIP only")
    if report.unevaluated or report.skipped:
        parts.append(f"{plural(report.unevaluated, 'guard')} could not be evaluated")
        parts.append(f"{plural(report.skipped, 'file')} skipped")
    if report.unparsed:
        parts.append(f"{plural(report.unparsed, 'function')} could not be parsed in full")
    if report.unfollowed:
        parts.append(f"not all callers of {plural(report.unfollowed, 'function')} were followed")
    if report.large:
        parts.append(f"not all names were looked up in {plural(report.large, 'large unit')}")
    if report.missing:
        shown = ", ".join(sorted(report.missing)[:_HEADERS_SHOWN])
        parts.append(f"{plural(len(report.missing), 'header')} not found, such as {shown}; pass -I")
    return parts
