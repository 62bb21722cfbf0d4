"""The compiler's verdicts on a unit, tied to the unit's files and kernels."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from ..compiler.ptx import Frame
from ..compiler.verdict import Error, Verdict
from ..preprocessor.targets import Mask
from .file import File
from .outline import Function


class Spot(NamedTuple):
    """A line of source."""

    file: File
    start: int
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
        self.spot = cache(self._spot)

    def _spot(self, frame: Frame) -> Spot | None:
        """None in a file that the audit has not read, such as one of the toolkit's."""
        file = self._files.get(os.path.realpath(frame.file))
        if file is None:
            return None
        start, end = file.source.start_of(frame.line), file.source.start_of(frame.line + 1)
        outline = file.outline
        brace = outline.code.find("{", start, end)
        function = outline.function_at(start) or outline.function_headed_by(start)
        if function is None and brace >= 0:
            function = outline.function_at(brace + 1)
        return Spot(file, start, function)
