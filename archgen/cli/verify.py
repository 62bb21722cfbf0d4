"""`archgen verify`"""

import textwrap
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from ..vendors.amd.clang import open_clang
from ..vendors.amd.facts import UNMEASURED
from ..vendors.nvidia.facts import INHERITED_LIMITS
from ..vendors.nvidia.ptxas import open_ptxas
from ..verify.amd import verify_amd
from ..verify.compare import Result, verify
from . import project
from .printing import tell

_WIDTH = 100
_NOT_STATED_BY_PTXAS = "Never checked, since no ptxas shows them"
_NOT_STATED_BY_CLANG = "These are not checked, since clang does not state them"


def run(args: Namespace) -> int:
    database = project.database(args, tell)
    clangs = [open_clang(path, args.timeout) for path in args.clang]
    paths = args.ptxas or ([] if clangs else [None])
    mismatches = 0
    for ptxas in [open_ptxas(path, args.timeout) for path in paths]:
        mismatches += _print_results(
            f"ptxas {ptxas.version} ({ptxas.path})", verify(database, ptxas)
        )
    if paths:
        unseen = [name for name in INHERITED_LIMITS if name != "max_shared_memory_per_block"]
        print(textwrap.fill(f"{_NOT_STATED_BY_PTXAS}: {', '.join(unseen)}, tma.", _WIDTH))
    for clang in clangs:
        results = verify_amd(database.amd, clang)
        mismatches += _print_results(f"clang {clang.version} ({clang.path})", results)
    if clangs:
        print(textwrap.fill(f"{_NOT_STATED_BY_CLANG}: {', '.join(UNMEASURED)}.", _WIDTH))
    elif database.amd.architectures:
        print("AMD's targets are checked with --clang PATH.")
    return 1 if mismatches else 0


def _print_results(heading: str, results: Sequence[Result]) -> int:
    """Returns how many are wrong."""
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
