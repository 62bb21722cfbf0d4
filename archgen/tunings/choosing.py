"""Finds the choice that a GPU gets from an image: for given sizes, or for all of them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from ..database.database import Database
from ..errors import ArchgenError, unknown
from ..model.gpu import TargetInfo
from ..model.tuning import Range, Scalar, Tuning, spelled
from ..model.versions import Version
from ..vendors.nvidia.facts import CudaArchitecture, CudaFacts, assuming
from ..vendors.nvidia.loading import Loaded, may_load
from ..vendors.nvidia.targets import VARIANTS, Target
from .fit import Fit
from .table import Keys, Row, Table, tables_of


class Region(NamedTuple):
    sizes: tuple[Range, ...]
    row: Row | None


def tuning_named(database: Database, name: str) -> Tuning:
    if not database.tunings:
        raise ArchgenError('there are no tunings; declare one under "tunings" in an overlay')
    if name not in database.tunings:
        raise ArchgenError(unknown("tuning", name, database.tunings))
    return database.tunings[name]


def features_of(info: TargetInfo, cuda: Version | None) -> set[str]:
    """The target's features under a toolkit; by default the newest that has the target."""
    return {name for name in info.feature_toolkits if info.has(name, cuda)}


def objection(fit: Fit, row: Row, gpu: CudaArchitecture, features: Collection[str]) -> str | None:
    """Why the row is not for that GPU and image, whatever the sizes."""
    if lacking := [name for name in row.choice.needs if name not in features]:
        return f"the image lacks {', '.join(lacking)}"
    if not row.choice.admits(gpu.number):
        return "it is for other GPUs"
    return fit.problem(row.demand, gpu)


def regions(rows: Sequence[Row], sizes: Sequence[str]) -> list[Region]:
    """Splits the sizes into ranges, each with the first of `rows` that admits all of it."""
    if not sizes or not rows:
        return [Region((Range(),) * len(sizes), rows[0] if rows else None)]
    size, *others = sizes
    ranges = [row.choice.sizes.get(size, Range()) for row in rows]
    after_ends = (each.most + 1 for each in ranges if each.most is not None)
    starts = sorted({0, *(each.least for each in ranges), *after_ends})

    def inside(start: int) -> list[Region]:
        admitting = [row for row, each in zip(rows, ranges, strict=True) if each.includes(start)]
        return regions(admitting, others)

    runs = [(next(same), inner) for inner, same in groupby(starts, key=inside)]
    ends = [*(start - 1 for start, _ in runs[1:]), None]
    return [
        Region((Range(start, end), *region.sizes), region.row)
        for (start, inner), end in zip(runs, ends, strict=True)
        for region in inner
    ]


def choose(
    database: Database,
    name: str,
    gpu: int,
    image: Target | None,
    keys: Mapping[str, object],
    sizes: Mapping[str, int],
    cuda: Version | None,
) -> dict[str, Scalar] | None:
    tuning = tuning_named(database, name)
    combination = _combination(tuning, keys)
    _require_names("size", sizes, tuning.sizes)
    image = image or _most_specific(database, gpu)
    if not may_load(database.nvidia, image, gpu):
        return None
    table = tables_of(database)[name]
    facts = assuming(database.nvidia, [Target(gpu), image])
    fit, features = Fit(facts), features_of(facts.targets[image], cuda)
    for row in table.rows.get(combination, []):
        admits = (row.choice.sizes.get(size, Range()).includes(sizes[size]) for size in sizes)
        if all(admits) and not objection(fit, row, facts.architectures[gpu], features):
            return table.values(combination, row)
    return None


def _most_specific(database: Database, gpu: int) -> Target:
    known = (Target(gpu, variant) for variant in reversed(VARIANTS))
    return next((target for target in known if target in database.targets), Target(gpu))


def _require_names(kind: str, given: Collection[str], declared: Collection[str]) -> None:
    for name in given:
        if name not in declared:
            raise ArchgenError(unknown(kind, str(name), declared))
    if missing := [name for name in declared if name not in given]:
        raise ArchgenError(f"{kind}s must give {', '.join(missing)}")


def _combination(tuning: Tuning, keys: Mapping[str, object]) -> Keys:
    _require_names("key", keys, tuning.keys)
    combination = []
    for name, declared in tuning.keys.items():
        matching = [value for value in declared if value == keys[name]]
        if not matching:
            listed = ", ".join(map(spelled, declared))
            raise ArchgenError(f"{name} must be one of {listed}, not {keys[name]!r}")
        combination.append(matching[0])
    return tuple(combination)


class Outcome(NamedTuple):
    table: Table
    keys: Keys
    loaded: Loaded
    regions: list[Region]
    objections: dict[int, str]  # by the choice's position


def outcomes(
    facts: CudaFacts, tables: Iterable[Table], loaded: list[Loaded], cuda: Version | None
) -> Iterator[Outcome]:
    fit = Fit(facts)
    features = {
        each.image: features_of(facts.targets[each.image.compiled_for], cuda)
        for each in loaded
        if each.image
    }
    for table in tables:
        for keys, rows in table.rows.items():
            for each in loaded:
                objections = {
                    row.choice.position: problem
                    for row in rows
                    if each.image
                    and (problem := objection(fit, row, each.gpu, features[each.image]))
                }
                suited = [x for x in rows if each.image and x.choice.position not in objections]
                yield Outcome(table, keys, each, regions(suited, table.tuning.sizes), objections)
