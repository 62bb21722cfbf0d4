"""Gathers what rules report into one finding for each place and rule, unless it is silenced."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ..errors import plural, suggestion, unknown
from .analysis.calls import Identity
from .analysis.unit import Cause, Hit, Rule
from .preprocessor.source import Source
from .preprocessor.targets import Mask, TargetSet, union

WHOLE_FILE = 0

_ENTRIES_SHOWN = 3
_FILES_OF_A_FOLDER = 5
_SILENCER = re.compile(
    r"archgen:\s*ignore(-file)?(?![\w-])[ \t]*(?:[\[(=]([\w\s,-]*)|:?([\w \t,-]*))"
)


class Fault(NamedTuple):
    """How a finding is recognised once its line has moved."""

    file: str
    rule: str
    code: str


class Finding(NamedTuple):
    file: str
    line: int
    rule: str
    targets: tuple[str, ...]
    message: str
    fix: str
    code: str  # the line
    width: int  # of the line
    copies: int  # of the fault, which this finding stands for
    cause: Cause | None = None
    aliases: tuple[Fault, ...] = ()  # under which a baseline may have the same fault

    @property
    def fault(self) -> Fault:
        return Fault(self.file, self.rule, self.code)


class _Sighting(NamedTuple):
    """A hit without its source, so that a file can be freed once its unit is done."""

    finding: Finding
    passes: TargetSet
    targets: Mask
    uncalled: Identity | None
    subjects: frozenset[str]
    made_from: frozenset[str]
    entry: str
    doubt: str


class Findings:
    def __init__(
        self,
        rules: Collection[str],
        is_excluded: Callable[[Path], bool],
        warn: Callable[[str], None],
    ) -> None:
        self.called: set[Identity] = set()
        self._is_excluded = lru_cache(is_excluded)
        self._silenced = lru_cache(maxsize=8)(lambda source: silenced(source, rules, warn))
        self._sightings: dict[tuple[Path, int, Rule], dict[object, _Sighting]] = {}

    def add(self, rule: Rule, passes: TargetSet, hits: Iterable[Hit]) -> None:
        for hit in (each for each in hits if each.targets):
            source, offset = hit.source, hit.offset
            own = self._sightings.setdefault((source.path, offset, rule), {})
            key = (passes.is_hip, hit.targets, hit.uncalled, hit.entry, bool(hit.doubt))
            if key in own or self._is_left_out(rule, hit):
                continue  # another unit has included the same header
            line, file, code = source.line(offset), source.path.as_posix(), source.line_text(offset)
            width = max(source.start_of(line + 1) - source.start_of(line) - 1, 1)
            aliases = (
                Fault(x.path.as_posix(), rule.name, x.line_text(at)) for x, at in hit.also_at
            )
            finding = Finding(
                file, line, rule.name, (), hit.problem, hit.fix, code, width, hit.copies
            )
            own[key] = _Sighting(
                finding._replace(cause=hit.cause, aliases=tuple(aliases)),
                passes,
                hit.targets,
                hit.uncalled,
                hit.subjects,
                hit.made_from,
                hit.entry,
                hit.doubt,
            )

    def _is_left_out(self, rule: Rule, hit: Hit) -> bool:
        """A comment silences a macro's code where it is defined, or where it is used."""
        places = [(hit.source, hit.offset), *(hit.also_at if hit.copies == 1 else ())]
        return self._is_excluded(hit.source.path) or any(
            self._silenced(source) & {(WHOLE_FILE, rule.name), (source.line(offset), rule.name)}
            for source, offset in places
        )

    def gathered(self) -> tuple[list[Finding], list[str]]:
        """The findings, one for each place and rule, and the notes."""
        standing = {
            key: [each for each in own.values() if each.uncalled not in self.called]
            for key, own in self._sightings.items()
        }
        causes: dict[str, list[_Sighting]] = {}
        for each in (x for own in standing.values() for x in own if not x.doubt):
            for name in each.subjects:
                causes.setdefault(name, []).append(each)
        consequences: dict[Fault, list[Fault]] = {}
        findings, notes = [], []
        for (_, _, rule), own in standing.items():
            left = [_unexplained(each, causes, consequences) for each in own]
            if sure := [each for each in left if each.targets and not each.doubt]:
                findings.append(_joined(rule, sure))
            elif doubtful := [each for each in left if each.targets]:
                notes.append((_joined(rule, doubtful), doubtful[0].doubt))
        return (
            [x._replace(aliases=(*x.aliases, *consequences.get(x.fault, ()))) for x in findings],
            [
                f"{x.file}:{x.line}: note: {x.rule}: {x.message} ({', '.join(x.targets)}); {doubt}"
                for x, doubt in sorted(notes, key=lambda each: each[0][:3])
            ],
        )


def _unexplained(
    sighting: _Sighting, causes: dict[str, list[_Sighting]], consequences: dict[Fault, list[Fault]]
) -> _Sighting:
    """The sighting, without the targets on which it only follows from another."""
    targets = sighting.targets
    for cause in (each for name in sighting.made_from for each in causes.get(name, ())):
        if cause.passes.is_hip == sighting.passes.is_hip and targets & cause.targets:
            consequences.setdefault(cause.finding.fault, []).append(sighting.finding.fault)
            targets &= ~cause.targets
    return sighting._replace(targets=targets)


def _joined(rule: Rule, sightings: list[_Sighting]) -> Finding:
    names: list[str] = []
    for _, passes in sorted({each.passes.is_hip: each.passes for each in sightings}.items()):
        mask = union(x.targets for x in sightings if x.passes.is_hip == passes.is_hip)
        names += passes.names(mask) if rule.names_variants else passes.architectures(mask)
    entries = list(dict.fromkeys(each.entry for each in sightings if each.entry))
    finding = next((each for each in sightings if each.entry), sightings[0]).finding
    if hidden := len(entries[_ENTRIES_SHOWN:]):
        entries[_ENTRIES_SHOWN:] = [f"# and likewise for {plural(hidden, 'more file')}"]
    return finding._replace(
        targets=tuple(names),
        fix="\n".join([finding.fix, *entries]),
        copies=max(each.finding.copies for each in sightings),
        aliases=tuple(dict.fromkeys(x for each in sightings for x in each.finding.aliases)),
    )


def by_cause(findings: Iterable[Finding]) -> Iterator[list[Finding]]:
    """The findings in groups, each of which is reported as one. Its first member stands for it."""
    groups: dict[tuple[str, Cause | None], list[Finding]] = {}
    for each in _widened_to_folders(sorted(findings, key=lambda each: each[:6])):
        groups.setdefault((each.rule, each.cause), []).append(each)
    for (_, cause), group in groups.items():
        if cause and len(group) >= cause.least:
            # In a file, the one with the most targets names the feature that decides.
            yield sorted(
                group, key=lambda x: (x.file != cause.file, bool(cause.file) * -len(x.targets))
            )
        else:
            yield from ([each] for each in group)


def _widened_to_folders(findings: list[Finding]) -> Iterator[Finding]:
    """So many files that cannot be built suggest a folder with targets of its own."""
    files: dict[str, dict[str, None]] = {}
    for each in findings:
        if each.cause and each.cause.folder:
            files.setdefault(each.cause.folder, {})[each.cause.file] = None
    for each in findings:
        alike = files.get(each.cause.folder, {}) if each.cause else {}
        if len(alike) >= _FILES_OF_A_FOLDER:
            text = f"with no guard in {len(alike)} files of this folder"
            each = each._replace(cause=Cause(text, 2, next(iter(alike))))
        yield each


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """One finding for each cause, in the order of the files."""
    found = {}
    for first, *others in by_cause(findings):
        if others and first.cause:
            more = "is 1 more" if len(others) == 1 else f"are {len(others)} more"
            targets = dict.fromkeys(name for each in (first, *others) for name in each.targets)
            message = f"{first.message}, and there {more} {first.cause.text}"
            first = first._replace(message=message, targets=tuple(targets))
        found[first[:6]] = first
    return [found[key] for key in sorted(found)]


def silenced(
    source: Source, rules: Collection[str], warn: Callable[[str], None]
) -> set[tuple[int, str]]:
    """The pairs of a line and a rule that the file's comments silence."""
    pairs: set[tuple[int, str]] = set()
    if "archgen:" not in source.text:
        return pairs
    for comment in source.comments():
        if not (found := _SILENCER.search(comment[0])):
            continue
        first, last = source.line(comment.start()), source.line(comment.end())
        named = (found[2] or "").replace(",", " ").split() or _named_in_prose(found[3] or "", rules)
        for rule in (rule for rule in named if rule not in rules):
            warn(f"{source.path.as_posix()}:{first}: {unknown('rule', rule, rules)}")
        line_start = source.text.rfind("\n", 0, comment.start()) + 1
        if not source.code[line_start : comment.start()].strip():
            last += 1  # a comment that stands alone is about the next line
        lines = [WHOLE_FILE] if found[1] else range(first, last + 1)
        pairs.update((line, rule) for line in lines for rule in named or rules)
    return pairs


def _named_in_prose(text: str, rules: Collection[str]) -> list[str]:
    """The rules in `ignore missing-arch`, misspelt or not; none in `ignore this is meant`."""
    words = text.replace(",", " ").split()
    return list(takewhile(lambda word: suggestion(word, rules) is not None, words))
