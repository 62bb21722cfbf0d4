"""A translation unit under audit, and what a rule reports about it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ...vendors.nvidia.targets import Target
from ..preprocessor.source import Source
from ..preprocessor.targets import Mask, TargetSet
from .advice import Advice
from .calls import Calls, Identity
from .compiled import Compiled
from .constants import Constants
from .file import File
from .host_checks import Gate, HostChecks
from .outline import Function
from .shortfalls import Shortfall


@dataclass
class Unit:
    root: Source
    audited: list[File]  # those of its files that the user asked about
    targets: TargetSet
    requested: Mask  # what it is built for; where that is unknown, what it can be built for
    wanted: Mask  # less what stops at an #error
    are_targets_known: bool
    calls: Calls
    shortfalls: list[Shortfall]
    prefixes: frozenset[str]  # of every rendering that the project has
    advice: Advice

    @cached_property
    def constants(self) -> Constants:
        return Constants(self.calls)

    @cached_property
    def host_checks(self) -> HostChecks:
        return HostChecks(self.calls)

    @cached_property
    def faulty_shortfalls(self) -> list[Shortfall]:
        return list(filter(self._is_a_fault, self.shortfalls))

    def _is_a_fault(self, shortfall: Shortfall) -> bool:
        file, way = shortfall.file, shortfall.way
        if shortfall.is_guarded and (shortfall.is_certain or file in self.audited):
            return True
        # A header that launches a kernel offers it for all the targets that it is said to be for.
        is_offered = way.is_launcher and not way.overloaded and file.source is self.root
        return self.are_targets_known and (shortfall.is_certain or is_offered)

    def only_chip(self, targets: Mask) -> Target | None:
        """A project that may not support some chip at all needs to hear of it only once."""
        return None if self.are_targets_known else self.targets.only_chip(targets)

    def let_through(self, gate: Gate | None) -> Mask:
        """With no check in sight, only a target that the file is known to be built for counts."""
        if gate is None:
            return self.wanted if self.are_targets_known else 0
        return self.wanted & (gate.passes if self.are_targets_known else gate.checked)

    def launched_though_idle(self, kernel: Function, working: Mask) -> Mask:
        """The targets on which it is a fault for a kernel to do nothing.

        A launch in another file is likely to keep old GPUs away, but not those that came later.
        """
        gate = self.host_checks.into(kernel)
        later = self.targets.successors(working, in_family=not self.are_targets_known)
        if gate is None:
            return self.wanted & later
        return self.let_through(gate) | self.wanted & later & gate.passes


class Hit(NamedTuple):
    source: Source
    offset: int
    targets: Mask
    problem: str
    mend: str
    # A helper that no code in this unit calls. The hit stands only if no other unit calls it.
    uncalled: Identity | None = None
    cause: str = ""  # what it shares with other hits that one change would mend
    copies: int = 1  # of the fault, which this hit stands for


class Rule(NamedTuple):
    """A rule looks at each audited file, or at each whole unit; and at what nvcc made of it."""

    name: str
    summary: str
    check_file: Callable[[File, Unit], Iterator[Hit]] | None = None
    check_unit: Callable[[Unit], Iterator[Hit]] | None = None
    check_compiled: Callable[[Unit, Compiled], Iterator[Hit]] | None = None
    names_variants: bool = False  # else a plain target in a finding stands for its variants too
    description: str = ""  # its module's
