"""`archgen flags`"""

from argparse import Namespace

from ..arguments import features
from ..errors import ArchgenError
from ..model.flags import BuildCoverage, Flags, ListRequest
from . import project
from .printing import RUNS_IN_WORDS, print_json, print_table, tell, with_driver


def run(args: Namespace) -> int:
    if args.json and not args.coverage:
        raise ArchgenError("--json is for --coverage; pass both")
    text = ";".join(args.list)
    needs = [name for names in args.needs for name in features("--needs", names) or [names]]
    supported = ";".join(args.supported) if args.supported else None
    request = ListRequest(text, args.format, args.cuda, supported, needs, args.drop_unsupported)
    database = project.database(args)
    if args.coverage:
        _print_coverage(database.vendor_of_list(text).coverage(request), args.json)
    else:
        _print_flags(database.flags(request))
    return 0


def _print_flags(flags: Flags) -> None:
    for note in flags.notes:
        tell(note)
    if flags:
        print(flags)
    else:
        tell("the result is empty: skip this file, or the compiler will use its default target")


def _print_coverage(coverage: BuildCoverage, as_json: bool) -> None:
    for note in coverage.notes:
        tell(note)
    records, table = [], [("GPU", "name", "runs", "from", "products")]
    for gpu, image, runs in coverage.rows:
        driver = str(coverage.driver) if runs == "jit" and coverage.driver else None
        records.append(
            {
                "gpu": str(gpu.target),
                "name": gpu.name,
                "products": gpu.products,
                "runs": runs,
                "image": image and str(image),
                "driver": driver,
            }
        )
        origin = with_driver(image.origin if image else "", driver)
        products = ", ".join(gpu.products[:3])
        table.append((str(gpu.target), gpu.name, RUNS_IN_WORDS[runs], origin, products))
    if as_json:
        print_json(records)
    else:
        print_table(table)
