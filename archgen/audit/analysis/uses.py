"""Where a file uses a feature: in inline PTX, by an intrinsic's name, or by a header."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from ...vendors.nvidia.ptx import is_instance, statements
from ..preprocessor.expression import Tokens, tokenize
from ..preprocessor.includes import header_named
from ..preprocessor.macros import Macro
from ..preprocessor.source import MAX_ARGUMENTS, argument_spans, words
from ..preprocessor.targets import Mask, TargetSet
from .file import File
from .outline import Function

_ASM = r"asm(?:__)?\b(?:\s|_*volatile_*\b|goto\b){0,200}+\("
_ASM_WORDS = frozenset(("asm", "__asm__", "__asm"))
_END_OF_TEMPLATE = re.compile(r"::|[:;()]")
_DECLARED = re.compile(r"\b(\w++)[\s*&]++(?:(?:const|__restrict__)[\s*&]++)*+(\w++)\s*+[,)=;\[]")
_WORD = re.compile(r"\w+")
_ESCAPES = {r"\n": "\n", r"\t": " ", r"\r": " "}


class Use(NamedTuple):
    offset: int
    what: str
    feature: str
    passes: Mask  # in which the text there reads like this
    is_name: bool = False  # which C++ must know, even in a function that nothing calls


def uses_in(file: File) -> list[Use]:
    found = (*_in_asm(file), *_in_macro_calls(file), *_by_name(file), *_by_header(file))
    return sorted(use for use in set(found) if use.passes & file.view.at(use.offset).maybe)


def features_in_asm(file: File, start: int, end: int) -> list[list[str]]:
    """What each asm statement between two offsets needs, whether or not a pass reaches it."""
    code = file.source.code
    found = []
    for each in (*words(_ASM, code, start, end), *words(f"__{_ASM}", code, start, end)):
        text = file.source.spelled(each.end(), _end_of_template(code, each.end(), end))
        found.append([name for _, name in _opcodes_and_features(file.targets, tokenize(text))])
    return found


def _in_asm(file: File) -> Iterator[Use]:
    code, view = file.source.code, file.view
    if _ASM_WORDS.isdisjoint(file.source.names):
        return
    # Either spelling; the engine is far quicker with one literal start than with two.
    for found in (*words(_ASM, code), *words(f"__{_ASM}", code)):
        start = found.start()
        macro = file.source.directive_at(start)
        limit = macro.end if macro else min(len(code), found.end() + MAX_ARGUMENTS)
        end = _end_of_template(code, found.end(), limit)
        around = view.at(start)
        for first, last, reach in view.pieces(found.end(), end):
            # An #if within the statement must be sure; one around it is for the rules to weigh.
            seen = reach.maybe if reach == around else reach.sure
            if not seen:
                continue
            text = file.source.spelled(first, last)
            has_macros = any(map(view.is_macro, _WORD.findall(code, first, last)))
            readings = (
                view.expansions(text, first, seen) if has_macros else [(tokenize(text), seen)]
            )
            for tokens, passes in readings:
                yield from _in_template(file.targets, start, tuple(tokens), passes)


def _end_of_template(code: str, start: int, limit: int) -> int:
    depth = 0
    for mark in _END_OF_TEMPLATE.finditer(code, start, limit):
        if depth == 0 and mark[0] != "(":
            return mark.start()
        if mark[0] in "()":
            depth += 1 if mark[0] == "(" else -1
    return limit


def _in_template(targets: TargetSet, offset: int, tokens: Tokens, passes: Mask) -> list[Use]:
    return [Use(offset, *each, passes) for each in _opcodes_and_features(targets, tokens)]


@lru_cache(maxsize=1 << 12)
def _opcodes_and_features(targets: TargetSet, tokens: Tokens) -> list[tuple[str, str]]:
    strings = [_contents(token) for token in tokens if token.endswith('"')]
    text = re.sub(r"\\[ntr]", lambda escape: _ESCAPES[escape[0]], "".join(strings))
    return [
        (opcode, feature)
        for opcode, operands in dict.fromkeys(statements(text))
        for feature in _features_of(targets, opcode, operands)
    ]


def _contents(string: str) -> str:
    return string[string.find("(") + 1 : string.rfind(")")] if string[0] == "R" else string[1:-1]


@lru_cache(maxsize=1 << 14)
def _features_of(targets: TargetSet, opcode: str, operands: int) -> list[str]:
    return [
        name
        for name, feature in targets.database.features.items()
        if any(is_instance(pattern, opcode, operands) for pattern in feature.instructions)
    ]


def _in_macro_calls(file: File) -> Iterator[Use]:
    """A macro whose arguments complete an opcode has the instruction only where it is called."""
    view, code = file.view, file.source.code
    inherited = [(name, each) for name, meanings in view.inherited.items() for each, _ in meanings]
    own = [(each.name, each.macro) for each in view.defines]
    for name in {name for name, macro in (*inherited, *own) if _builds_asm(macro)}:
        for found in words(rf"{name}\s*\(", code):
            spans = argument_spans(code, found.end())
            if not spans or file.source.directive_at(found.start()):
                continue
            start, text = found.start(), file.source.spelled(found.start(), spans[-1][1] + 1)
            for tokens, passes in view.expansions(text, start, view.at(start).maybe):
                for template in _templates(tokens):
                    yield from _in_template(file.targets, start, tuple(template), passes)


def _builds_asm(macro: object) -> bool:
    if not isinstance(macro, Macro) or not macro.parameters or "asm" not in macro.body:
        return False
    return any(
        set(template) & set(macro.parameters) for template in _templates(tokenize(macro.body))
    )


def _templates(tokens: Sequence[str]) -> Iterator[list[str]]:
    for index, token in enumerate(tokens):
        if token in _ASM_WORDS:
            yield list(takewhile(lambda each: each not in (":", "::", ";"), tokens[index:]))


def _by_name(file: File) -> Iterator[Use]:
    for feature in file.targets.database.features.values():
        for intrinsic in feature.intrinsics:
            name, _, types = intrinsic.removesuffix(")").partition("(")
            if name not in file.source.names or file.view.is_macro(name):
                continue
            for found in words(rf"{name}\b", file.source.code):
                if not types or _is_called_with(file, found.end(), types):
                    yield Use(found.start(), name, feature.name, file.targets.everything, True)


def _is_called_with(file: File, offset: int, types: str) -> bool:
    """Whether the first argument is cast to one of the types, or starts with a name declared so."""
    code = file.source.code
    spans = argument_spans(code, offset + 1) if code[offset : offset + 1] == "(" else []
    function = file.outline.function_at(offset)
    if not spans or function is None:
        return False
    argument = code[spans[0][0] : spans[0][1]]
    if cast := re.match(r"[\s&*(]*(?:\w+_cast\s*<|\()\s*(?:const\s+)?([\w:]+)\s*\*", argument):
        return cast[1] in types.split("|")
    name = re.match(r"[\s&*(]*(\w+)\b(?![.(<]|->)", argument)
    if name is None:
        return False
    stated = _declared_types(code, function).get(name[1], set())
    return bool(stated) and stated <= set(types.split("|"))


@lru_cache(maxsize=1)
def _declared_types(code: str, function: Function) -> dict[str, set[str]]:
    types: dict[str, set[str]] = {}
    for type_name, name in _DECLARED.findall(code, function.start, function.end):
        types.setdefault(name, set()).add(type_name)
    return types


def _by_header(file: File) -> Iterator[Use]:
    features = file.targets.database.features.values()
    needed = {header: feature.name for feature in features for header in feature.headers}
    for directive in file.source.directives:
        if directive.keyword == "include":
            named = header_named(file.source, directive)
            if named and named[0] in needed:
                everything = file.targets.everything
                yield Use(directive.start, f"<{named[0]}>", needed[named[0]], everything, True)
