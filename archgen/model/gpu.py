"""GPUs, the targets that are compiled for them, and the features of those targets."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from .versions import Toolkits, Version

# Small enough that the generated code's products and sums stay within an int.
MAX_COUNT = 1 << 15
MAX_SIZE = 1 << 24

# The limits that arch.h defines a macro for.
MACRO_LIMITS = (
    "max_threads_per_sm",
    "max_blocks_per_sm",
    "registers_per_sm",
    "shared_memory_per_sm",
    "max_shared_memory_per_block",
)


@dataclass(frozen=True)
class Architecture:
    """A GPU, with the limits that all vendors have. Each vendor's subclass adds its own."""

    vendor: ClassVar[str]  # its name

    target: Any  # of the vendor's own type; prints as the target's name
    name: str  # of the generation
    products: tuple[str, ...]
    warp_size: int
    max_threads_per_sm: int
    max_blocks_per_sm: int
    registers_per_sm: int
    shared_memory_per_sm: int
    max_shared_memory_per_block: int
    macros: Mapping[str, str]
    sources: Mapping[str, str]
    notes: Mapping[str, str]

    if TYPE_CHECKING:
        # A caller of `archgen.lookup` knows its GPU's vendor, and may read that vendor's limits.
        def __getattr__(self, name: str) -> Any: ...


@dataclass(frozen=True)
class Feature:
    """Something that only some targets can compile, such as a kind of instruction."""

    name: str
    summary: str
    note: str

    def is_needed_by(self, name: str) -> bool:
        """Whether a compiler's builtin of that name needs the feature."""
        return False


@dataclass(frozen=True)
class TargetInfo:
    """One compile target: its GPU, its features, and the toolkits that have them."""

    target: Any  # of the vendor's own type; prints as the target's name
    architecture: Architecture
    cuda: Toolkits  # open at both ends for a target that no CUDA toolkit builds
    feature_toolkits: Mapping[str, Toolkits]

    @property
    def name(self) -> str:
        return str(self.target)

    @property
    def features(self) -> tuple[str, ...]:
        """The features under the newest toolkit that has this target."""
        return tuple(name for name in self.feature_toolkits if self.has(name))

    def has(self, feature: str, cuda: Version | None = None) -> bool:
        """Whether it has the feature under a toolkit; by default the newest with this target."""
        toolkits = self.feature_toolkits.get(feature)
        if toolkits is None:
            return False
        cuda = cuda or self.cuda.until
        return toolkits.includes(cuda) if cuda else toolkits.until is None
