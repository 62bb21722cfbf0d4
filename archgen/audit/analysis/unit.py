"""A translation unit under audit: all that a rule may ask about it, and what a rule reports."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ...vendors.nvidia.targets import Target
from ..files import is_compiled
from ..preprocessor.source import Source
from ..preprocessor.targets import Mask
from .advice import Advice
from .bodies import Bodies
from .calls import Calls, Identity
from .compiled import Compiled
from .file import File, Function
from .flow import Flow
from .host_checks import Admitted, HostChecks
from .index import Index
from .limits import settings
from .names import Location, Names
from .shortfalls import Shortfall
from .splits import splits
from .values import Values

MAX_FILES = 150  # of a unit, past which calls between its headers are not followed
MAX_FOLLOWED_SIZE = 512 << 10  # of a header with no kernel


class Cause(NamedTuple):
    """What several hits share that one change would fix. Enough of them become one finding."""

    text: str  # it ends "there are 3 more ..."
    least: int = 3
    file: str = ""  # if it holds for one file alone
    folder: str = ""  # if enough files there share it, it is the folder's


class Hit(NamedTuple):
    source: Source
    offset: int
    targets: Mask
    problem: str
    fix: str
    doubt: str = ""  # if there is one, this is a note
    function: Function | None = None
    # A helper that no code in this unit calls. The hit stands only if no other unit calls it.
    uncalled: Identity | None = None
    cause: Cause | None = None
    copies: int = 1  # of the fault, which this hit stands for
    also_at: tuple[Location, ...] = ()  # where a baseline may have the same fault
    entry: str = ""  # of the configuration, which the fix asks for
    subjects: frozenset[str] = frozenset()  # the names that are wrong
    made_from: frozenset[str] = frozenset()  # a hit with one of these as a subject is the cause
    is_refused: bool = False  # by the compiler, or for a kernel by a trap


def asking_alike(hit: Hit, asked: str, names: frozenset[str]) -> Cause:
    """Two alike are enough if they go by a constant, since that is the one thing to change."""
    return Cause(f"asking for {asked} in this file", 2 if names else 3, hit.source.path.as_posix())


@dataclass
class Unit:
    root: File
    files: list[File]
    audited: list[File]  # those of its files that the user asked about
    requested: Mask  # what it is built for; where that is unknown, what it can be built for
    wanted: Mask  # without what stops at an #error, or what the whole file is not for
    are_targets_known: bool
    is_built: bool  # for all of them, unlike a header that lies unused among source files
    prefixes: frozenset[str]  # of every rendering that the project has
    advice: Advice
    index: Index
    shortfalls: list[Shortfall] = field(default_factory=list)
    one_chip: Mask = 0  # the targets that it is plainly for, if it is built for others too

    def __post_init__(self) -> None:
        self.targets = self.root.targets
        is_large = len(self.audited) > MAX_FILES
        self.names = Names(self.root, self.files, self.index, is_large)
        self.values = Values(self.names)
        self.flow = Flow(self.names, self.values)
        self.bodies = Bodies(self.flow)
        self.calls = Calls(self.flow, self.root)
        self.host_checks = HostChecks(self.calls)

    @cached_property
    def limits_by_chip(self) -> list[str]:
        """The names of the constants that are meant to hold each GPU's own limit."""
        found = (x for file in self.files for x in file.remembered(settings, self.values))
        return sorted({each.name for each in found if each.is_by_chip})

    def hit(self, file: File, position: int, targets: Mask, problem: str, fix: str) -> Hit:
        """A hit at a position in the file's code."""
        first, *others = self.names.locations(file, position)
        function = file.function_at(position)
        return Hit(*first, targets, problem, fix, function=function, also_at=tuple(others))

    def is_a_fault(self, shortfall: Shortfall) -> bool:
        file, path = shortfall.file, shortfall.path
        if shortfall.is_guarded and (shortfall.is_compiled or file in self.audited):
            return True
        # A header offers its kernels, and its launches, for all the targets that it is given.
        start = path.uncalled
        is_offered = (
            start
            and not is_compiled(start.file.source.path)
            and start.file in (self.audited if start.space == "kernel" else [self.root])
            and start.space in ("host", "kernel")
        )
        return self.is_built and (shortfall.is_compiled or bool(is_offered and not path.doubt))

    def with_helpers(self) -> Iterator[File]:
        """The audited files whose functions may lead to a kernel."""
        for file in self.audited if self.names.files_naming("__global__") else ():
            if len(file.source.text) <= MAX_FOLLOWED_SIZE or file.has_kernel:
                yield file
            elif not file.unfollowed:
                file.unfollowed |= {each.start for each in file.listed(splits)}

    def kernels_above(self, function: Function, among: Mask) -> dict[Function, Mask]:
        """The kernels that surely lead to a function, each with the passes in which it does."""
        found: dict[Function, Mask] = {}
        for passes, _, kernel, doubt, _ in (
            self.calls.paths(function, to_hosts=False) if among & self.wanted else ()
        ):
            if kernel and not doubt and passes & among:
                found[kernel] = found.get(kernel, 0) | passes & among
        return found

    def only_chip(self, targets: Mask) -> Target | None:
        """A project that may not support some chip at all needs to hear of it only once."""
        return None if self.are_targets_known else self.targets.only_chip(targets)

    def let_through(
        self, hit: Hit, admitted: Admitted | None, later: Mask = 0, older: Mask = 0
    ) -> Iterator[Hit]:
        """The hit on the targets that host code lets get there, and a note on those in doubt.

        With no targets given, only those count that pass a check, and `later` ones.
        `older` ones are in doubt if any condition at all stands in their way.
        """
        counted = hit.targets & self.wanted
        if not self.are_targets_known:
            counted &= later | (admitted.checked if admitted else 0)
        sure = counted & admitted.passes if admitted else counted
        excused = older & ~admitted.always if admitted else 0
        yield hit._replace(targets=sure & ~excused)
        yield hit._replace(targets=sure & excused, doubt="it may be launched under a condition")
        if admitted:
            yield hit._replace(targets=counted & admitted.possible & ~sure, doubt=admitted.doubt)


class Rule(NamedTuple):
    """A rule looks at each audited file, or at each whole unit; and at what nvcc made of it."""

    name: str
    summary: str
    check_file: Callable[[File, Unit], Iterator[Hit]] | None = None
    check_unit: Callable[[Unit], Iterator[Hit]] | None = None
    check_compiled: Callable[[Unit, Compiled], Iterator[Hit]] | None = None
    refuted: Callable[[Hit, Compiled], Mask] | None = None  # where nvcc shows a hit to be wrong
    names_variants: bool = False  # else a plain target in a finding stands for its variants too
    description: str = ""  # its module's
