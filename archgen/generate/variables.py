"""What every template is given."""

import re
from functools import cache, partial
from typing import Any

from .. import paths
from ..cpp import as_literal, as_prose, define_by, directive
from ..model.facts import Database
from ..model.target import Version
from .amd_chains import AmdChains
from .chains import Chains
from .cmake_facts import cmake_facts
from .cutlass import CutlassConfig
from .features import enumerators, has_cases
from .tables import Tables
from .tuning_tables import CppTunings

# The functions of archgen.cmake, and not its variables.
_CMAKE_FUNCTION = re.compile(r"(?<=\b_)archgen(?=_)|\barchgen(?=_(?:flags|set_architectures)\b)")


def template_variables(database: Database) -> dict[str, Any]:
    """Names that start with _ serve the built-in templates, and may change."""
    return {
        "architectures": list(database.architectures.values()),
        "targets": list(database.targets.values()),
        "features": list(database.features.values()),
        "macros": database.macros,
        "common": database.common,
        "tma": database.tma,
        "_part": _part,
        "_chains": Chains(database),
        "_amd": AmdChains(database),
        "_tables": Tables(database),
        "_cmake_facts": cache(partial(cmake_facts, database)),
        "_enumerators": enumerators(database),
        "_has_cases": cache(partial(has_cases, database)),
        "_tunings": cache(partial(CppTunings, database)),
        "_cutlass_config": partial(CutlassConfig, database),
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
