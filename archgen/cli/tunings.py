"""`archgen tunings`"""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from ..model.tuning import Range
from ..model.versions import Version
from ..tunings.choosing import Outcome, Region, outcomes, tuning_named
from ..tunings.table import describe_keys, tables_of
from ..vendors.nvidia.facts import assuming
from ..vendors.nvidia.lists.parse import images_named
from ..vendors.nvidia.lists.resolve import resolve
from ..vendors.nvidia.loading import coverage
from ..vendors.nvidia.targets import Target
from . import project
from .printing import print_json, print_table, tell


def run(args: Namespace) -> int:
    database = project.database(args)
    facts = database.nvidia
    names = [args.name] if args.name else list(database.tunings) or [""]
    tables = [tables_of(database)[tuning_named(database, name).name] for name in names]
    cuda = Version.parse(args.cuda) if args.cuda else None
    images = (
        resolve(facts, args.targets, cuda).images if cuda else images_named(facts, args.targets)
    )
    required = [] if args.require is None else images_named(facts, args.require)

    targets = [each for image in images for each in (image.target, image.compiled_for)]
    gpus = {image.target.number for image in required}
    facts = assuming(facts, [*targets, *map(Target, gpus)])
    found = list(outcomes(facts, tables, coverage(facts, images, cuda), cuda))
    if args.json:
        print_json([_record(each, region) for each in found for region in each.regions])
    else:
        _print_tables(found)
    failures = [x for each in found if each.loaded.gpu.number in gpus for x in _failures(each)]
    for failure in dict.fromkeys(failures):
        tell(failure)
    return 1 if failures else 0


def _record(outcome: Outcome, region: Region) -> dict[str, Any]:
    tuning, image = outcome.table.tuning, outcome.loaded.image
    sizes = zip(tuning.sizes, region.sizes, strict=True)
    return {
        "tuning": tuning.name,
        "keys": outcome.table.named(outcome.keys),
        "sizes": {name: {"min": each.least, "max": each.most} for name, each in sizes},
        "gpu": str(outcome.loaded.gpu.target),
        "image": image and str(image),
        "choice": region.row and region.row.choice.position,
    }


def _title(outcome: Outcome) -> str:
    keys = describe_keys(outcome.table.named(outcome.keys))
    return f"{outcome.table.tuning.name} ({keys})" if keys else outcome.table.tuning.name


def _sizes(outcome: Outcome, region: Region) -> str:
    def described(name: str, each: Range) -> str:
        if each.most is None:
            return f"{name} >= {each.least}"
        return f"{name} {each.least} to {each.most}" if each.least else f"{name} <= {each.most}"

    sizes = zip(outcome.table.tuning.sizes, region.sizes, strict=True)
    return ", ".join(described(name, each) for name, each in sizes if each != Range())


def _print_tables(found: Sequence[Outcome]) -> None:
    for position, (title, same_keys) in enumerate(groupby(found, key=_title)):
        print(f"\n{title}" if position else title)
        lines = [("  GPU", "image", "sizes", "choice", "")]
        for _, alike in groupby(same_keys, key=lambda each: (each.loaded[1:], each.regions)):
            first, *others = alike
            gpus = f"  {first.loaded.gpu.target}"
            if others:
                gpus += f" to {others[-1].loaded.gpu.target}"
            lines += [(gpus, *_cells(first, region)) for region in first.regions]
        print_table(lines)


def _cells(outcome: Outcome, region: Region) -> tuple[str, str, str, str]:
    image = str(outcome.loaded.image or "none")
    if outcome.loaded.runs == "disputed":
        image += " (disputed)"
    sizes = _sizes(outcome, region) or "any"
    if region.row is None:
        return image, sizes, "none", ""
    choice = region.row.choice
    return image, sizes, str(choice.position), describe_keys(choice.values)


def _failures(outcome: Outcome) -> Iterator[str]:
    gpu, image, runs = outcome.loaded
    if runs in ("none", "disputed"):
        what = f"only the disputed {image}" if image else "no image"
        yield f"{gpu.target} gets {what}; add {gpu.target.dotted} to the build's list"
        return
    for region in (each for each in outcome.regions if each.row is None):
        sizes = _sizes(outcome, region)
        where = f"{gpu.target} with the image {image}" + (f" and {sizes}" if sizes else "")
        reasons = "".join(f"\n  choice {at}: {why}" for at, why in outcome.objections.items())
        yield f"{_title(outcome)}: no choice for {where}; add a choice or a target{reasons}"
