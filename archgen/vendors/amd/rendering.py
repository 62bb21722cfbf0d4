"""AMD's chains and tables, as the headers and archgen.cmake spell them."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping

from ...cpp import (
    WIDTH,
    Branch,
    Case,
    Condition,
    Term,
    branches_by_value,
    cmake_set,
    define_by,
    switch_cases,
)
from .facts import FIRST_GENERIC, SPIRV, AmdFacts, gfx_number, is_generic

# In the order of the C++ struct AmdArch.
_FIELDS = (
    "warp_size",
    "max_threads_per_sm",
    "max_blocks_per_sm",
    "registers_per_sm",
    "shared_memory_per_sm",
    "max_shared_memory_per_block",
    "shared_memory_unit",
    "register_unit",
    "max_registers_per_thread",
    "simds_per_sm",
    "cus_per_sm",
    "barriers_per_sm",
)
# Libraries in one process share the type AmdArch, so removing GPUs must not make it smaller.
_MIN_SGPR_SLOTS = 4


class AmdTables:
    first_generic = FIRST_GENERIC

    def __init__(self, facts: AmdFacts) -> None:
        self.facts = facts
        self.numbers = self.numbers_of(facts.architectures)
        self.generics = [gpu for gpu in facts.limits_by_target.values() if is_generic(gpu.target)]

    @staticmethod
    def enumerator(target: str) -> str:
        return target.replace("-", "_")

    @staticmethod
    def number(target: str) -> str:
        return hex(gfx_number(target))

    def numbers_of(self, targets: Iterable[str]) -> list[str]:
        return list(map(self.number, targets))

    def warp_size(self, name: str, asks_for_wide: str) -> str:
        """The `#if` chain that defines `name` as the size of a wave."""
        facts, widest = self.facts, self.facts.max_warp_size
        terms = [facts.is_compiled_for(gpu) for gpu in facts.passes if gpu.warp_size == widest]
        wide = Condition([*terms, Term(asks_for_wide, "-mwavefrontsize64")])
        return define_by(name, [(wide, widest)], widest // 2)

    def parts_of_sm(self, name: str) -> str:
        """The chain that defines `name` as the parts into which -mcumode splits an SM."""
        values = [(self.facts.is_compiled_for(gpu), gpu.cus_per_sm) for gpu in self.facts.passes]
        in_cu_mode = ["defined(__AMDGCN_CUMODE__)", "__AMDGCN_CUMODE__"]
        branches: list[Branch] = [
            (chips._replace(all_of=in_cu_mode), units)
            for chips, units in branches_by_value(values, 1)
        ]
        return define_by(name, branches, 1)

    def arch_fields(self) -> str:
        steps = (len(gpu.sgpr_steps) for gpu in self.facts.architectures.values())
        slots = max(_MIN_SGPR_SLOTS, *steps)
        lines = [f"  int {name};" for name in _FIELDS]
        lines.append(
            f"  int sgpr_steps[{slots}];  // above each, a SIMD holds a wave fewer; then zeros"
        )
        return "\n".join(lines)

    def architectures(self) -> str:
        labels = ["gfx", "known", *(name.replace("_", " ") for name in (*_FIELDS, "sgpr_steps"))]
        cases = []
        for number, gpu in zip(self.numbers, self.facts.architectures.values(), strict=True):
            limits = (getattr(gpu, name) for name in _FIELDS)
            cases.append(Case(number, (number, True, *limits, gpu.sgpr_steps), gpu.name))
        return switch_cases(labels, cases)

    def smallest(self, limit: str) -> int:
        return int(min(getattr(gpu, limit) for gpu in self.facts.architectures.values()))

    def has_cases(self, enumerators: Mapping[str, str]) -> str:
        """The body of the switch in has(). Targets with the same features share a case."""
        alike: dict[tuple[str, ...], list[str]] = {}
        for target, info in self.facts.targets.items():
            features = (f"Feature::{enumerators[x]}" for x in info.features if x in enumerators)
            alike.setdefault(tuple(features), []).append(target)
        alike.pop((), None)
        lines = []
        for named, targets in alike.items():
            lines += [f"    case AmdTarget::{self.enumerator(each)}:" for each in targets]
            test = f"      return detail::is_one_of(feature, {', '.join(named)});"
            lines += textwrap.wrap(test, WIDTH, subsequent_indent=" " * 10)
        return "\n".join(lines)

    def cmake_facts(self) -> str:
        return "\n".join(self._cmake_lines())

    def _cmake_lines(self) -> Iterator[str]:
        facts = self.facts
        # CMake's regular expressions cannot count.
        pattern = f"gfx[1-9][0-9][0-9]?[0-9a-f]|gfx[1-9][0-9]?(-[0-9])?-generic|{SPIRV}"
        yield cmake_set("amd_pattern", [f'"{pattern}"'])
        yield cmake_set("amd_targets", facts.targets)
        yield cmake_set("amd_undescribed", sorted(facts.undescribed))

        names = dict.fromkeys(gpu.name.lower() for gpu in facts.architectures.values())
        words = [name for name in names if re.fullmatch(r"[\w.+-]+", name, re.ASCII)]
        yield "\n" + cmake_set("amd_names", words)
        for name in words:
            yield cmake_set(f"amd_name_{name}", (gpu.target for gpu in facts.generation(name)))

        yield "\n  # The targets that each target feature may follow."
        passes = facts.limits_by_target.values()
        for name in sorted({name for gpu in passes for name in gpu.target_features}):
            yield cmake_set(
                f"amd_sets_{name}", (x.target for x in passes if name in x.target_features)
            )

        yield "\n  # The targets that have each feature."
        yield cmake_set("amd_features", facts.features)
        for name in facts.features:
            yield cmake_set(
                f"amd_has_{name}", (x for x, info in facts.targets.items() if info.has(name))
            )
