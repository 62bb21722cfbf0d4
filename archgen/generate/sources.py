"""Finds the templates: archgen's, and the project's own."""

import posixpath
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath

from .. import paths
from ..errors import ArchgenError, Place, quoted
from ..files import display, list_templates
from . import banner
from .presets import preset_templates

BUILT_IN_PREFIX = (
    "archgen/"  # before a name, it means archgen's template even if the project replaces it
)
_OWN = "./"

_TEMPLATE_SUFFIXES = (".j2", ".jinja")
_SAFE_PATH = re.compile(r"[\w+-][\w.+ -]*(/[\w+-][\w.+ -]*)*")


class Sources:
    def __init__(self, directories: Sequence[Path]) -> None:
        """Lists the project's templates. Of two with one name, the earlier directory's wins."""
        self.own = {
            name: path
            for directory in reversed(directories)
            for name, path in list_templates(directory).items()
        }
        for name, path in self.own.items():
            is_hidden = name.startswith(BUILT_IN_PREFIX) and _built_in(name) is not None
            if is_hidden and not (_file_of(name) or "").endswith(banner.SUFFIXES):
                raise ArchgenError(
                    f'"{name}" always means the built-in template, so this one would never be '
                    f"used; rename it",
                    Place(display(path)),
                )

    def find(self, name: str) -> Path | None:
        if name.startswith(_OWN):
            return self.own.get(name.removeprefix(_OWN))
        if name.startswith(BUILT_IN_PREFIX):
            return _built_in(name) or self.own.get(name)
        return self.own.get(name) or _built_in(name)

    def is_own(self, name: str) -> bool:
        return name.removeprefix(_OWN) in self.own

    def names(self) -> list[str]:
        public = [name for name in list_templates(paths.TEMPLATES) if not name.startswith("_")]
        return [*self.own, *(BUILT_IN_PREFIX + name for name in public)]

    @cached_property
    def own_files(self) -> dict[str, str]:
        """The files that the project's templates write, each with its template."""
        files: dict[str, str] = {}
        for template, path in self.own.items():
            name = _file_of(template)
            if name is None or template in preset_templates():
                continue
            place = Place(display(path))
            if not _SAFE_PATH.fullmatch(name):
                raise ArchgenError("rename it, using letters, digits and . _ + -", place)
            if PurePosixPath(name).suffix not in banner.SUFFIXES:
                raise ArchgenError(
                    f"{quoted(name)} could not carry a banner; start the template's name with _ "
                    f"if it is only included, or give the file one of: {' '.join(banner.SUFFIXES)}",
                    place,
                )
            if name in files:
                other = files[name].removeprefix(_OWN)
                raise ArchgenError(f"{other} also writes {name}; keep one", place)
            files[name] = _OWN + template
        return files


def _built_in(name: str) -> Path | None:
    path = paths.TEMPLATES / name.removeprefix(BUILT_IN_PREFIX)
    return path if _SAFE_PATH.fullmatch(name) and path.is_file() else None


def _file_of(template: str) -> str | None:
    """What a template writes; None for one that can only be included."""
    name, suffix = posixpath.splitext(template)
    is_partial = any(part.startswith("_") for part in template.split("/"))
    return name if suffix in _TEMPLATE_SUFFIXES and not is_partial else None
