"""Finds the choice that one GPU gets from an image, for given keys and sizes."""

from collections.abc import Collection, Mapping

from ..database.database import Database
from ..errors import ArchgenError, unknown
from ..model.tuning import Choice, Device, Measured, Scalar, Tuning, spelled
from ..model.versions import Version
from ..vendors.runtime import Loaded
from .fit import Fit, Situation
from .table import tables_of


def tuning_named(database: Database, name: str) -> Tuning:
    if not database.tunings:
        raise ArchgenError('there are no tunings; declare one under "tunings" in an overlay')
    if name not in database.tunings:
        raise ArchgenError(unknown("tuning", name, database.tunings))
    return database.tunings[name]


def device_of(name: str | None, sms: int | None) -> Device:
    if sms is not None and sms < 1:
        raise ArchgenError(f"sms must be at least 1, not {sms}")
    return Device(name, sms)


def choose(
    database: Database,
    name: str,
    loaded: Loaded,
    device: Device,
    keys: Mapping[str, object],
    sizes: Mapping[str, int],
    cuda: Version | None,
) -> dict[str, Scalar] | None:
    tuning = tuning_named(database, name)
    given = _declared_values(tuning, keys)
    _require_names("size", sizes, tuning.sizes)
    gpu, image, _ = loaded
    if image is None:
        return None
    table = tables_of(database)[name]
    situation = Situation(gpu, database.runtimes[gpu.vendor].features(image, cuda), device)
    fit = Fit(database.runtimes)

    def suits(choice: Choice) -> bool:
        return (
            choice.admits_keys(given)
            and choice.admits_sizes(sizes)
            and not situation.objection(choice)
            and not table.misfit(choice, given, sizes, gpu, fit)
        )

    def first_from(measured: Measured | None) -> Choice | None:
        return next((x for x in table.choices if x.measured_on == measured and suits(x)), None)

    choice = first_from(None)
    measured, is_borrowed = tuning.table_for(gpu, device.name)
    if measured and not (is_borrowed and choice and choice.asks_for_a_device):
        choice = first_from(measured) or choice
    return table.members(table.on(choice, gpu), given, sizes) if choice else None


def _require_names(kind: str, given: Collection[str], declared: Collection[str]) -> None:
    for name in given:
        if name not in declared:
            raise ArchgenError(unknown(kind, str(name), declared))
    if missing := [name for name in declared if name not in given]:
        raise ArchgenError(f"{kind}s must give {', '.join(missing)}")


def _declared_values(tuning: Tuning, keys: Mapping[str, object]) -> dict[str, Scalar]:
    _require_names("key", keys, tuning.keys)
    values = {}
    for name, declared in tuning.keys.items():
        matching = [value for value in declared if value == keys[name]]
        if not matching:
            listed = ", ".join(map(spelled, declared))
            raise ArchgenError(f"{name} must be one of {listed}, not {keys[name]!r}")
        values[name] = matching[0]
    return values
