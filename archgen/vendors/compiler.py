"""What `archgen verify` and `archgen add` ask of a vendor's compiler."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, ClassVar, Literal, NamedTuple

from ..model.versions import Version


class Result(NamedTuple):
    """The outcome of checking one fact. `detail` is the mismatch, or why it was not checked."""

    state: Literal["passed", "mismatch", "unchecked"]
    target: Hashable
    fact: str
    detail: str = ""


class Reading(NamedTuple):
    """One limit, as the database states it and as the compiler shows it."""

    fact: str
    stated: object
    measured: object = None
    why_not: str = ""  # why this compiler cannot show it


class Verdict(NamedTuple):
    """What a compiler made of a feature's probe.

    `unclear` is an error that does not blame the target: the probe is wrong, or too new.
    `untried` means that this compiler cannot tell, and `message` says why.
    """

    state: Literal["has", "lacks", "unclear", "untried"]
    message: str = ""
    probe: str = ""  # names the probe, if it is not the feature's main one


class Measured(NamedTuple):
    """The keys of a new architecture's entry, and comments to go above some of them."""

    values: dict[str, Any]
    comments: dict[str, str]


class Compiler(ABC):
    """One installed compiler, opened to check one vendor's catalog."""

    name: ClassVar[str]  # also that of the option that gives its path
    help: ClassVar[str]  # for that option
    accepts: ClassVar[str]  # the verb in "ptxas assembles it"
    probe_is_wrong: ClassVar[str]  # says which keys of a feature to correct
    never_checked: ClassVar[str]  # a sentence on the facts that it cannot show

    path: str
    version: object
    targets: Collection[Hashable]
    cuda: Version | None = None  # the toolkit that it belongs to

    @abstractmethod
    def __init__(self, catalog: Any, path: str | None, timeout: float | None) -> None:
        """Asks the program for its version and targets. With no path it may look for one."""

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @abstractmethod
    def check_target_list(self) -> Iterable[Result]:
        """Compares the compiler's targets with the catalog's."""

    @abstractmethod
    def limits(self, info: Any) -> Iterable[Reading]:
        """Measures the limits of a target that both have."""

    @abstractmethod
    def features(self, info: Any) -> Mapping[str, Sequence[Verdict]]:
        """Tries each feature on that target, with its main probe first."""

    @classmethod
    @abstractmethod
    def parse_new_target(cls, text: str) -> Hashable:
        """The target that `archgen add` is to measure. Raises unless it names one GPU."""

    @abstractmethod
    def measure(self, target: Any, like: Any) -> Measured:
        """Measures a target that the catalog lacks. `like` is a similar architecture."""
