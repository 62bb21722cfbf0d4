"""Whether a toolkit can build a target, also one that the database does not describe."""

from collections.abc import Iterable
from functools import cached_property

from ....model.versions import Version
from ..facts import CudaFacts, new_chips_above
from ..targets import Target
from ..toolkit import nvcc_architectures


class Availability:
    def __init__(self, facts: CudaFacts, cuda: Version) -> None:
        self.facts, self.cuda = facts, cuda

    def refuse_typos(self, targets: Iterable[Target]) -> None:
        """Raises for a target that the database lacks, unless it is an old one or may be new."""
        for target in (each for each in targets if each not in self.facts.targets):
            is_old = target.number in self.facts.retired and not target.variant
            if not (is_old or self._may_be_new(target)):
                self.facts.info(target)

    def absence(self, target: Target) -> str | None:
        """Why the toolkit cannot build the target, if it cannot."""
        facts, cuda = self.facts, self.cuda
        problem = f"CUDA {cuda} does not have {target}"
        if known := facts.targets.get(target) or facts.legacy.get(target.number):
            if known.cuda.includes(cuda):
                return None
            problem += f", which is in {known.cuda}"
            other = Target(in_toolkit(facts, target.number, cuda), target.variant)
            if other > target:
                return f"{problem} (it was renamed {other})"
            if other < target:
                return f"{problem} (before it was renamed, it was {other})"
            return problem
        if target.number in facts.retired:
            return f"{target} is not in the database: it is too old, or an overlay removes it"
        if self._listed is None:
            has_it = cuda > facts.newest_toolkit
        else:
            has_it = target.number in self._listed
        return None if has_it else f"{target} is not in the database, and CUDA {cuda} lacks it too"

    def caveat(self, target: Target) -> str | None:
        """The note for a target that is passed through; None for one in the database."""
        if target in self.facts.targets:
            return None
        if target.number < min(self.facts.architectures):
            return f"{target} is older than the database, and is passed through unchecked"
        return f"{target} is not in the database, and is passed through; `archgen add` measures it"

    def _may_be_new(self, target: Target) -> bool:
        facts = self.facts
        if target.number in facts.architectures or facts.has_a_zero_too_many(target):
            return False
        return target.number > new_chips_above(facts)

    @cached_property
    def _listed(self) -> set[int] | None:
        return nvcc_architectures(self.cuda)


def in_toolkit(facts: CudaFacts, number: int, cuda: Version) -> int:
    """The number that this toolkit has for a chip, which may have been renamed."""
    own = facts.architectures.get(number)
    if own is None or own.cuda.includes(cuda):
        return number
    other = facts.architectures.get(own.renamed_to or facts.former_names.get(number, 0))
    return other.number if other and other.cuda.includes(cuda) else number


def fix_for(facts: CudaFacts, gpu: Target, cuda: Version, where: str) -> str:
    """Says what to add for a GPU to a build with that toolkit, or that it needs another."""
    target = Target(in_toolkit(facts, gpu.number, cuda))
    option = f"-gencode=arch=compute_{target.bare},code={target}"
    return other_toolkit_for(facts, target, cuda) or f"add {target.dotted} ({option}) {where}"


def other_toolkit_for(facts: CudaFacts, target: Target, cuda: Version) -> str | None:
    """Says which toolkits to build a target with; None if this one will do."""
    known = facts.targets.get(target) or facts.legacy.get(target.number)
    if known is None or known.cuda.includes(cuda):
        return None
    return f"CUDA {cuda} has no such target, so serve it from a build with {known.cuda}"
