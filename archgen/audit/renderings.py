"""The generated macros that a project has."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ..config.settings import Config, Output, Settings
from ..generate.banner import generated_name
from ..generate.presets import DEFAULT, names_for, preset_of
from ..generate.render import FOR_TUNINGS, Renderer
from ..vendors.nvidia.facts import Database

_DEFINED = re.compile(r"^#\s*define (\w+)", re.MULTILINE)
_ARCH_H_MACRO = re.compile(r"#\s*define (\w+)_ARCH_KNOWN\b")


class Renderings:
    """Those that its configuration asks for, and those of the default headers among `paths`."""

    def __init__(self, database: Database, config: Config, paths: Sequence[Path]) -> None:
        self.database, self.config = database, config
        self._default = Output(Path(), Settings())
        names = preset_of(self._default).files
        self.headers = {*names, *FOR_TUNINGS}
        found = (x.read_text(errors="replace") for x in paths if x.name in names and x.is_file())
        self._on_disk = "".join(filter(generated_name, found))

    @cached_property
    def prefixes(self) -> list[str]:
        outputs = (*self.config.outputs, self._default)
        *configured, default = (
            names_for(each, preset_of(each))["prefix"]
            for each in outputs
            if preset_of(each).name == DEFAULT
        )
        return [*configured, *_ARCH_H_MACRO.findall(self._on_disk), default]

    def has_macro(self, name: str) -> bool:
        return name in self._macros

    @cached_property
    def _macros(self) -> set[str]:
        """An output may leave headers out or replace them, so only rendering it tells."""
        renderer = Renderer(self.database, self.config.templates)
        texts = (text for each in self.config.outputs for text in renderer.render(each).values())
        return {name for text in (self._on_disk, *texts) for name in _DEFINED.findall(text)}
