"""What every template is given."""

import re
from functools import cache, partial
from typing import Any

from .. import paths
from ..cpp import as_literal, as_prose, define_by, directive
from ..database.database import Database
from ..model.gpu import MACRO_LIMITS
from ..model.versions import Version
from ..tunings.rendering import CppTunings
from .chains import Chains

# The functions of archgen.cmake, and not its variables.
_CMAKE_FUNCTION = re.compile(r"(?<=\b_)archgen(?=_)|\barchgen(?=_(?:flags|set_architectures)\b)")


def template_variables(database: Database) -> dict[str, Any]:
    """The variables that all outputs share. Those that start with _ are private, and may change."""
    variables: dict[str, Any] = {}
    for vendor in database.vendors:
        variables |= vendor.template_variables() | {f"_{vendor.name.lower()}": vendor}
    return variables | {
        "macros": database.macros,
        "_part": _part,
        "_chains": Chains(database),
        "_macro_limits": MACRO_LIMITS,
        "_tunings": cache(partial(CppTunings, database)),
        "_define_by": define_by,
        "_directive": directive,
        "_as_literal": as_literal,
        "_as_prose": as_prose,
        "_version": Version.parse,
    }


@cache
def _part(name: str, prefix: str) -> str:
    """Plain C++ or CMake, written with the default prefix. It spares Jinja's compiler the text."""
    text = (paths.TEMPLATES / name).read_text("utf-8")
    if name.endswith(".cmake"):
        return _CMAKE_FUNCTION.sub(prefix.lower(), text)
    return text.replace("ARCHGEN_", f"{prefix}_")
