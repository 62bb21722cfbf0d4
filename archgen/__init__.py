"""Facts about GPUs, for headers, compiler flags and occupancy.

Only the names in `__all__` are public; the modules are not.
"""

from typing import TYPE_CHECKING

from .errors import ArchgenError

__version__ = "1.8.0"
__all__ = [
    "ArchgenError",
    "Database",
    "Flags",
    "Inspection",
    "Occupancy",
    "TargetInfo",
    "arch_flags",
    "best_target",
    "choose",
    "inspect",
    "kernel_occupancy",
    "load",
    "lookup",
    "render_headers",
]

if TYPE_CHECKING:
    from .api import (
        arch_flags,
        best_target,
        choose,
        inspect,
        kernel_occupancy,
        load,
        lookup,
        render_headers,
    )
    from .binaries.inspection import Inspection
    from .database.database import Database
    from .model.flags import Flags
    from .model.gpu import TargetInfo
    from .model.occupancy import Occupancy
else:

    def __getattr__(name: str) -> object:
        # The command line imports this package too, and must start without the API's imports.
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from . import api

        return getattr(api, name)
