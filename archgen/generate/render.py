"""Renders an output to `{path: text}`. It touches no output file."""

import posixpath
import re
import traceback
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import jinja2

from ..config.settings import Output
from ..database.database import Database
from ..errors import ArchgenError, Place, unknown
from ..files import display, read_input
from ..tunings.macro_names import require_no_macro_names
from ..tunings.table import Table, tables_of
from . import banner
from .presets import DEFAULT, Preset, names_for, preset_of
from .sandbox import Misuse, Sandbox
from .sources import BUILT_IN_PREFIX, Sources
from .variables import template_variables

ALL_TUNINGS = "tunings.h"
_SHARED_BY_TUNINGS = {
    f"tunings/detail/{name}.h": f"_tunings/{name}.h.j2"
    for name in ("arithmetic", "choosing", "dispatch", "launch")
}
_INCLUDE = re.compile(r'^#\s*include "([^"]+)"', re.MULTILINE)


class Renderer:
    """Renders any number of outputs that share a database and the project's own templates."""

    def __init__(self, database: Database, directories: Sequence[Path]) -> None:
        self.tunings = tables_of(database)
        # The headers that tunings.h includes, unless it is rendered in one file.
        self.tuning_headers = {f"tunings/{name}.h": name for name in self.tunings}
        self.tuning_parts = dict.fromkeys(self.tuning_headers, "_tunings/table.h.j2")
        if self.tunings:
            self.tuning_parts |= _SHARED_BY_TUNINGS
        self.vendors = [vendor for vendor in database.vendors if vendor.architectures]
        self.sources = Sources(directories)
        self.variables = template_variables(database)
        self.environment = Sandbox(jinja2.FunctionLoader(self._load))

    def render(self, output: Output, *, tunings_in_one_file: bool = False) -> dict[str, str]:
        preset = preset_of(output)
        names = names_for(output, preset)
        vendors = [each for each in self.vendors if each.section not in output.settings.left_out]
        variables = self.variables | names | {"_options": preset.options, "_vendors": vendors}
        available = preset.files | self.sources.own_files
        if preset.name == DEFAULT and self.tunings:
            in_one_file = tunings_in_one_file or not self.can_split_tunings
            parts = {} if in_one_file else self.tuning_parts
            available = {ALL_TUNINGS: f"{ALL_TUNINGS}.j2"} | parts | available
            variables["_in_one_file"] = in_one_file
        default = available if preset.name == DEFAULT else preset.files
        wanted = list(output.settings.files or default)
        texts: dict[str, str] = {}
        for name in wanted:
            if name not in available:
                raise ArchgenError(unknown("file", name, available), output.place_of("files"))
            if name not in texts:
                own_names = {
                    "file": name,
                    "include_guard": _include_guard(name, preset, names),
                    "_to_output": "../" * name.count("/"),
                    "_tuning": self.tuning_headers.get(name),
                }
                texts[name] = self._text(available[name], variables | own_names)
                # A header that is chosen brings the siblings that it includes.
                wanted += [each for each in included_by(name, texts[name]) if each in available]
        if tables := self._tables_in(texts):
            require_no_macro_names(tables, names.get("prefix", ""), texts.values())
        return dict(sorted(texts.items()))

    @property
    def can_split_tunings(self) -> bool:
        """Whether each of `tuning_parts` has an include guard, and so a path, of its own."""
        names = (*self.tuning_parts, *self.sources.own_files)
        guards = Counter(_underscored(name.upper()) for name in names)
        return all(guards[_underscored(name.upper())] == 1 for name in self.tuning_parts)

    def _tables_in(self, files: Collection[str]) -> list[Table]:
        """The tunings that our templates have written into those files."""
        ours = set(files).difference(self.sources.own_files)
        return [
            self.tunings[name]
            for header, name in self.tuning_headers.items()
            if header in ours or ALL_TUNINGS in ours
        ]

    def _load(self, name: str) -> tuple[str, str, None] | None:
        path = self.sources.find(name)
        return (read_input(path).text(), display(path), None) if path else None

    def _text(self, template: str, variables: dict[str, Any]) -> str:
        if self.sources.is_own(template):
            # It may change its variables, and no other file may see that.
            public = {name: value for name, value in variables.items() if not name.startswith("_")}
            variables = variables | deepcopy(public)
        try:
            text = self.environment.get_template(template).render(variables)
            text.encode()  # a lone surrogate must fail here, where there is a file to name
        except ArchgenError:
            raise
        except Exception as error:  # a template is a program, and may raise anything
            raise self._template_error(template, error) from None
        return banner.with_banner(variables["file"], text.strip("\n") + "\n")

    def _template_error(self, template: str, error: Exception) -> ArchgenError:
        if isinstance(error, jinja2.TemplateSyntaxError):
            place = Place(error.filename or template, error.lineno)
            return ArchgenError(f"not a valid template: {error.message}", place)
        own = set(map(display, self.sources.own.values()))
        places = [
            Place(frame.f_code.co_filename, line)
            for frame, line in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename in own
        ]
        if isinstance(error, jinja2.TemplateNotFound):
            problem = unknown("template", str(error.name), self.sources.names())
        elif isinstance(error, jinja2.UndefinedError):
            public = ", ".join(name for name in self.variables if not name.startswith("_"))
            problem = f"{error}; the variables are prefix, namespace, unknown_arch, file, {public}"
        elif isinstance(error, RecursionError):
            problem = (
                f'it nests too deeply or uses itself; a built-in one is "{BUILT_IN_PREFIX}NAME"'
            )
        elif isinstance(error, Misuse):
            problem = str(error)
        else:
            problem = f"{type(error).__name__}: {error}"
        path = self.sources.find(template)
        assert path
        return ArchgenError(problem, places[-1] if places else Place(display(path), 1))


def _include_guard(name: str, preset: Preset, names: Mapping[str, str]) -> str:
    owner = names["prefix"] if "prefix" in preset.defaults else names["namespace"].upper()
    return _underscored(f"{owner}_GENERATED_{name.upper()}")


def _underscored(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", text)


def included_by(name: str, text: str) -> list[str]:
    """The paths within the output that this file includes in quotes."""
    folder = posixpath.dirname(name)
    return [posixpath.normpath(posixpath.join(folder, each)) for each in _INCLUDE.findall(text)]
