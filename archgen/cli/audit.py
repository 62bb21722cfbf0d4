"""`archgen audit`"""

from argparse import Namespace

from ..audit.files import find_sources
from ..audit.run import RULES, Auditor
from ..audit.sarif import sarif_log
from ..errors import ArchgenError, unknown
from ..flags.parse import parse_list
from ..model import Database
from ..progress import counted
from ..target import Version
from . import project
from .printing import plural, print_json, tell


def run(args: Namespace) -> int:
    database = project.database(args)
    ignored = [rule for rules in args.ignore for rule in rules.split(",")]
    for rule in ignored:
        if rule not in RULES:
            raise ArchgenError(unknown("rule", rule, RULES))
    warnings: list[str] = []
    rules = [rule for rule in RULES if rule not in ignored]
    auditor = Auditor(database, _wanted(database, args.targets), rules, warnings.append)
    files = find_sources(args.paths, args.exclude, warnings.append)
    findings = [each for path in counted(files, len(files), "file") for each in auditor.file(path)]

    if args.format == "json":
        print_json(
            [each._asdict() | {"message": f"{each.message}; {each.mend}"} for each in findings]
        )
    elif args.format == "sarif":
        print_json(sarif_log(findings, warnings))
    else:
        for each in findings:
            print(f"{each.file}:{each.line}: {each.rule}: {each.message}")
            print(f"  targets: {', '.join(each.targets)}\n  mend: {each.mend}")
    for warning in warnings:
        tell(warning)
    tell(f"{plural(len(findings), 'finding')} in {plural(len(files), 'file')}")
    return 1 if findings else 0


def _wanted(database: Database, targets: str | None) -> set[str] | None:
    if targets is None:
        return None
    # No toolkit is involved, so names such as all-major mean what they do in the newest.
    newest = max(info.cuda.since or Version(0, 0) for info in database.targets.values())
    return {str(code.target) for code in parse_list(database, targets, newest, "list of targets")}
