"""Gathers what rules report into one finding for each place and rule, unless it is silenced."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache, reduce
from itertools import takewhile
from operator import or_
from pathlib import Path
from typing import NamedTuple

from ..errors import suggestion, unknown
from .analysis.calls import Identity
from .analysis.unit import Hit, Rule
from .preprocessor.source import Source
from .preprocessor.targets import Mask, TargetSet

_MAX_OF_ONE_CAUSE = 2
WHOLE_FILE = 0

_SILENCER = re.compile(
    r"archgen:\s*ignore(-file)?(?![\w-])[ \t]*(?:[\[(=]([\w\s,-]*)|:?([\w \t,-]*))"
)


class Finding(NamedTuple):
    file: str
    line: int
    rule: str
    targets: tuple[str, ...]
    message: str
    mend: str
    code: str  # the line, by which it is recognised once it has moved
    width: int  # of the line
    copies: int  # of the fault, which this finding stands for


class _Sighting(NamedTuple):
    finding: Finding
    targets: Mask
    uncalled: Identity | None
    cause: str


class Findings:
    """Collects findings. It keeps no source, so a file can be freed once its unit is done."""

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

    def add(self, rule: Rule, hits: Iterable[Hit]) -> None:
        for source, offset, targets, problem, mend, uncalled, cause, copies in hits:
            own = self._sightings.setdefault((source.path, offset, rule), {})
            if (targets, uncalled) in own:
                continue  # another unit has included the same header
            line = source.line(offset)
            is_silenced = self._silenced(source) & {(WHOLE_FILE, rule.name), (line, rule.name)}
            if is_silenced or self._is_excluded(source.path):
                continue
            file, code = source.path.as_posix(), source.line_text(offset)
            width = max(source.start_of(line + 1) - source.start_of(line) - 1, 1)
            finding = Finding(file, line, rule.name, (), problem, mend, code, width, copies)
            own[targets, uncalled] = _Sighting(finding, targets, uncalled, cause)

    def _standing(self) -> Iterator[tuple[Rule, _Sighting]]:
        for (_, _, rule), sightings in self._sightings.items():
            standing = [each for each in sightings.values() if each.uncalled not in self.called]
            if standing:
                copies = max(each.finding.copies for each in standing)
                finding = standing[0].finding._replace(copies=copies)
                targets = reduce(or_, (each.targets for each in standing))
                yield rule, standing[0]._replace(finding=finding, targets=targets)

    def merged(self, targets: TargetSet) -> Iterator[Finding]:
        by_cause: dict[str, list[Finding]] = {}
        for rule, (finding, mask, _, cause) in self._standing():
            spell = targets.names if rule.names_variants else targets.architectures
            by_cause.setdefault(cause, []).append(finding._replace(targets=spell(mask)))
        for cause, findings in by_cause.items():
            if cause and len(findings) > _MAX_OF_ONE_CAUSE:
                first = min(findings)
                others = f"and there are {len(findings) - 1} more that {cause}"
                copies = sum(each.copies for each in findings)
                yield first._replace(message=f"{first.message}, {others}", copies=copies)
            else:
                yield from findings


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
