"""Findings that a project has accepted for now, recognised by their code and not by their line."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ArchgenError, Place
from ..files import display, read_input, write_files
from .findings import Finding

FORMAT = 1
MAX_BASELINE_BYTES = 64 << 20

_SPACE_BESIDE_PUNCTUATION = re.compile(r"(?<!\w) | (?!\w)")  # which a formatter may change
_MEND = "write it again with --write-baseline"


class _Key(NamedTuple):
    file: str  # from the baseline's folder
    rule: str
    code: str


class Sifted(NamedTuple):
    new: list[Finding]
    accepted: int
    unused: int  # entries that match no finding


def write_baseline(path: Path, findings: Iterable[Finding]) -> None:
    if path.is_file() and path.stat().st_size and b'"archgen_baseline"' not in path.read_bytes():
        raise ArchgenError(
            "this is no baseline, so it is kept; name another file", Place(display(path))
        )
    keyed = sorted((_key(path, each), each.targets) for each in findings)
    entries = [json.dumps(key._asdict() | {"targets": targets}) for key, targets in keyed]
    lines = ",".join(f"\n  {each}" for each in entries)  # one each, for diffs and merges
    write_files({path: f'{{"archgen_baseline": {FORMAT}, "findings": [{lines}\n]}}\n'.encode()})


class Baseline:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries: dict[_Key, list[frozenset[str]]] = {}
        for index, entry in enumerate(_entries(path)):
            match entry:
                case {"file": str(file), "rule": str(rule), "code": str(code), "targets": [*names]}:
                    targets = frozenset(str(name).strip() for name in names)
                    key = _Key(file.strip(), rule.strip(), _without_spacing(code))
                    self._entries.setdefault(key, []).append(targets)
                case _:
                    place = Place(display(path), path=f"finding {index + 1}")
                    raise ArchgenError(f"it needs file, rule, code and targets; {_MEND}", place)

    def sift(self, findings: Sequence[Finding]) -> Sifted:
        """Separates new findings from accepted ones.

        An entry accepts one finding, and only on the targets that it lists.
        """
        left = {key: sorted(listed, key=len) for key, listed in self._entries.items()}
        new = []
        for finding in findings:
            listed = left.get(_key(self.path, finding), [])
            if covering := next((x for x in listed if x.issuperset(finding.targets)), None):
                listed.remove(covering)
            else:
                new.append(finding)
        return Sifted(new, len(findings) - len(new), sum(map(len, left.values())))


def _entries(path: Path) -> list[Any]:
    place = Place(display(path), 1)
    match read_input(path, MAX_BASELINE_BYTES).json(_MEND):
        case {"archgen_baseline": int(written)} if written > FORMAT:
            raise ArchgenError(
                f"this archgen reads baselines of format {FORMAT}; upgrade it", place
            )
        case {"archgen_baseline": int(), "findings": list(entries)}:
            return entries
    raise ArchgenError(f"this is no baseline; {_MEND}", place)


def _key(baseline: Path, finding: Finding) -> _Key:
    relative = os.path.relpath(os.path.realpath(finding.file), baseline.parent.resolve())
    return _Key(Path(relative).as_posix(), finding.rule, _without_spacing(finding.code))


def _without_spacing(code: str) -> str:
    return _SPACE_BESIDE_PUNCTUATION.sub("", " ".join(code.split()))
