"""CUDA's targets (`sm_100f`) and the images that are built for them (`compute_100f`)."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ...errors import NotATarget, Place
from ...model.image import Image

# From the most portable to the most specific.
VARIANTS = ("", "f", "a")
_TARGET = re.compile(r"(?:sm|compute)?_?([1-9][0-9]{0,2})\.?([0-9])([af]?)")
# Machine code; assembly that the driver compiles; or what a device link turns into a cubin.
Kind = Literal["cubin", "ptx", "lto"]
PREFIXES: dict[Kind, str] = {"cubin": "sm", "ptx": "compute", "lto": "lto"}

LTO_NOTE = "an lto image runs only once a device link with -dlto has made it a cubin"


class Target(NamedTuple):
    number: int
    variant: str = ""

    @classmethod
    def match(cls, text: str) -> "Target | None":
        found = _TARGET.fullmatch(text.strip().lower())
        return cls(int(found[1] + found[2]), found[3]) if found else None

    @classmethod
    def parse(cls, text: str, place: Place | None = None) -> "Target":
        target = cls.match(text)
        if target is None:
            raise NotATarget(text, "write sm_XY, X.Y or XY, then a or f if needed", place)
        return target

    @property
    def major(self) -> int:
        return self.number // 10

    @property
    def cuda_arch(self) -> int:
        """The value of `__CUDA_ARCH__`."""
        return self.number * 10

    @property
    def plain(self) -> "Target":
        return Target(self.number)

    @property
    def bare(self) -> str:
        return f"{self.number}{self.variant}"

    @property
    def dotted(self) -> str:
        return f"{self.major}.{self.number % 10}{self.variant}"

    def __str__(self) -> str:
        return f"sm_{self.bare}"


@dataclass(frozen=True, order=True)
class CudaImage(Image):
    target: Target
    kind: Kind = "cubin"
    source: Target | None = None  # the PTX that it is built from, if that is another target's

    @property
    def is_ptx(self) -> bool:
        return self.kind == "ptx"

    @property
    def compiled_for(self) -> Target:
        """The target whose macros and features its source code saw."""
        return self.source or self.target

    @property
    def origin(self) -> str:
        return f"{self} (compute_{self.source.bare})" if self.source else str(self)

    def __str__(self) -> str:
        return f"{PREFIXES[self.kind]}_{self.target.bare}"
