"""What one file is built with."""

from pathlib import Path
from typing import NamedTuple

from ...database.database import Database
from ...errors import Place, pointing_to
from ...model.versions import Version
from ...vendors.nvidia.lists.parse import parse_list
from ...vendors.nvidia.targets import Target
from ..preprocessor.macros import Macro, Meaning

AnyTarget = Target | str  # AMD's go by their names


class Build(NamedTuple):
    targets: frozenset[AnyTarget] | None = None  # None if unknown; empty for a host compiler's file
    directories: tuple[Path, ...] = ()
    macros: tuple[tuple[str, Meaning], ...] = ()
    forced: tuple[str, ...] = ()  # the names of the headers that are read before the file
    cuda: Version | None = None
    is_complete: bool = False  # it has a command, and these are all of its macros
    folder: Path = Path()  # where that command runs
    system_directories: tuple[Path, ...] = ()
    implied_macros: tuple[tuple[str, Meaning], ...] = ()  # which other options than -D define
    options: tuple[str, ...] = ()  # its other options that decide what compiles
    host_compiler: str | None = None
    has_host_pass: bool = True
    is_for_hip: bool = False
    other_targets: frozenset[AnyTarget] = frozenset()  # it is built for them too, but not audited


def targets_in(database: Database, text: str, place: Place | None = None) -> frozenset[AnyTarget]:
    """The targets that a list names. Words such as all-major are read as in the newest toolkit."""
    with pointing_to(place):
        facts, amd, parts = database.nvidia, database.amd, database.split_list(text)
        listed = amd.read_list(parts.pop(amd.name)) if amd.name in parts else []
        found: set[AnyTarget] = {amd.lookup(image.target).target for image, _ in listed}
        for part in parts.values():
            images = parse_list(facts, part, facts.newest_toolkit, "list of targets").images
            found.update(facts.info(image.compiled_for).target for image in images)
        return frozenset(found)


def chip_of(target: AnyTarget) -> str:
    """The target's name without its variant."""
    return str(target.plain if isinstance(target, Target) else target)


def macro_option(text: str) -> tuple[str, Meaning]:
    """Reads the value of a -D option: NAME, NAME=VALUE or NAME(a)=VALUE."""
    head, has_value, body = text.partition("=")
    name, is_function, parameters = head.removesuffix(")").partition("(")
    listed = tuple(map(str.strip, parameters.split(","))) if is_function else None
    return name, Macro(body if has_value else "1", listed)
