"""AMD's side of the vendor interface."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from ...documents.overlay import Merged
from ...model.flags import Flags
from ...model.gpu import Architecture, TargetInfo
from ...model.occupancy import Calculator, Kernel
from ..binary_formats import Format
from ..contents import Contents, Tools
from .facts import FACTS, AmdFacts
from .lists import OPTION, SEPARATORS, AmdImage, parse_image, spell_targets
from .occupancy import AmdCalculator
from .rendering import AmdTables
from .runtime import HipRuntime
from .schema import SCHEMA, build_amd
from .verify import ClangCompiler


class Amd(AmdFacts):
    section = "amd"
    schema = SCHEMA
    limits = FACTS
    inheritable = FACTS
    formats = tuple(SEPARATORS)
    compiler = ClangCompiler
    runtime_type = HipRuntime

    @classmethod
    def build(cls, merged: Merged) -> Self:
        return build_amd(cls, merged)

    def list_words(self, text: str) -> list[str]:
        return super().list_words(OPTION.sub(" ", text.lower()))

    def parse_image(self, word: str) -> AmdImage:
        return parse_image(self, word)

    def spell(self, images: Sequence[AmdImage], notes: Sequence[str], format: str) -> Flags:
        return spell_targets(images, notes, format)

    def read_binary(self, path: Path, name: str, kind: Format, tools: Tools) -> Contents | None:
        if not kind.may_hold_amd_code:
            return None
        # Their libraries would slow the start of every command.
        from .code_objects import read_units
        from .contents import AmdContents

        units = read_units(path, name, kind)
        return AmdContents(HipRuntime(self), units) if units else None

    def calculator(self, target: str, kernel: Kernel) -> Calculator:
        return AmdCalculator(self, self.lookup(target), kernel)

    def stated_facts(self, info: TargetInfo) -> dict[str, Any]:
        return {"runs_on": info.architecture.runs_on or None} | super().stated_facts(info)

    def describe(self, info: TargetInfo) -> dict[str, Any]:
        gpus = info.architecture.runs_on
        return super().describe(info) | ({"runs_on": list(gpus)} if gpus else {})

    @property
    def passes(self) -> list[Architecture]:
        return list(self.limits_by_target.values())

    def template_variables(self) -> dict[str, Any]:
        return {"_amd_tables": AmdTables(self)}
