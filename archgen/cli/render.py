"""`archgen render`"""

from argparse import Namespace

from .. import sync
from ..config import load_config
from ..inputs import display
from ..plan import make_plan
from . import project
from .printing import plural, tell


def run(args: Namespace) -> int:
    config = load_config(args.config)
    plan = make_plan(project.overlays(args, config), project.outputs(args, config))
    found = sync.apply(plan.files, plan.directories, force=args.force, prune=args.prune)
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
