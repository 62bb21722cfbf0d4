"""What each GPU gets from one build."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..model.target import Version
from ..vendors.nvidia.facts import Database
from ..vendors.nvidia.loading import Coverage
from .choosing import Region, features_of, objection, regions
from .fit import Fit
from .table import Keys, Table


class Outcome(NamedTuple):
    table: Table
    keys: Keys
    loaded: Coverage
    regions: list[Region]
    objections: dict[int, str]  # by the choice's position


def outcomes(
    database: Database, tables: Iterable[Table], loaded: list[Coverage], cuda: Version | None
) -> Iterator[Outcome]:
    fit = Fit(database)
    features = {
        each.image: features_of(database, each.image.compiled_for, cuda)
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
