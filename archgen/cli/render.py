"""`archgen render`"""

from argparse import Namespace

from ..errors import plural
from ..files import display
from ..generate import sync
from .outputs import selected_plan
from .printing import tell


def run(args: Namespace) -> int:
    plan = selected_plan(args)
    found = sync.apply(plan, tell, force=args.force, prune=args.prune)
    for each in found:
        if each.state != "orphaned":
            tell(f"wrote {display(each.path)}")
        elif args.prune:
            tell(f"removed {display(each.path)}")
        else:
            tell(f"{display(each.path)}: no output asks for it any more; --prune removes it")
    if not found:
        tell(f"{plural(len(plan.files), 'file')} up to date")
    return 0
