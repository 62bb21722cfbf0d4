"""What every template is given."""

import re
from functools import cache, partial
from typing import Any

from .. import paths
from ..cpp import as_literal, as_prose, define_by, directive
from ..model.target import Version
from ..tunings.rendering import CppTunings
from ..vendors.amd.rendering import AmdChains
from ..vendors.nvidia.facts import Database
from ..vendors.nvidia.rendering.cmake import cmake_facts
from ..vendors.nvidia.rendering.cutlass import CutlassConfig
from ..vendors.nvidia.rendering.features import enumerators, has_cases
from ..vendors.nvidia.rendering.tables import Tables
from .chains import Chains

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
