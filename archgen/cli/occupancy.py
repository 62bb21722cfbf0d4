"""`archgen occupancy`"""

from argparse import Namespace
from dataclasses import asdict

from ..errors import plural
from ..files import write_files
from ..model.occupancy import Kernel, Occupancy
from . import project
from .plot import draw_occupancy
from .printing import print_json, print_table, tell

_HEADINGS = ("threads", "blocks/SM", "warps/SM", "occupancy", "limited by")


def run(args: Namespace) -> int:
    database = project.database(args)
    kernel = Kernel(
        args.registers,
        args.static_shared,
        carveout=args.carveout,
        barriers=args.barriers,
        sgprs=args.sgprs,
        warp_size=args.warp_size,
        cu_mode=args.cu_mode,
    )
    calculator = database.vendor_of(args.target).calculator(args.target, kernel)
    info = calculator.target
    is_table = args.threads is None
    answer = calculator.best(args.shared) if is_table else calculator.at(args.threads, args.shared)
    rows = calculator.over_block_sizes(args.shared) if is_table else []
    if args.plot:
        picture = draw_occupancy(calculator, answer.threads, args.shared, args.plot.suffix)
        write_files({args.plot: picture})
        tell(f"wrote {args.plot}")

    if args.json:
        table = {"block_sizes": [asdict(row) for row in rows]} if is_table else {}
        print_json({"target": info.name, **asdict(answer), **table})
    elif answer.problem:
        print(f"{info.name}: 0 blocks per SM; it does not fit: {answer.problem}")
    elif is_table:
        print_table([_HEADINGS, *map(_cells, rows)])
        print(f"\nbest on {info.name}: {_sentence(answer)}")
    else:
        print(f"{info.name}: {_sentence(answer)}")
    return 0


def _limit(row: Occupancy) -> str:
    return row.limited_by.replace("_", " ")


def _cells(row: Occupancy) -> tuple[object, ...]:
    return row.threads, row.blocks_per_sm, row.warps_per_sm, f"{row.occupancy:.0%}", _limit(row)


def _sentence(row: Occupancy) -> str:
    return (
        f"{plural(row.blocks_per_sm, 'block')} per SM of {plural(row.threads, 'thread')} "
        f"({row.occupancy:.0%} occupancy), limited by {_limit(row)}"
    )
