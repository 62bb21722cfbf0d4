"""Lets a project keep a file of its own when a release adds a default file of that name."""

import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from ..config.settings import Output
from ..errors import ArchgenError, Place
from ..files import display
from .banner import generated_name
from .presets import DEFAULT, preset_of
from .render import included_by

# The default files of the first release. A project cannot have been there before these.
_ORIGINAL = {
    "arch.h",
    "archgen.cmake",
    "device.h",
    "launch_bounds.h",
    "macros.h",
    "occupancy.h",
    "tma.h",
    "tma_constants.h",
}


def files_to_leave_out(
    output: Output,
    texts: Mapping[str, str],
    from_own_templates: Collection[str],
    note: Callable[[str], None],
) -> set[str]:
    """The newer files whose place the project has taken, and those of ours that include them."""
    if preset_of(output).name != DEFAULT:
        return set()
    named = output.settings.files or ()
    newer = [name for name in texts if name not in _ORIGINAL and name not in from_own_templates]
    left_out = set()
    for name in newer:
        path = output.directory / name
        if name in named or not _is_hand_written(path):
            continue
        dependents = _dependents(name, {each: texts[each] for each in newer})
        if wanted := [each for each in dependents if each in named]:
            raise ArchgenError(
                f"this file is yours, but {wanted[0]} needs archgen's {name}; rename yours",
                Place(display(path)),
            )
        unwritten = ", ".join([name, *dependents])
        note(
            f"{display(path)}: note: this file is yours, so archgen leaves out its own "
            f"{unwritten}; rename yours to get {'them' if dependents else 'that'}"
        )
        left_out |= {name, *dependents}
    return left_out


def _is_hand_written(path: Path) -> bool:
    """Whether the project wrote this file: it has neither our banner nor our include guard."""
    if not path.is_file():
        return False
    text = path.read_text("utf-8-sig", errors="replace")
    guard = rf"#ifndef \w+_GENERATED_(\w+_)?{re.escape(path.stem.upper())}_H\b"
    return not generated_name(text) and not re.search(guard, text)


def _dependents(name: str, texts: Mapping[str, str]) -> list[str]:
    """The files that include that one, directly or through another."""
    direct = [each for each, text in texts.items() if name in included_by(each, text)]
    return sorted({*direct, *(further for each in direct for further in _dependents(each, texts))})
