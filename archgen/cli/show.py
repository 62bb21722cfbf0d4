"""`archgen show`"""

import textwrap
from argparse import Namespace
from collections.abc import Mapping, Sequence
from typing import Any

from ..model.describe import describe, describe_amd
from ..vendors.amd import facts as amd
from ..vendors.nvidia.facts import LIMITS, Feature
from . import project
from .printing import print_json, print_table

_WIDTH = 100


def run(args: Namespace) -> int:
    database = project.database(args)
    if database.amd.is_meant_by(args.target):
        record = describe_amd(database, database.amd.lookup(args.target))
        if args.json:
            print_json(record)
        else:
            print(f"{record['target']}: {record['name']}")
            _print_facts(record, amd.FACTS, database.amd.features)
        return 0

    info = database.lookup(args.target)
    record = describe(database, info)
    if args.json:
        print_json(record)
    else:
        print(f"{info.name}: {record['name']}, __CUDA_ARCH__ {record['cuda_arch']}")
        facts = ("cuda", "family", "renamed_to", *LIMITS)
        _print_facts(record | {"cuda": str(info.cuda)}, facts, database.features)
    return 0


def _print_facts(
    record: dict[str, Any], facts: Sequence[str], features: Mapping[str, Feature | amd.AmdFeature]
) -> None:
    sources = record["sources"]
    if record["products"]:
        print(textwrap.fill(f"products: {', '.join(record['products'])}", _WIDTH))
    print()
    rows = [(x, _cell(record[x]), sources.get(x, "")) for x in facts if record[x] is not None]
    print_table([("fact", "value", "source"), *rows])
    print(f"\nfeatures ({sources['features']}):")
    listed = " ".join(record["features"]) or "none"
    print(textwrap.indent(textwrap.fill(listed, _WIDTH - 2), "  "))
    feature_notes = {name: note for name in record["features"] if (note := features[name].note)}
    for title, entries in (
        ("macros", record["macros"]),
        ("notes", record["notes"] | feature_notes),
    ):
        if entries:
            print(f"\n{title}:", *(f"  {key}: {value}" for key, value in entries.items()), sep="\n")


def _cell(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, tuple) else value
