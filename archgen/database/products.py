"""Settles which GPU a product's name stands for, once overlays have listed their own."""

from collections.abc import Collection, Iterator

from ..documents.readers import BUILT_IN, Value
from ..errors import abridged
from ..model.catalog import Catalog
from ..model.products import product_key
from ..vendors.staleness import stale_warning


def yield_to_overlays(section: Value, brands: Collection[str]) -> None:
    """Takes each name that an overlay lists out of the built-in lists."""
    lists = [entry.get("products", []) for entry in section.get("architectures").values()]
    theirs = {product_key(x.value, brands) for own in lists for x in own if not _is_ours(x)}
    for own in lists:
        own[:] = [x for x in own if not _is_ours(x) or product_key(x.value, brands) not in theirs]


def product_warnings(section: Value, shipped: Catalog, merged: Catalog) -> Iterator[str]:
    """Yields a warning where an overlay's list loses a product, or takes one from another GPU."""
    for target, entry in section.get("architectures").items():
        if _is_ours(entry) or "products" in entry.get("notes", {}):
            continue
        differences = []
        before = shipped.targets[target].architecture.products if target in shipped.targets else ()
        if lost := [name for name in before if merged.products.named(name) is None]:
            differences.append(f"replaces the built-in one, so {target} loses {abridged(lost)}")
        for name in (each.value for each in entry.get("products", [])):
            owner = shipped.products.named(name)
            if owner and owner.target != target and owner.target in merged.targets:
                differences.append(f"takes {name} from {owner.target}")
        if differences:
            written = entry.value.get("products", entry)
            difference = f"this list of products {' and '.join(differences)}"
            yield stale_warning(written, difference, "`notes: {products: why}`")


def _is_ours(value: Value) -> bool:
    return value.place.file == BUILT_IN
