"""What every template is given."""

import re
from functools import cache, partial
from typing import Any

import jinja2
from jinja2.runtime import Context

from .. import paths
from ..cpp import as_literal, as_prose, define_by, directive
from ..database.database import Database
from ..model.gpu import MACRO_LIMITS
from ..model.versions import Version
from ..tunings.rendering import CppTunings
from .chains import Chains
from .sources import BUILT_IN_PREFIX

_NO_TOOLKIT = 999_999  # in place of CUDA_VERSION, and later than any
# The functions of archgen.cmake, and not its variables.
_CMAKE_FUNCTION = re.compile(r"(?<=\b_)archgen(?=_)|\barchgen(?=_(?:flags|set_architectures)\b)")
# Lines that depend on whether the output has AMD's targets.
_BY_VENDOR = re.compile(r" *# WITH AMD\n(.*?)(?: *# WITHOUT\n(.*?))? *# END\n", re.DOTALL)


def template_variables(database: Database) -> dict[str, Any]:
    """The variables that all outputs share. Those that start with _ are private, and may change."""
    variables: dict[str, Any] = {}
    for vendor in database.vendors:
        variables |= vendor.template_variables() | {f"_{vendor.name.lower()}": vendor}
    return variables | {
        "macros": database.macros,
        "_borrow": _borrow,
        "_cmake_part": _cmake_part,
        "_chains": Chains(database),
        "_macro_limits": MACRO_LIMITS,
        "_no_toolkit": _NO_TOOLKIT,
        "_tunings": cache(partial(CppTunings, database)),
        "_define_by": define_by,
        "_directive": directive,
        "_as_literal": as_literal,
        "_as_prose": as_prose,
        "_version": Version.parse,
    }


@jinja2.pass_context
def _borrow(context: Context, header: str, block: str, **variables: object) -> str:
    """Renders one block of a built-in header's template, for a preset that needs the same code."""
    template = context.environment.get_template(BUILT_IN_PREFIX + header)
    known = context.get_all() | variables
    return "".join(template.blocks[block](template.new_context(known)))


@cache
def _cmake_part(name: str, prefix: str, has_amd: bool) -> str:
    """A file of plain CMake from templates/_cmake, with its functions renamed for the prefix."""
    text = (paths.TEMPLATES / "_cmake" / f"{name}.cmake").read_text("utf-8")
    text = _BY_VENDOR.sub(r"\1" if has_amd else r"\2", text)
    return _CMAKE_FUNCTION.sub(prefix.lower(), text)
