"""`archgen inspect`"""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict

from ..binaries.gates import Demands, driver_version
from ..binaries.inspection import inspect_files
from ..binaries.report import Binary
from ..binaries.short_names import abridged_kernels
from ..database.database import Database
from ..errors import abridged, plural
from ..vendors.contents import Tools
from . import project
from .printing import RUNS_IN_WORDS, print_json, print_table, tell, with_driver

_KERNELS_SHOWN = 20


def run(args: Namespace) -> int:
    database = project.database(args, tell)
    driver = driver_version(args.driver)
    demands = Demands(
        args.require, args.allow_missing, args.kernels, args.threads, args.max_stack, driver
    )
    found = inspect_files(database, args.files, Tools(args.cuobjdump, args.timeout), demands)
    lists_kernels = bool(args.kernels) or args.threads is not None
    if args.json:
        print_json([_record(each, lists_kernels, args.threads) for each in found.binaries])
    elif lists_kernels:
        for binary in (each for each in found.binaries if each.kernels):
            _print_kernels(binary, args.threads, args.all)
    else:
        alike: dict[object, list[Binary]] = {}
        for binary in found.binaries:
            alike.setdefault((binary.images, *binary.gpus.values()), []).append(binary)
        for position, binaries in enumerate(alike.values()):
            print(end="\n" if position else "")
            _print_support(database, binaries, args.all)
    for message in (*found.notes, *found.failures):
        tell(message)
    return 1 if found.failures else 0


def _record(binary: Binary, lists_kernels: bool, threads: int | None) -> dict[str, object]:
    gpus = {name: vars(support) for name, support in binary.gpus.items()}
    record: dict[str, object] = {"file": binary.file, "images": binary.images, "gpus": gpus}
    if lists_kernels:
        record["kernels"] = kernels = list(map(asdict, binary.kernels))
        if threads is None:
            for kernel in kernels:
                del kernel["blocks_per_sm"]
    return record


def _listed(names: Sequence[str], in_full: bool) -> str:
    return "".join(f"\n  {name}" for name in names) if in_full else f" {abridged_kernels(names)}"


def _print_support(database: Database, alike: Sequence[Binary], in_full: bool) -> None:
    binary = alike[0]
    files = [each.file for each in alike]
    print("\n".join(files) if in_full else abridged(files, width=1000))
    print(f"images: {' '.join(binary.images)}")
    table = [("GPU", "runs", "from", "lacks", "products")]
    lacking: dict[tuple[str, ...], list[str]] = {}
    for name, support in binary.gpus.items():
        vendor = database.vendor_of(name)
        info = vendor.targets.get(vendor.parse_target(name))
        products = "not in the database"
        if info:
            products = ", ".join(vendor.products_of(info.architecture)[:3])
        lacks = plural(len(support.missing), "kernel") if support.missing else ""
        origin = with_driver(support.image or "", support.driver)
        table.append((name, RUNS_IN_WORDS[support.runs], origin, lacks, products))
        if support.missing:
            lacking.setdefault(support.missing, []).append(name)
    print_table(table if lacking else [(*row[:3], row[4]) for row in table])
    for missing, gpus in lacking.items():
        print(f"missing on {', '.join(gpus)}:{_listed(missing, in_full)}")
    if not in_full and any(abridged_kernels(each) != ", ".join(each) for each in lacking):
        print("--all shows them all")


def _print_kernels(binary: Binary, threads: int | None, in_full: bool) -> None:
    print(binary.file)
    blocks = [] if threads is None else ["blocks/SM"]
    table: list[Sequence[object]] = [("target", "registers", "shared", "stack", *blocks, "kernel")]
    for each in binary.kernels[: None if in_full else _KERNELS_SHOWN]:
        numbers = (each.registers, each.static_shared, each.stack, each.blocks_per_sm)
        cells = ["unknown" if number is None else number for number in numbers[: 3 + len(blocks)]]
        table.append((each.target, *cells, each.name if in_full else abridged_kernels([each.name])))
    print_table(table)
    if hidden := len(binary.kernels) - len(table[1:]):
        print(f"and {hidden:,} more; --all shows them")
