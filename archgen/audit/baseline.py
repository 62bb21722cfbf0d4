"""Findings that a project has accepted for now, recognised by their code and not by their line."""

import json
import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import ArchgenError, Place, abridged
from ..files import display, read_input, write_files
from .findings import Fault, Finding, by_cause

FORMAT = 1
MAX_BASELINE_BYTES = 64 << 20

_SPACE_BESIDE_PUNCTUATION = re.compile(r"(?<!\w) | (?!\w)")  # which a formatter may change
_FIX = "write it again with --write-baseline"


class _Entry(NamedTuple):
    targets: frozenset[str]
    copies: int | None  # None accepts any number

    def accepts(self, finding: Finding) -> bool:
        has_grown = self.copies is not None and finding.copies > self.copies
        return self.targets.issuperset(finding.targets) and not has_grown


class Sifted(NamedTuple):
    new: list[Finding]
    accepted: int
    unused: int  # entries that match no finding
    notes: list[str]


def write_baseline(path: Path, findings: Iterable[Finding]) -> None:
    if path.is_file() and path.stat().st_size and b'"archgen_baseline"' not in path.read_bytes():
        raise ArchgenError(
            "this file is not a baseline, so it is left as it is; name another file",
            Place(display(path)),
        )
    keyed = sorted((_key(path, each.fault), each.targets, each.copies) for each in findings)
    entries = [json.dumps(key._asdict() | {"targets": x, "copies": n}) for key, x, n in keyed]
    lines = ",".join(f"\n  {each}" for each in entries)  # one each, for diffs and merges
    write_files({path: f'{{"archgen_baseline": {FORMAT}, "findings": [{lines}\n]}}\n'.encode()})


class Baseline:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._entries: dict[Fault, list[_Entry]] = {}
        shown = display(path)
        for index, entry in enumerate(_entries(path)):
            place = Place(shown, path=f"finding {index + 1}")
            match entry:
                case {"file": str(file), "rule": str(rule), "code": str(code), "targets": [*names]}:
                    targets = frozenset(str(name).strip() for name in names)
                    key = Fault(file.strip(), rule.strip(), _without_spacing(code))
                    copies = entry.get("copies")
                    if not isinstance(copies, int | None):
                        raise ArchgenError("copies must be a whole number, with no quotes", place)
                    self._entries.setdefault(key, []).append(_Entry(targets, copies))
                case _:
                    raise ArchgenError(f"it needs file, rule, code and targets; {_FIX}", place)

    def sift(self, findings: Sequence[Finding]) -> Sifted:
        """Separates new findings from accepted ones.

        An entry accepts one finding, with no more targets and copies than it lists.
        """
        left = {key: sorted(listed, key=_breadth) for key, listed in self._entries.items()}
        new, uncounted = [], []

        def take(finding: Finding, faults: Iterable[Fault]) -> bool:
            for listed in (left.get(_key(self.path, fault), []) for fault in faults):
                if entry := next((each for each in listed if each.accepts(finding)), None):
                    listed.remove(entry)
                    if entry.copies is None and finding.copies > 1:
                        uncounted.append(f"{finding.file}:{finding.line}")
                    return True
            return False

        for group in by_cause(findings):
            # Older baselines have one entry for a whole group that spans several files.
            is_one_entry = len(group) > 1 and group[0].cause and not group[0].cause.file
            listed = [x for x in group if left.get(_key(self.path, x.fault))]
            whole = [x._replace(copies=sum(y.copies for y in group)) for x in listed]
            if not (is_one_entry and len(whole) == 1 and take(whole[0], [whole[0].fault])):
                new += [each for each in group if not take(each, [each.fault])]
        new = [each for each in new if not take(each, each.aliases)]
        note = (
            f"{display(self.path)}: note: it does not say how many copies it accepts of the fault "
            f"at {abridged(uncounted)}, so some may be new; {_FIX}"
        )
        unused = sum(map(len, left.values()))
        return Sifted(new, len(findings) - len(new), unused, [note] if uncounted else [])


def _breadth(entry: _Entry) -> tuple[int, float]:
    return len(entry.targets), entry.copies or math.inf


def _entries(path: Path) -> list[Any]:
    place = Place(display(path), 1)
    match read_input(path, MAX_BASELINE_BYTES).json(_FIX):
        case {"archgen_baseline": int(written)} if written > FORMAT:
            raise ArchgenError(
                f"this archgen reads baselines of format {FORMAT}; upgrade it", place
            )
        case {"archgen_baseline": int(), "findings": list(entries)}:
            return entries
        case {"archgen_baseline": _, "findings": list()}:
            raise ArchgenError(f"archgen_baseline must be a whole number; write {FORMAT}", place)
    raise ArchgenError(f"this file is not a baseline; {_FIX}", place)


def _key(baseline: Path, fault: Fault) -> Fault:
    """The fault as a baseline has it, with a path from the baseline's folder."""
    relative = os.path.relpath(os.path.realpath(fault.file), baseline.parent.resolve())
    return Fault(Path(relative).as_posix(), fault.rule, _without_spacing(fault.code))


def _without_spacing(code: str) -> str:
    return _SPACE_BESIDE_PUNCTUATION.sub("", " ".join(code.split()))
