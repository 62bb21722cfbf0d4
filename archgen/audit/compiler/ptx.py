"""What the PTX of a unit shows: where each line came from, and whether its kernels do anything."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal, NamedTuple

_FILE = re.compile(r'^\s*\.file\s+(\d+)\s+"(.*?)"', re.MULTILINE)
_ENTRY = re.compile(r"^[. \w]*\.entry\s+([\w$]+)[^{;]*^\{$", re.MULTILINE)
_NEXT_DEFINITION = re.compile(r"^\.(?:visible|weak|entry|func|section)\b", re.MULTILINE)
_LOCATION = re.compile(r"\.loc\s+((\d+) (\d+) \d+)(?:.*inlined_at (\d+ \d+ \d+))?")
_NOT_CODE = re.compile(r"//.*|^\s*\.(?:loc|file)\b.*|^[\w$]+:", re.MULTILINE)
_STATEMENT = re.compile(r"[\s{}]*(?:@!?%?\w+\s+)?([^;]*);")
# All that a kernel needs to print a message and stop.
_WITHOUT_EFFECT = re.compile(
    r"""$ | \. | (?:ld|mov|cvta?|add|and|or|setp|selp|bra|ret|exit|trap|brkpt|st\.(?:param|local))\b
      | call\b [^;]* \b(?:vprintf|__assertfail)\b""",
    re.VERBOSE,
)

Activity = Literal["works", "may trap", "is empty", "only prints", "only traps"]


class Frame(NamedTuple):
    file: str
    line: int


class Entry(NamedTuple):
    symbol: str
    frame: Frame
    activity: Activity


class Ptx:
    """The PTX of one unit, as nvcc writes it under -lineinfo."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._files = dict(_FILE.findall(text))

    def entries(self) -> Iterator[Entry]:
        for found in _ENTRY.finditer(self.text):
            following = _NEXT_DEFINITION.search(self.text, found.end())
            body = self.text[found.end() : following.start() if following else None]
            if location := _LOCATION.search(body):
                yield Entry(found[1], self._frame(location), _activity(body))

    def frames_of(self, lines: list[int]) -> dict[int, list[Frame]]:
        """For each line of the PTX, its source line and those that it was inlined into."""
        if not lines:
            return {}
        numbers: list[int] = []
        stacks: list[list[Frame]] = [[]]
        by_position: dict[str, list[Frame]] = {}
        for number, line in enumerate(self.text.splitlines(), 1):
            if location := _LOCATION.search(line):
                stack = [self._frame(location), *by_position.get(location[4], [])]
                by_position[location[1]] = stack
                numbers.append(number)
                stacks.append(stack)
        return {line: stacks[bisect_right(numbers, line)] for line in lines}

    def _frame(self, location: re.Match[str]) -> Frame:
        return Frame(self._files.get(location[2], ""), int(location[3]))


def _activity(body: str) -> Activity:
    code = _NOT_CODE.sub("", body)
    if not all(_WITHOUT_EFFECT.match(each[1]) for each in _STATEMENT.finditer(code)):
        return "may trap" if re.search(r"\b(?:trap|brkpt|call)\b", code) else "works"
    if re.search(r"\b(?:trap|brkpt|__assertfail)\b", code):
        return "only traps"
    return "only prints" if "vprintf" in code else "is empty"
