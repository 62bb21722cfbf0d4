"""The compiler's verdicts on a unit, tied to the unit's files and kernels."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ..compiler.ptx import Activity, Frame
from ..compiler.verdict import Error, Verdict
from ..preprocessor.targets import Mask, union
from .file import File, Function


class Line(NamedTuple):
    file: File
    start: int  # its offset
    function: Function | None


class Compiled:
    def __init__(
        self,
        verdicts: Mapping[Mask, Verdict],
        host_errors: Sequence[Error],
        files: Iterable[File],
        note: Callable[[str], None],
    ) -> None:
        self.verdicts, self.host_errors, self.note = verdicts, host_errors, note
        self._files = {os.path.realpath(file.source.path): file for file in files}
        self.line = cache(self._line)
        self.passing = union(target for target, each in verdicts.items() if not each.errors)
        # A kernel template works on a target if one of its instantiations does.
        self.kernels: dict[Line, dict[Activity, Mask]] = {}
        for target, verdict in verdicts.items():
            for _, frame, activity in verdict.entries:
                if line := self.line(frame):
                    own = self.kernels.setdefault(line, {})
                    own[activity] = own.get(activity, 0) | target

    def _line(self, frame: Frame) -> Line | None:
        """None in a file that the audit has not read, such as one of the toolkit's."""
        file = self._files.get(os.path.realpath(frame.file))
        if file is None:
            return None
        start, end = file.source.start_of(frame.line), file.source.start_of(frame.line + 1)
        if file.source.directive_at(end - 2):
            return Line(file, start, None)
        first, last = file.code.position(start), file.code.position(end)
        brace = file.code.text.find("{", first, last)
        return Line(file, start, file.function_at(first) or file.function_at(max(brace, first)))

    def built(self, kernel: Function | None, *activities: Activity) -> Mask:
        """The targets whose PTX has that kernel; if activities are named, with one of them."""
        own = (
            x
            for line, each in self.kernels.items()
            if line.function is kernel
            for x in each.items()
        )
        return (
            union(mask for each, mask in own if each in activities or not activities) & self.passing
        )
