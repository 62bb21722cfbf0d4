"""`archgen verify`"""

import textwrap
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from ..vendors.compiler import Compiler, Result
from ..vendors.interface import Vendor
from ..vendors.registry import compilers
from ..verify.compare import verify
from . import project
from .printing import tell

_WIDTH = 100


def run(args: Namespace) -> int:
    database = project.database(args, tell)
    opened = [(vendor, _compilers(vendor, args)) for vendor in database.vendors]
    mismatches = 0
    for vendor, own in opened:
        for compiler in own:
            mismatches += _print_results(f"{compiler} ({compiler.path})", verify(vendor, compiler))
        if own:
            print(textwrap.fill(own[0].never_checked, _WIDTH))
        elif vendor.section and vendor.targets:
            _print_left_out(vendor)
    return 1 if mismatches else 0


def _compilers(vendor: Vendor, args: Namespace) -> list[Compiler]:
    """Opens those that the options name. If they name none at all, the first vendor finds one."""
    if vendor.compiler is None:
        return []
    paths = getattr(args, vendor.compiler.name)
    if vendor.section is None and not any(getattr(args, each.name) for each in compilers()):
        paths = [None]
    return [vendor.compiler(vendor, path, args.timeout) for path in paths]


def _print_left_out(vendor: Vendor) -> None:
    if vendor.compiler:
        print(f"{vendor.name}'s targets are checked with --{vendor.compiler.name} PATH.")
    else:
        print(f"{vendor.name}'s targets are not checked, since archgen has no compiler for them.")


def _print_results(heading: str, results: Sequence[Result]) -> int:
    """Prints the results of one compiler, and returns how many are mismatches."""
    counts = Counter[str](result.state for result in results)
    print(heading)
    for result in results:
        if result.state == "mismatch":
            print(f"  MISMATCH {result.target}.{result.fact}: {result.detail}")
    _print_unchecked([result for result in results if result.state == "unchecked"])
    print("  {passed} agree, {mismatch} wrong, {unchecked} not checked".format_map(counts))
    return counts["mismatch"]


def _print_unchecked(results: Sequence[Result]) -> None:
    by_reason: dict[str, list[Result]] = {}
    for result in results:
        by_reason.setdefault(result.detail, []).append(result)
    for reason, group in by_reason.items():
        facts = ", ".join(dict.fromkeys(result.fact for result in group))
        targets = ", ".join(dict.fromkeys(str(result.target) for result in group))
        line = f"not checked ({reason}): {facts} on {targets}"
        print(textwrap.fill(line, _WIDTH, initial_indent="  ", subsequent_indent="    "))
