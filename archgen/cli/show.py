"""`archgen show`"""

import textwrap
from argparse import Namespace

from ..model.gpu import TargetInfo
from ..vendors.interface import Vendor
from . import project
from .printing import print_json, print_table

_WIDTH = 100


def run(args: Namespace) -> int:
    database = project.database(args)
    vendor = database.vendor_of(args.target)
    info = database.with_default_macros(vendor.lookup(args.target))
    if args.json:
        print_json(vendor.describe(info))
    else:
        _print_facts(vendor, info)
    return 0


def _print_facts(vendor: Vendor, info: TargetInfo) -> None:
    gpu, features = info.architecture, sorted(info.features)
    print(vendor.title(info))
    if gpu.products:
        print(textwrap.fill(f"products: {', '.join(gpu.products)}", _WIDTH))
    print()
    rows = [
        (name, _cell(value), gpu.sources.get(name, ""))
        for name, value in vendor.stated_facts(info).items()
        if value is not None
    ]
    print_table([("fact", "value", "source"), *rows])
    print(f"\nfeatures ({gpu.sources['features']}):")
    print(textwrap.indent(textwrap.fill(" ".join(features) or "none", _WIDTH - 2), "  "))
    feature_notes = {name: note for name in features if (note := vendor.features[name].note)}
    for title, entries in (("macros", gpu.macros), ("notes", {**gpu.notes, **feature_notes})):
        if entries:
            print(f"\n{title}:", *(f"  {key}: {value}" for key, value in entries.items()), sep="\n")


def _cell(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, tuple) else value
