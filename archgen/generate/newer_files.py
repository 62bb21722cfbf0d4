"""Lets a project keep a file of its own when a release adds a default file of that name."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from ..config.settings import Output
from ..errors import ArchgenError, Place, abridged
from ..files import display
from .banner import generated_name
from .presets import DEFAULT, preset_of
from .render import ALL_TUNINGS, Renderer, included_by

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
    renderer: Renderer,
    note: Callable[[str], None],
) -> set[str]:
    """The newer files whose place the project has taken, and those of ours that include them."""
    if preset_of(output).name != DEFAULT:
        return set()
    named = output.settings.files or ()
    newer = [x for x in texts if x not in _ORIGINAL and x not in renderer.sources.own_files]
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
        shared = renderer.tuning_parts.keys() - renderer.tuning_headers.keys()
        unwritten = abridged([name, *(each for each in dependents if each not in shared)])
        note(
            f"{display(path)}: note: this file is yours, so archgen leaves out its own "
            f"{unwritten}; rename yours to get {'them' if dependents else 'that'}"
        )
        left_out |= {name, *dependents}
    if left_out >= renderer.tuning_headers.keys():
        left_out |= set(renderer.tuning_parts).intersection(newer).difference(named)
    return left_out


def must_keep_tunings_in_one_file(
    output: Output, renderer: Renderer, note: Callable[[str], None]
) -> bool:
    """Whether the project has taken the place of a header that tunings.h would include."""
    named = output.settings.files or [ALL_TUNINGS]
    if preset_of(output).name != DEFAULT or not renderer.tunings or ALL_TUNINGS not in named:
        return False
    paths = [output.directory / name for name in renderer.tuning_parts if name not in named]
    folders = sorted({path.parent for path in paths})
    taken = [
        *(x for x in folders if x.is_file() or x.is_symlink()),
        *filter(_is_hand_written, paths),
    ]
    if taken:
        cause = f"{display(taken[0])}: note: this file is yours"
    elif not renderer.can_split_tunings:
        cause = f"{display(output.directory)}: note: two headers in tunings/ would be named alike"
    else:
        return False
    note(f"{cause}, so tunings.h holds every tuning itself; rename one to get a header for each")
    return True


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
