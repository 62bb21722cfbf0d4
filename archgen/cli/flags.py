"""`archgen flags`"""

from argparse import Namespace
from typing import Any

from ..arguments import features
from ..errors import ArchgenError
from ..vendors.amd.lists import amd_flags, is_amd_list
from ..vendors.nvidia.lists.formats import Flags, as_built, spell
from ..vendors.nvidia.lists.resolve import Resolution, resolve
from ..vendors.nvidia.loading import coverage
from ..vendors.nvidia.toolkit import toolkit_version
from . import project
from .printing import how_it_runs, print_json, print_table, products_of, tell


def run(args: Namespace) -> int:
    if args.json and not args.coverage:
        raise ArchgenError("--json is for --coverage; pass both")
    database = project.database(args)
    text, format = ";".join(args.list), args.format or "nvcc"
    needs = [name for names in args.needs for name in features("--needs", names) or [names]]
    narrowing: dict[str, Any] = {
        "supported": args.supported,
        "needs": needs,
        "drop_unsupported": args.drop_unsupported,
    }
    if is_amd_list(database, text):
        if args.coverage:
            raise ArchgenError("--coverage is for NVIDIA; AMD code runs only on its own target")
        _print_flags(amd_flags(database, text, args.format, **narrowing))
        return 0
    cuda = toolkit_version(args.cuda)
    resolution = resolve(database, text, cuda, tool=database.tools.get(format), **narrowing)
    flags = spell(resolution, format)
    if args.coverage:
        for note in flags.notes:
            tell(note)
        _print_coverage(as_built(resolution, format), args.json)
    else:
        _print_flags(flags)
    return 0


def _print_flags(flags: Flags) -> None:
    for note in flags.notes:
        tell(note)
    if flags:
        print(flags)
    else:
        tell("the result is empty: skip this file, or the compiler will use its default target")


def _print_coverage(built: Resolution, as_json: bool) -> None:
    database = built.database
    rows = coverage(database, built.images, built.cuda)
    if any(image.kind == "lto" for image in built.images):
        tell("an lto image runs only once a device link with -dlto has made it a cubin")
    if as_json:
        print_json(
            [
                {
                    "gpu": str(row.gpu.target),
                    "name": row.gpu.name,
                    "products": products_of(database, row.gpu),
                    "runs": row.runs,
                    "image": row.image and str(row.image),
                    "driver": str(built.cuda) if row.runs == "jit" else None,
                }
                for row in rows
            ]
        )
        return
    table = [("GPU", "name", "runs", "from", "products")]
    for row in rows:
        products = ", ".join(products_of(database, row.gpu)[:3])
        table.append((str(row.gpu.target), row.gpu.name, *how_it_runs(row, built.cuda), products))
    print_table(table)
