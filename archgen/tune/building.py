"""Builds the user's program with candidates in its header, and finds those that stop the build."""

import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..database.database import Database
from ..errors import ArchgenError, quoted
from ..model.tuning import Choice, Tuning, in_order, numbered
from ..programs import Ending, run_to_its_end

MAX_REBUILDS = 40

_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_ERROR = re.compile(r"\b(error|fatal)\b[^:\n]{0,12}:")
_NO_ERROR = re.compile(r"\b(warning|remark|info)\b[^:\n]{0,12}:|In instantiation of")


class _Build(NamedTuple):
    tuning: Tuning  # as its header has it
    ending: Ending

    @property
    def candidates(self) -> list[Choice]:
        return [each for each in self.tuning.choices if each.is_candidate]


class Builder:
    def __init__(
        self,
        database: Database,
        tuning: Tuning,
        command: str,
        write_headers: Callable[[Database], None],
        tell: Callable[[str], None],
    ) -> None:
        self.database, self.tuning, self.command = database, tuning, command
        self.write_headers, self.tell = write_headers, tell

    def build(self, candidates: Sequence[Choice]) -> Tuning:
        """Returns the tuning as the program now has it. Raises if the build fails."""
        build = self._attempt(candidates)
        if build.ending.status != 0:
            raise ArchgenError(
                f"{build.ending.last_lines()}the build {quoted(self.command)} fails "
                f"{'with' if candidates else 'without'} the candidates: it "
                f"{build.ending.summary}; fix it, and run tune again"
            )
        return build.tuning

    def build_what_compiles(
        self, candidates: Sequence[Choice], reject: Callable[[Choice, str], None]
    ) -> Tuning:
        """Leaves out the candidates that the errors name. Where they name none, it bisects."""
        sound: list[Choice] = []
        pending = [list(candidates)]
        for _ in range(MAX_REBUILDS):
            batch = pending.pop()
            build = self._attempt(batch)
            if build.ending.status == 0 and not sound and not pending:
                return build.tuning
            if build.ending.status == 0:
                sound += batch
            elif errors := _errors_by_candidate(build):
                for at, error in errors.items():
                    reject(batch[at], error)
                pending.append([each for at, each in enumerate(batch) if at not in errors])
            else:
                pending += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
            pending = list(filter(None, pending))
            if not pending:
                return self.build(sound)
        raise ArchgenError(
            f"{build.ending.last_lines()}candidates still stop the build after {MAX_REBUILDS} "
            f'rebuilds; rule them out with the tuning\'s "constraint"'
        )

    def _attempt(self, candidates: Sequence[Choice]) -> _Build:
        usual = self.tuning.choices
        choices = in_order(usual, numbered(candidates, len(usual), self.tuning.by_number))
        tuning = self.tuning._replace(choices=choices, build_id=secrets.token_hex(8))
        tunings = {**self.database.tunings, tuning.name: tuning}
        self.write_headers(replace(self.database, tunings=tunings))
        kernels = len({(each.number, *each.keys.values()) for each in choices[len(usual) :]})
        self.tell(f"building {kernels} kernels" if kernels else "building the usual choices")
        return _Build(
            tuning, run_to_its_end(self.command, None, {"ARCHGEN_TUNE_BUILD": tuning.build_id})
        )


def _errors_by_candidate(build: _Build) -> dict[int, str]:
    """The first error that names each candidate, by the candidate's place in the build."""
    name = build.tuning.name
    choice_type = re.compile(
        rf"Choice_< ?(?:[\w:]*::)?{name}(?:<[^<>]*>)? ?, (\d+)"
        rf"|Choice_I\w*?{len(name)}{name}[IE]\w*?Li(\d+)EXadL"  # mangled, as ptxas prints it
    )
    errors: dict[int, str] = {}
    error = first_error = ""
    for line in _COLOUR.sub("", build.ending.output).splitlines():
        if found := _ERROR.search(line):
            error = re.sub(r"_Z\w{40,}", "...", line[found.start() :])[:200]
            first_error = first_error or error
        elif _NO_ERROR.search(line):
            error = ""
        if error:
            for plain, mangled in choice_type.findall(line):
                errors.setdefault(int(plain or mangled), error)
    candidates = build.candidates
    if len(candidates) == 1:
        return {0: first_error or f"it {build.ending.describe()}"}
    return {at: errors[each.number] for at, each in enumerate(candidates) if each.number in errors}
