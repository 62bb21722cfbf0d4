"""An architecture list as a user gives it, and the compiler flags that it becomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import ArchgenError
from .gpu import Architecture
from .image import Coverage, Image
from .versions import Version

LIST_WORD = r"""[^\s;,\[\]"'\\]+"""
MAX_LIST_LENGTH = 1 << 16


class ListRequest(NamedTuple):
    """The arguments of `archgen flags`."""

    text: str
    format: str | None = None  # by default the vendor's first
    cuda: str | None = None
    supported: str | None = None
    needs: Sequence[str] = ()
    drop_unsupported: bool = False


@dataclass(frozen=True)
class Flags:
    """Compiler flags, with any notes for the user. `str()` joins the items."""

    items: tuple[str, ...]
    notes: tuple[str, ...]
    separator: str

    def __str__(self) -> str:
        return self.separator.join(self.items)

    def __bool__(self) -> bool:
        return bool(self.items)


class BuildCoverage(NamedTuple):
    """Which GPUs a build with some flags runs on."""

    rows: Sequence[Coverage[Architecture, Image]]
    notes: Sequence[str]
    driver: Version | None  # the CUDA version that a driver needs, to compile the build by JIT


def refuse_long_list(text: str, what: str = "list") -> None:
    if len(text) > MAX_LIST_LENGTH:
        raise ArchgenError(f"the {what} is longer than {MAX_LIST_LENGTH} characters")
