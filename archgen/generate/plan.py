"""Works out which files a project's outputs should put on disk."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..config.settings import Output
from ..errors import ArchgenError, Place
from ..files import display
from .newer_files import files_to_leave_out, must_keep_tunings_in_one_file
from .render import Renderer


class Plan(NamedTuple):
    files: dict[Path, str]
    directories: set[Path]
    spared: set[Path]  # the files of outputs that this run leaves alone


def make_plan(
    renderer: Renderer,
    outputs: Sequence[Output],
    others: Sequence[Output],
    note: Callable[[str], None],
) -> Plan:
    """Renders the outputs, and says where each file goes. `others` are those not chosen."""
    plan = Plan({}, set(map(_directory, outputs)), set())
    for other in others:
        directory = _directory(other)
        if any(
            directory.is_relative_to(x) or x.is_relative_to(directory) for x in plan.directories
        ):
            plan.spared.update(directory / name for name in renderer.render(other))

    # Compared without case, since the files will be checked out on systems that ignore it.
    claims: dict[str, Output] = {}
    for output in outputs:
        directory = _directory(output)
        in_one_file = must_keep_tunings_in_one_file(output, renderer, note)
        texts = renderer.render(output, tunings_in_one_file=in_one_file)
        left_out = files_to_leave_out(output, texts, renderer, note)
        for name, text in texts.items():
            if name in left_out:
                continue
            path = Path(os.path.realpath(directory / name))
            if not path.is_relative_to(directory):
                raise ArchgenError(
                    "a symbolic link leads out of the output directory; remove the link",
                    Place(display(directory / name)),
                )
            if str(path).casefold() in claims:
                raise _conflict(path, output)
            claims[str(path).casefold()] = output
            plan.files[path] = text
    for folder in {parent for path in plan.files for parent in path.parents}:
        if claimant := claims.get(str(folder).casefold()):
            raise _conflict(folder, claimant)
    return plan


def _directory(output: Output) -> Path:
    return Path(os.path.realpath(output.directory))


def _conflict(path: Path, output: Output) -> ArchgenError:
    return ArchgenError(
        f"two outputs claim {display(path)}; give each its own dir, or its own files",
        output.place_of("dir"),
    )
