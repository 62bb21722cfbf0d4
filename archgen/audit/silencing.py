"""The comments that silence a rule on a line, or in a file."""

import re
from collections.abc import Callable, Collection
from itertools import takewhile

from ..errors import suggestion, unknown
from .preprocessor.source import Source

WHOLE_FILE = 0

_SILENCER = re.compile(
    r"archgen:\s*ignore(-file)?(?![\w-])[ \t]*(?:[\[(=]([\w\s,-]*)|:?([\w \t,-]*))"
)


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
