"""`archgen list`"""

from argparse import Namespace
from typing import Any

from ..database.database import Database
from ..vendors.interface import Vendor
from . import project
from .printing import print_json, print_table


def run(args: Namespace) -> int:
    database = project.database(args)
    named = [each for each in database.vendors if each.section and getattr(args, each.section)]
    if args.json:
        # Each vendor's records have other keys, so only the first's are printed unasked.
        vendors = named or database.vendors[:1]
        print_json([record for vendor in vendors for record in _records(database, vendor)])
        return 0
    for position, vendor in enumerate(named or [x for x in database.vendors if x.targets]):
        if position:
            print()
        print_table(vendor.overview())
    return 0


def _records(database: Database, vendor: Vendor) -> list[dict[str, Any]]:
    infos = (vendor.targets[gpu.target] for gpu in vendor.architectures.values())
    return [vendor.describe(database.with_default_macros(info)) for info in infos]
