"""The macros that archgen generates for a project, read from what it would render."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..config.settings import Config, Output, Settings
from ..database.database import Database
from ..generate.banner import generated_name
from ..generate.presets import DEFAULT, names_for, preset_of
from ..generate.render import ALL_TUNINGS, Renderer
from .preprocessor.includes import Library
from .preprocessor.predefined import GeneratedMacro, Predefined
from .preprocessor.source import Source
from .preprocessor.targets import TargetSet
from .preprocessor.units import Preprocessor

_DEFINED = re.compile(r"^#\s*define (\w+)", re.MULTILINE)
_ARCH_H_MACRO = re.compile(r"#\s*define (\w+)_ARCH_KNOWN\b")


class Renderings:
    """A project's renderings: those in its configuration, and default headers among `paths`."""

    def __init__(self, database: Database, config: Config, paths: Sequence[Path]) -> None:
        self.database, self.config = database, config
        self._default = Output(Path(), Settings())
        names = preset_of(self._default).files
        self.headers = {*names, ALL_TUNINGS}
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
        """The names that they define. An output may omit or replace a header, so it is rendered."""
        renderer = Renderer(self.database, self.config.templates)
        texts = (text for each in self.config.outputs for text in renderer.render(each).values())
        return {name for text in (self._on_disk, *texts) for name in _DEFINED.findall(text)}


class ArchHeaders:
    """The macros of arch.h under each of a project's prefixes, in each of the compiler's passes."""

    def __init__(self, targets: TargetSet, prefixes: Collection[str]) -> None:
        self.targets, self.prefixes = targets, prefixes
        self._by_prefix: dict[str, dict[str, GeneratedMacro]] = {}

    def macro(self, name: str) -> GeneratedMacro | None:
        fitting = [each for each in self.prefixes if name.startswith(f"{each}_")]
        if not fitting:
            return None
        prefix = max(fitting, key=len)  # ACME_GPU, rather than ACME
        if prefix not in self._by_prefix:
            self._by_prefix[prefix] = self._read(prefix)
        return self._by_prefix[prefix].get(name)

    def _read(self, prefix: str) -> dict[str, GeneratedMacro]:
        """Renders arch.h in memory, and preprocesses it."""
        settings = Settings(prefix=prefix, unknown_arch="ignore", files=("arch.h",))
        database = replace(self.targets.database, tunings={})  # they have no part in arch.h
        text = Renderer(database, ()).render(Output(Path(), settings))["arch.h"]
        predefined = Predefined(self.targets, is_complete=True)
        preprocessor = Preprocessor(Library([], warn=lambda message: None), predefined, ())
        (view,) = preprocessor.unit(Source(Path("arch.h"), text), {}).views
        at_end = view.lookup_at(len(text))
        _guard, *defines = view.defines  # with the guard defined, the real header would be skipped
        macros = {}
        for define in defines:
            name = define.name.removeprefix(f"{prefix}_")
            # A source without arch.h may give one of the project's own macros another value.
            meanings = None if name in database.macro_names else at_end(define.name)
            macros[define.name] = GeneratedMacro(
                prefix,
                meanings,
                has_parameters=define.macro.parameters is not None,
                is_public=not name.startswith("DETAIL_"),
            )
        return macros
