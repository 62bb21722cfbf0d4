"""`archgen tunings`"""

from argparse import Namespace
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby, islice
from typing import Any, NamedTuple

from ..errors import abridged, plural
from ..model.image import describe_unreliable
from ..model.tuning import Device, Range, Scalar, Tuning, describe, spelled
from ..model.versions import Version
from ..tunings.choosing import device_of, tuning_named
from ..tunings.fit import Fit, Situation
from ..tunings.listing import Listing, Region, Regions
from ..tunings.mistakes import warnings_about
from ..tunings.reach import Reach
from ..tunings.table import Table, tables_of
from ..vendors.runtime import Loaded, NamedGpu, Runtime
from . import project
from .printing import print_json, print_table, tell

_MAX_GAPS_SHOWN = 10  # for one tuning on one GPU


class _Gpu(NamedTuple):
    name: str
    loaded: Loaded
    device: Device
    situation: Situation | None  # None if it gets no image

    def __str__(self) -> str:
        return f"{self.name} ({self.device.name})" if self.device.name else self.name


def run(args: Namespace) -> int:
    database = project.database(args, tell)
    names = [args.name] if args.name else list(database.tunings) or [""]
    tables = [tables_of(database)[tuning_named(database, name).name] for name in names]
    cuda = Version.parse(args.cuda) if args.cuda else None
    built = database.split_lists(args.targets)
    asked = database.gpus_named(args.require)
    given = device_of(args.device, args.sms)
    listed, required = [], []
    for vendor in dict.fromkeys([*built, *asked]):
        runtime = database.runtime(vendor)
        images = [x for part in built.get(vendor, []) for x in runtime.images_named(part, cuda)]
        named = asked.get(vendor, [])
        loaded = runtime.loaded_on_each(images, named, cuda)
        gpu = partial(_gpu, runtime, given, cuda)
        listed += [gpu(name, row, _only_product(named, name)) for name, row in loaded.items()]
        required += [gpu(str(x.image), loaded[str(x.image)], x.product) for x in named]
        for name in dict.fromkeys(str(each.image) for each in named):
            if runtime.facts.parse_target(name.partition(":")[0]) not in runtime.facts.targets:
                tell(f"note: {name} is not in the database, so its limits are assumed")
    for warning in warnings_about(database, args.name):
        tell(warning)

    fit = Fit(database.runtimes)
    if args.json:
        print_json([x for table in tables for x in _records(Reach(table, fit), listed)])
    elif not required:
        _print_tables([Reach(table, fit) for table in tables], listed)
    for table in tables:
        _note_skipped_choices(table, required or listed)
    if not required:
        return 0

    failures = [x for table in tables for x in _failures(Reach(table, fit), required, cuda)]
    for failure in dict.fromkeys(failures):
        tell(failure)
    if not failures:
        checked = f"{plural(len(tables), 'tuning')} on {plural(len(required), 'GPU')}"
        tell(f"checked {checked}: every call gets a choice")
    return 1 if failures else 0


def _gpu(
    runtime: Runtime,
    given: Device,
    cuda: Version | None,
    name: str,
    loaded: Loaded,
    product: str | None,
) -> _Gpu:
    device = given._replace(name=given.name or product)
    if loaded.image is None:
        return _Gpu(name, loaded, device, None)
    situation = Situation(loaded.gpu, runtime.features(loaded.image, cuda), device)
    return _Gpu(name, loaded, device, situation)


def _only_product(named: Sequence[NamedGpu], gpu: str) -> str | None:
    """The product that the list names for that GPU, if it names the GPU in just one way."""
    products = [product for image, product in named if str(image) == gpu]
    return products[0] if len(products) == 1 else None


def _note_skipped_choices(table: Table, gpus: Sequence[_Gpu]) -> None:
    options = []
    if any(each.devices for each in table.choices) and not all(x.device.name for x in gpus):
        options.append("--device")
    if any(each.sms for each in table.choices) and not all(x.device.sms for x in gpus):
        options.append("--sms")
    if options:
        conditions = " or ".join(option.removeprefix("--") for option in options)
        tell(
            f"{table.tuning.name}: note: choices with {conditions} are skipped; "
            f"give {' and '.join(options)} to count them"
        )


def _records(reach: Reach, gpus: Sequence[_Gpu]) -> Iterator[dict[str, Any]]:
    tuning = reach.table.tuning
    for keys, listed in Listing(reach, [gpu.situation for gpu in gpus]):
        for gpu, regions in zip(gpus, listed, strict=True):
            for region in regions:
                record: dict[str, Any] = {
                    "tuning": tuning.name,
                    "keys": keys,
                    "sizes": dict(zip(tuning.sizes, map(_ends, region.sizes), strict=True)),
                    "gpu": gpu.name,
                    "image": gpu.loaded.image and str(gpu.loaded.image),
                    "choice": _index(tuning, region),
                }
                if reach.table.size:
                    record["shared_memory"] = region.shared_memory and _ends(region.shared_memory)
                yield record


def _index(tuning: Tuning, region: Region) -> int | None:
    return None if region.position is None else tuning.choices[region.position].number


def _ends(within: Range) -> dict[str, int | None]:
    return {"min": within.least, "max": within.most}


def _print_tables(reaches: Sequence[Reach], gpus: Sequence[_Gpu]) -> None:
    situations = [gpu.situation for gpu in gpus]
    groups = [
        (each.table.tuning, *group)
        for each in reaches
        for group in Listing(each, situations).grouped()
    ]
    for position, (tuning, keys, listed) in enumerate(groups):
        print(f"\n{_title(tuning, keys)}" if position else _title(tuning, keys))
        lines = [("  GPU", "image", "sizes", "choice", "")]
        outcomes = zip((gpu.loaded for gpu in gpus), listed, strict=True)
        for (*_, regions), alike in groupby(outcomes, key=_outcome):
            first, *others = (loaded for loaded, _ in alike)
            label = f"  {first.gpu.target}" + (f" to {others[-1].gpu.target}" if others else "")
            lines += [(label, *_cells(tuning, first, region)) for region in regions]
        print_table(lines)


def _outcome(row: tuple[Loaded, Regions]) -> tuple[str, object, Regions]:
    """Neighbouring GPUs share their lines if this is the same."""
    (gpu, image, runs), regions = row
    return gpu.vendor, (image, runs), regions


def _title(tuning: Tuning, keys: Sequence[Collection[Scalar]]) -> str:
    """The tuning's name, with each key that does not have all of its values here."""
    parts = [
        f"{name} {' or '.join(spelled(each) for each in declared if each in values)}"
        for (name, declared), values in zip(tuning.keys.items(), keys, strict=True)
        if len(values) < len(declared)
    ]
    return f"{tuning.name} ({', '.join(parts)})" if parts else tuning.name


def _described(name: str, within: Range) -> str:
    least, most = within
    if most is None:
        return f"{name} >= {least}"
    if least == most:
        return f"{name} {least}"
    return f"{name} {least} to {most}" if least else f"{name} <= {most}"


def _sizes(tuning: Tuning, ranges: Sequence[Range]) -> str:
    sizes = zip(tuning.sizes, ranges, strict=False)
    return ", ".join(_described(name, each) for name, each in sizes if each != Range())


def _cells(tuning: Tuning, loaded: Loaded, region: Region) -> tuple[str, str, str, str]:
    image = str(loaded.image or "none")
    if loaded.runs == "disputed":
        image += " (disputed: may be refused)"
    sizes = _sizes(tuning, region.sizes) or "any"
    if region.position is None:
        return image, sizes, "none", ""
    choice = tuning.choices[region.position]
    values = [describe(choice.values)]
    if region.shared_memory:
        values.append(_described("shared_memory", region.shared_memory))
    source = f" (measured on {choice.measured_on.name})" if choice.measured_on else ""
    return image, sizes, str(choice.number), ", ".join(filter(None, values)) + source


def _failures(reach: Reach, gpus: Sequence[_Gpu], cuda: Version | None) -> Iterator[str]:
    tuning = reach.table.tuning
    for gpu in gpus:
        own, image, runs = gpu.loaded
        if gpu.situation is None or runs == "disputed":
            fix = reach.fit.runtimes[own.vendor].fix_for(gpu.name, cuda)
            yield f"{gpu.name} gets {describe_unreliable(image)}; {fix}"
            continue
        where = f"{gpu} with the image {image}"
        if not any(own.vendor in choice.gpus for choice in tuning.choices):
            yield f"{tuning.name}: no choice for {where}; all of them are for another vendor"
            continue
        gaps = reach.gaps(gpu.situation)
        for gap in islice(gaps, _MAX_GAPS_SHOWN):
            sizes = _sizes(tuning, gap.sizes)
            yield (
                f"{_title(tuning, gap.keys)}: no choice for {where}{sizes and ' and '}{sizes}; "
                f"add a choice or a target{_reasons(reach.objections(gap, gpu.situation))}"
            )
        if next(gaps, None):
            yield f"{tuning.name}: further calls, not listed, get no choice for {where}"


def _reasons(objections: Mapping[int, str]) -> str:
    by_reason: dict[str, list[str]] = {}
    for index, reason in objections.items():
        by_reason.setdefault(reason, []).append(str(index))
    lines = [
        f"\n  {'choice' if len(choices) == 1 else 'choices'} {abridged(choices)}: {reason}"
        for reason, choices in by_reason.items()
    ]
    return "".join(lines[:_MAX_GAPS_SHOWN]) + ("\n  ..." if lines[_MAX_GAPS_SHOWN:] else "")
