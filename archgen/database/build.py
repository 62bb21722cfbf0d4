"""Builds the database from the built-in file and the overlays."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from ..documents.overlay import Merged
from ..documents.readers import BUILT_IN, Value
from ..errors import ArchgenError
from ..files import Input
from ..vendors.interface import Vendor
from ..vendors.registry import VENDORS
from ..vendors.staleness import restated
from .database import Database
from .products import product_warnings, yield_to_overlays
from .schema import read_built_in, read_overlay
from .tunings import build_tunings


def load_database(
    overlays: Iterable[Input] = (), warn: Callable[[str], None] | None = None
) -> Database:
    """Applies the overlays in order. `warn` hears where they restate built-in facts."""
    built_in = read_built_in()
    documents = [read_overlay(overlay) for overlay in overlays]
    sections = [_Section(vendor, built_in, documents) for vendor in VENDORS]
    # Merging changes the document in place, so the built-in facts are built first.
    shipped = [each.build() if warn and each.may_be_stale else None for each in sections]
    for section in sections:
        section.apply_overlays()
    vendors = [section.build() for section in sections]
    _refuse_shared_feature_names(sections)

    vendors = [replace(x, others=[other for other in vendors if other is not x]) for x in vendors]
    database = Database(tuple(vendors), built_in.bare_at("macros"), {})
    tunings = build_tunings(built_in, database)
    for vendor, before, section in zip(vendors, shipped, sections, strict=True):
        if warn and before:
            about_products = product_warnings(section.merged.document, before, vendor)
            for warning in (*vendor.stale_warnings(before, section.restated), *about_products):
                warn(warning)
    return replace(database, tunings=tunings)


class _Section:
    """One vendor's part of the built-in file and of each overlay."""

    def __init__(self, vendor: type[Vendor], built_in: Value, overlays: Sequence[Value]) -> None:
        self.vendor = vendor
        own = self._part_of(built_in)
        self.is_present = own is not None
        if own is None:
            place = built_in.place
            own = Value({"architectures": Value({}, place), "features": Value({}, place)}, place)
        self.merged = Merged(own, vendor.inheritable)
        self.overlays = list(filter(None, map(self._part_of, overlays)))
        self.restated = restated(own, [each for each in self.overlays if each.value])
        # Even a new architecture may take a built-in product.
        has_gpus = any(each.value and each.get("architectures") for each in self.overlays)
        self.may_be_stale = has_gpus or any(self.restated)

    def _part_of(self, document: Value) -> Value | None:
        """Takes the vendor's section out of the document. What remains is the first vendor's."""
        if self.vendor.section is None:
            return document
        part: Value | None = document.value.pop(self.vendor.section, None)
        return part

    def apply_overlays(self) -> None:
        for overlay in self.overlays:
            self.is_present = overlay.value is not None
            if self.is_present:
                self.merged.apply(overlay)
                yield_to_overlays(self.merged.document, self.vendor.brands)

    def build(self) -> Vendor:
        return self.vendor.build(self.merged) if self.is_present else self.vendor()


def _refuse_shared_feature_names(sections: Sequence[_Section]) -> None:
    """Raises if an overlay gives a vendor a feature whose name an earlier vendor has.

    A built-in feature gives way instead: an older overlay may have used its name first.
    """
    owners: dict[str, str] = {}
    for section in (each for each in sections if each.is_present):
        for name, entry in section.merged.document.get("features").items():
            if name in owners and entry.place.file != BUILT_IN:
                problem = f"{owners[name]} has a feature named {name}; choose another name"
                raise ArchgenError(problem, entry.place)
            owners.setdefault(name, section.vendor.name)
