"""AMD's side of the vendor interface."""

from collections.abc import Sequence
from typing import Any, Self

from ...cpp import Branch, Condition, Term, branches_by_value, define_by
from ...documents.overlay import Merged
from ...model.flags import Flags
from .facts import FACTS, AmdFacts
from .lists import OPTION, SEPARATORS, AmdImage, parse_image, spell_targets
from .schema import SCHEMA, build_amd
from .verify import ClangCompiler


class Amd(AmdFacts):
    section = "amd"
    schema = SCHEMA
    limits = FACTS
    inheritable = FACTS
    formats = tuple(SEPARATORS)
    compiler = ClangCompiler

    @classmethod
    def build(cls, merged: Merged) -> Self:
        return build_amd(cls, merged)

    def list_words(self, text: str) -> list[str]:
        return super().list_words(OPTION.sub(" ", text.lower()))

    def parse_image(self, word: str) -> AmdImage:
        return parse_image(self, word)

    def spell(self, images: Sequence[AmdImage], notes: Sequence[str], format: str) -> Flags:
        return spell_targets(images, notes, format)

    def template_variables(self) -> dict[str, Any]:
        return {"_amd_warp_size": self._warp_size, "_amd_parts_of_sm": self._parts_of_sm}

    def _warp_size(self, name: str, asks_for_wide: str) -> str:
        """The `#if` chain that defines `name` as the size of a wave."""
        widest = self.max_warp_size
        gpus = (gpu for gpu in self.architectures.values() if gpu.warp_size == widest)
        terms = [self.is_compiled_for(gpu) for gpu in gpus]
        wide = Condition([*terms, Term(asks_for_wide, "-mwavefrontsize64")])
        return define_by(name, [(wide, widest)], widest // 2)

    def _parts_of_sm(self, name: str) -> str:
        """The chain that defines `name` as the parts into which -mcumode splits an SM."""
        values = [
            (self.is_compiled_for(gpu), gpu.cus_per_sm) for gpu in self.architectures.values()
        ]
        in_cu_mode = ["defined(__AMDGCN_CUMODE__)", "__AMDGCN_CUMODE__"]
        branches: list[Branch] = [
            (chips._replace(all_of=in_cu_mode), units)
            for chips, units in branches_by_value(values, 1)
        ]
        return define_by(name, branches, 1)
