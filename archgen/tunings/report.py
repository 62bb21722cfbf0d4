"""What each GPU gets from one build."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..model.versions import Version
from ..vendors.nvidia.facts import CudaFacts
from ..vendors.nvidia.loading import Loaded
from .choosing import Region, features_of, objection, regions
from .fit import Fit
from .table import Keys, Table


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
