"""Finds `__CUDA_ARCH__` compared with a value that no architecture has had.

The comparison has the same result on every GPU, so one of its branches is dead:

    #if __CUDA_ARCH__ >= 90  // true everywhere

Write major * 100 + minor * 10: 900 here.
"""

import re
from collections.abc import Iterator

from ...database.database import Database
from ...vendors.nvidia.targets import Target
from ..analysis.file import File
from ..analysis.splits import arch_names, tested_in
from ..analysis.unit import Hit, Rule, Unit
from ..preprocessor.source import words

_OPERATOR = r"(?P<operator>[=!<>]=|(?<![<>-])[<>](?![<>]))"
_NUMBER = r"(?P<number>[0-9]{1,9})[uUlL]*"
# Neither side may be part of a longer sum or product.
_AFTER = re.compile(rf"[\s)]*{_OPERATOR}[\s(]*{_NUMBER}(?![\w.']|[ \t)]*[-+*/%]|\s*<<)")
_BEFORE = re.compile(rf"(?<![\w.']){_NUMBER}[\s)]*{_OPERATOR}[\s(]*$")
_ARITHMETIC_BEFORE = re.compile(
    r"(?:[-+*/%]|<<|>>)\s*$|\b(?!if\b|elif\b|constexpr\b|return\b)\w+\(\s*$"
)
_ARITHMETIC_AFTER = re.compile(r"[ \t)]*(?:[-+*/%]|<<|>>)")
_CONTEXT = 80


def check(file: File, unit: Unit) -> Iterator[Hit]:
    code = "" if unit.targets.is_hip else file.source.code
    for found in (
        each for name in arch_names(file, unit.prefixes) for each in words(rf"{name}\b", code)
    ):
        comparison = _comparison(code, found)
        reached = tested_in(file, found.start()) & unit.wanted
        if comparison is None or not reached:
            continue
        value = int(comparison["number"])
        if not _is_impossible(
            file.targets.database, value, is_equality=comparison["operator"] in ("==", "!=")
        ):
            continue
        meant = _meant(file.targets.database, value)
        yield Hit(
            file.source,
            found.start(),
            reached,
            f"no architecture has {found[0]} {value}",
            f"write {meant.cuda_arch} for {meant}"
            if meant
            else "write major * 100 + minor * 10; `archgen list` shows the architectures",
        )


def _comparison(code: str, name: re.Match[str]) -> re.Match[str] | None:
    window = max(0, name.start() - _CONTEXT)
    if after := _AFTER.match(code, name.end()):
        in_call = ")" in after[0].partition(after["operator"])[0]
        preceding = _ARITHMETIC_BEFORE.search(code, window, name.start())
        return None if preceding and (in_call or "(" not in preceding[0]) else after
    before = _BEFORE.search(code, window, name.start())
    if before is None or _ARITHMETIC_AFTER.match(code, name.end()):
        return None
    preceding = _ARITHMETIC_BEFORE.search(code, window, before.start())
    return None if preceding and "(" not in preceding[0] else before


def _is_impossible(database: Database, value: int, *, is_equality: bool) -> bool:
    real = {Target(number).cuda_arch for number in (*database.architectures, *database.retired)}
    if value in real and value in database.architectures:
        # The first chips' values are now the names of Blackwell's. Old code compares by order.
        return is_equality or value == min(real)
    if value in real or value == 0:
        return False
    # Up to where a digit too many becomes the likelier reading, a later chip may be meant.
    is_in_range = min(real) <= value < 10 * Target(min(database.architectures)).cuda_arch
    if is_equality:
        return not (is_in_range and value > max(real) and value % 10 == 0)
    if is_in_range:
        return value % 10 != 0 and value in database.architectures
    is_sentinel = value == 1 or (set(str(value)) == {"9"} and value > max(real))
    return not is_sentinel


def _meant(database: Database, value: int) -> Target | None:
    readings = (value, value * 10, value // 100 if value % 100 == 0 else 0)
    return next((Target(number) for number in readings if number in database.architectures), None)


RULE = Rule("impossible-arch", "A comparison with a value that no GPU has had", check)
