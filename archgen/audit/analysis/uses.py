"""Where a file uses a feature: in inline PTX, by the name of an intrinsic, or by a header."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...vendors.nvidia.ptx import is_instance, statements
from ..preprocessor.expression import tokenize
from ..preprocessor.includes import header_named
from ..preprocessor.targets import Mask, TargetSet
from .code import Span
from .file import File
from .names import type_of, visible
from .syntax import built_on, parts, qualifier

_ASM = ("asm", "__asm__", "__asm")
# From the keyword to the end of the strings. PTX is no C++, so the tree has nothing to add.
_TEMPLATE = re.compile(r"[\w\s]*+\(([^:;)]*+)")
_DOTTED_OPCODE = re.compile(r'\s*"\s*[a-z]+\.[a-z]')
_ESCAPES = {r"\n": "\n", r"\t": " ", r"\r": " "}


class Use(NamedTuple):
    position: int
    what: str
    feature: str  # empty for an instruction that says nothing about who could run the code
    passes: Mask  # in which the text there reads like this
    is_name: bool = False  # which C++ must know, even in a function that nothing calls


def uses_in(file: File) -> list[Use]:
    return sorted({*_in_asm(file), *_by_name(file), *_of_builtins(file)})


def fewest(lacking: dict[Use, Mask]) -> dict[Use, Mask]:
    """Leaves out a feature that every target with another of them has."""
    covered = 0
    needed = {}
    for use, passes in sorted(lacking.items(), key=lambda item: -item[1].bit_count()):
        if passes & ~covered:
            covered |= passes
            needed[use] = passes
    return needed


def uses_between(file: File, start: int, end: int) -> list[Use]:
    """Those between two offsets, whether or not a pass reaches them."""
    file = file.with_live(start, end)
    uses = file.listed(uses_in)
    first, last = (bisect_left(uses, (file.code.position(each),)) for each in (start, end))
    return uses[first:last]


def _asm_statements(file: File) -> Iterator[tuple[int, Span]]:
    """The position of each, with the span of its strings."""
    for word in (each for each in _ASM if each in file.names):
        for position in file.code.find(word):
            if template := _TEMPLATE.match(file.code.text, position):
                yield position, template.span(1)


def _in_asm(file: File) -> Iterator[Use]:
    for position, strings in _asm_statements(file):
        reached = file.code.reach(position).maybe & file.targets.everything
        for text, passes in file.code.readings(*strings, reached).items():
            found = _opcodes_and_features(file.targets, text) or [("", "")]
            yield from (Use(position, *each, passes) for each in found)


@lru_cache(maxsize=1 << 12)
def _opcodes_and_features(targets: TargetSet, template: str) -> list[tuple[str, str]]:
    strings = [_contents(token) for token in tokenize(template) if token.endswith('"')]
    text = re.sub(r"\\[ntr]", lambda escape: _ESCAPES[escape[0]], "".join(strings))
    return [
        (opcode, feature)
        for opcode, operands in dict.fromkeys(statements(text) if not targets.is_hip else ())
        for feature in _features_of(targets, opcode, operands)
    ]


def _contents(string: str) -> str:
    return string[string.find("(") + 1 : string.rfind(")")] if string[0] == "R" else string[1:-1]


@lru_cache(maxsize=1 << 14)
def _features_of(targets: TargetSet, opcode: str, operands: int) -> list[str]:
    found = []
    for name, feature in targets.database.features.items():
        if any(is_instance(pattern, opcode, operands) for pattern in feature.instructions):
            is_superseded = any(is_instance(x, opcode, operands) for x in feature.superseded)
            found += [name, ""] if is_superseded else [name]
    return found


def _by_name(file: File) -> Iterator[Use]:
    for feature in file.targets.database.features.values() if not file.targets.is_hip else ():
        for intrinsic in feature.intrinsics:
            name, _, types = intrinsic.removesuffix(")").partition("(")
            is_named = name in file.names and (not types or file.names & set(types.split("|")))
            for position in file.code.find(name) if is_named else ():
                has_type = not types or _first_type(file, position) in types.split("|")
                if has_type and not _is_a_namesake(file, position, name):
                    yield Use(position, name, feature.name, file.code.reach(position).maybe, True)


def _is_a_namesake(file: File, position: int, name: str) -> bool:
    """Whether the name is a member, a local or a parameter there."""
    if name.startswith("__"):  # which C++ reserves for the compiler
        return False
    node = file.node_at(position)
    is_local = any(visible(file, position, name)) and not qualifier(node)
    return node.type == "field_identifier" or is_local


def _first_type(file: File, position: int) -> str:
    given = parts(built_on(file.node_at(position)).get("call_expression"), "arguments")
    return type_of(file, given[0]) if given else ""


def _of_builtins(file: File) -> Iterator[Use]:
    """Unlike a name of CUDA's, a builtin is refused only where its function is compiled."""
    names = file.names if file.targets.is_hip else ()
    for name in (each for each in names if each.startswith("__builtin")):
        needed = [x.name for x in file.targets.vendor.features.values() if x.is_needed_by(name)]
        for position in file.code.find(name):
            passes = file.code.reach(position).maybe
            yield from (Use(position, name, feature, passes) for feature in needed or [""])


def has_ptx(file: File) -> bool:
    """Whether every pass sees an asm statement with a dotted opcode, which AMD has none of."""
    everything = file.targets.everything
    return any(
        _DOTTED_OPCODE.match(text)
        for position, strings in _asm_statements(file)
        if file.code.reach(position).sure & everything == everything
        for text in file.code.readings(*strings, everything)
    )


def headers_in(file: File) -> Iterator[tuple[int, Use]]:
    """The offset of each #include that needs a feature."""
    features = file.targets.database.features.values() if not file.targets.is_hip else ()
    needed = {header: feature.name for feature in features for header in feature.headers}
    for directive in (each for each in file.source.directives if each.keyword == "include"):
        if (named := header_named(file.source, directive)) and named[0] in needed:
            passes = file.view.at(directive.start).sure
            yield directive.start, Use(0, f"<{named[0]}>", needed[named[0]], passes, True)
