"""The keys that all vendors' entries have in YAML: their types, and reading them."""

from collections.abc import Collection, Hashable
from typing import Any

from ..documents.readers import Value, integer, matching, table
from ..documents.user_macros import macro_name, macro_value
from ..errors import ArchgenError, unknown
from ..model.gpu import MAX_COUNT, MAX_SIZE

COUNT = integer(1, MAX_COUNT)
SIZE = integer(1, MAX_SIZE)

# These two land in comments and in CMake, so they hold nothing that could end either.
NAME = matching(r"\w[\w .()+-]{0,59}", "use up to 60 letters, digits, spaces and . ( ) + -")
SUMMARY = matching(r"[\w .,:;'()+-]{1,90}", "use up to 90 letters, digits and plain punctuation")
KEYWORD = matching(r"[a-z0-9][a-z0-9_]{0,59}", "use letters, digits and _", lower=True)
MACROS = table(macro_name, macro_value).described("Your macros; arch.h adds the prefix")


def architecture_fields(target: Hashable, entry: Value) -> dict[str, Any]:
    """The fields of `Architecture` that are taken from its entry as they stand."""
    return {
        "target": target,
        "name": entry.get("name", str(target)),
        "products": tuple(entry.bare_at("products")),
        "macros": entry.bare_at("macros"),
        "notes": entry.bare_at("notes"),
    }


def feature_fields(name: str, entry: Value) -> dict[str, Any]:
    """The fields of `Feature`."""
    return {"name": name, "summary": entry.get("summary", ""), "note": entry.get("note", "")}


def is_feature(name: Value, features: Collection[str], removed: Collection[object]) -> bool:
    """Whether the name is a feature: False if an overlay removed it, an error if it never was."""
    if name.value not in features and name.value not in removed:
        raise ArchgenError(unknown("feature", name.value, features), name.place)
    return name.value in features
