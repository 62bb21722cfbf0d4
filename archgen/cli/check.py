"""`archgen check`"""

import shlex
from argparse import Namespace
from collections.abc import Collection

from ..errors import plural
from ..files import display
from ..generate import sync
from ..generate.diff import unified_diff
from .outputs import NAMING_OPTIONS, selected_plan
from .printing import tell

_EXPLANATIONS = {
    "missing": "missing",
    "stale": "stale or edited",
    "foreign": "has no archgen banner; it was edited, or is not ours",
    "orphaned": "orphaned; no output asks for it any more",
}


def run(args: Namespace) -> int:
    plan = selected_plan(args)
    found = sync.differences(plan, tell)
    if not found:
        tell(f"{plural(len(plan.files), 'file')} up to date")
        return 0
    for each in found:
        print(f"{display(each.path)}: {_EXPLANATIONS[each.state]}")
        if each.found and each.wanted:
            print(*unified_diff(display(each.path), each.found, each.wanted), sep="\n")
    print(f"\nTo fix it, run: {_command_that_fixes(args, {each.state for each in found})}")
    return 1


def _command_that_fixes(args: Namespace, states: Collection[str]) -> str:
    options = [(name, getattr(args, name)) for name in ("config", "out", *NAMING_OPTIONS)]
    words = ["archgen", "render"]
    for name, value in (*options, *(("data", path) for path in args.data)):
        if str(value).startswith("-"):
            words.append(f"--{name}={value}")
        elif value:
            words += [f"--{name}", str(value)]
    if "foreign" in states:
        words.append("--force")
    if "orphaned" in states:
        words.append("--prune")
    return shlex.join(words)
