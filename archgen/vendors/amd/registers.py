"""Works out how a target allocates registers, from the occupancy that clang states."""

from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any

from ...errors import ArchgenError, Place
from ...model.occupancy import round_up
from .clang import Clang, RegisterUse

# Registers that every target has.
_VGPRS = [f"v{number}" for number in range(3, 256, 4)]
_SGPRS = [f"s{number}" for number in range(64, 102)]

_UNITS = range(4, 65, 4)
_FILE_SIZES = range(128, 8193, 128)  # in registers for each lane of a SIMD


def measure_registers(clang: Clang, target: str, lanes_per_sm: int) -> dict[str, Any]:
    """The facts about registers, by name."""
    kernels = [("amdgpu_waves_per_eu(1, 1)", "v0"), *(("", each) for each in (*_VGPRS, *_SGPRS))]
    alone, *uses = clang.register_use(target, kernels)
    by_vgprs, by_sgprs = uses[: len(_VGPRS)], uses[len(_VGPRS) :]
    found = next((x for x in product(_UNITS, _FILE_SIZES) if _explains(*x, by_vgprs)), None)
    if found is None:
        problem = f"its occupancy on {target} follows no rule that archgen knows"
        raise ArchgenError(f"{problem}; write the entry by hand", Place(clang.path))
    unit, file_size = found
    return {
        "registers_per_sm": file_size * lanes_per_sm,
        "register_unit": unit,
        # To keep other waves out, a kernel is given more than half of what a thread may have.
        "max_registers_per_thread": 1 << (alone.vgprs - 1).bit_length(),
        "sgpr_steps": tuple(a.sgprs for a, b in pairwise(by_sgprs) if b.waves < a.waves),
    }


def _explains(unit: int, file_size: int, uses: Sequence[RegisterUse]) -> bool:
    most = uses[0].waves
    return all(min(file_size // round_up(x.vgprs, unit), most) == x.waves for x in uses)
