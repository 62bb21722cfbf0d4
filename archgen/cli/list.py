"""`archgen list`"""

from argparse import Namespace

from ..model.describe import describe, describe_amd
from ..vendors.amd.facts import Amd
from ..vendors.nvidia.facts import Database
from . import project
from .printing import print_json, print_table

_HEADINGS = (
    "arch",
    "name",
    "variants",
    "threads/SM",
    "blocks/SM",
    "shared/SM",
    "toolkits",
    "products",
)


def run(args: Namespace) -> int:
    database = project.database(args)
    if args.amd and args.json:
        print_json([describe_amd(database, each) for each in database.amd.architectures.values()])
    elif args.amd:
        _print_amd(database.amd)
    else:
        _print_nvidia(database, args.json)
        if database.amd.architectures and not args.json:
            print()
            _print_amd(database.amd)
    return 0


def _print_amd(amd: Amd) -> None:
    rows = [
        (
            each.target,
            each.name,
            each.warp_size,
            each.max_threads_per_sm,
            f"{each.max_shared_memory_per_block / 1024:g} KiB",
            ", ".join(each.products[:2]),
        )
        for each in amd.architectures.values()
    ]
    print_table([("arch", "name", "warp", "threads/SM", "shared/block", "products"), *rows])


def _print_nvidia(database: Database, as_json: bool) -> None:
    plain = [info for target, info in database.targets.items() if not target.variant]
    records = [describe(database, info) for info in plain]
    if as_json:
        print_json(records)
        return
    rows = [
        (
            info.name,
            f"{record['name']} (Tegra)" if record["tegra"] else record["name"],
            " ".join(name.removeprefix(info.name) for name in record["targets"][1:]),
            record["max_threads_per_sm"],
            record["max_blocks_per_sm"],
            f"{record['shared_memory_per_sm'] / 1024:g} KiB",
            info.cuda,
            ", ".join(record["products"][:2]),
        )
        for info, record in zip(plain, records, strict=True)
    ]
    print_table([_HEADINGS, *rows])
