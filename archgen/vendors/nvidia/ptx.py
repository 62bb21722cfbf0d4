"""Tells whether a PTX instruction is one that a feature's `instructions` describe."""

import re
from collections.abc import Iterator

_COMMENT = re.compile(r"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_STATEMENT = re.compile(
    r"(?:^|(?<=[;{}\n]))[ \t]*+(?:\w++:(?!:)\s*+)?(?:@\S++\s++)?([a-z][\w.:]*+)(?=([^;]{0,2000}))"
)
_NAMED_REGISTER = re.compile(r"%[a-z_]+\b")
_GROUP = re.compile(r"\{[^{}]*\}|\[[^\[\]]*\]")


def without_comments(ptx: str) -> str:
    return _COMMENT.sub("", ptx)


def statements(ptx: str) -> Iterator[tuple[str, int]]:
    """Each opcode, with the number of its operands; and each named register, such as %clusterid."""
    for opcode, operands in _STATEMENT.findall(without_comments(ptx)):
        yield opcode, _GROUP.sub("x", operands).count(",") + 1 if operands.strip() else 0
        yield from ((register, 0) for register in _NAMED_REGISTER.findall(operands))


def is_instance(pattern: str, opcode: str, operands: int) -> bool:
    """Whether an instruction matches a pattern.

    A pattern is the opcode's start, then modifiers that it must have; `|` gives choices. A last
    part such as /4 is the number of operands.
    """
    if opcode.partition(".")[0] not in pattern:
        return False  # as for nearly every pattern, and far quicker to see
    described, _, count = pattern.partition(" /")
    start, *modifiers = described.split()
    dotted = f"{opcode}."
    return (
        dotted.startswith(tuple(f"{choice}." for choice in start.split("|")))
        and all(any(f"{choice}." in dotted for choice in each.split("|")) for each in modifiers)
        and (not count or int(count) == operands)
    )
