"""Checks the names and values of users' macros, so that each stays one harmless `#define`."""

import re
from itertools import pairwise

from ..errors import ArchgenError, Place, quoted
from ..model.gpu import MACRO_LIMITS
from .readers import NUMBER_IN_TEXT, matching, reader, refuse_ambiguous_number, text, whole_number
from .yaml_tree import Node

# What the first release's headers defined under the prefix, apart from P_HAS_<FEATURE>. The list
# never grows: a project's macro wins over any that archgen added later.
_RESERVED = re.compile(
    r"ARCH|ARCH_KNOWN|ARCH_SPECIFIC|IN_FAMILY|WARP_SIZE|BLOCKS_PER_SM|LAUNCH_BOUNDS"
    r"|HOST|DEVICE|HOST_DEVICE|GLOBAL|PRAGMA_(NO_)?UNROLL|UNUSED|ASSUME|NOT_IMPLEMENTED"
    r"|CUDA_CHECK|(DETAIL|GENERATED)_\w*|" + "|".join(MACRO_LIMITS).upper()
)
_LITERAL = re.compile(r""""(?:[^"\\]|\\.)*+"|(?<=\w)'(?=\w)|'(?:[^'\\]|\\.)++'""")
_ESCAPES_THE_LINE = re.compile(r"""//|/\*|\*/|[\\"'#]|%:""")
_LITERAL_OR_NUMBER = re.compile(f"{_LITERAL.pattern}|(?P<number>{NUMBER_IN_TEXT})")
_BITS = 64
_MAX_LENGTH = 1000

_identifier = matching(r"[A-Za-z][A-Za-z0-9_]{0,99}", "use letters, digits and _, a letter first")
_TOKEN = re.compile(r"\.?[0-9](?:[eEpP][-+]|[\w.'])*|\w+|::|->|&&|\|\||<<|[<>=!]=|\S")
_OPERATOR = re.compile(
    r"[-+*/%|&^?!~<>]|&&|\|\||<<|[<>=!]=|and|or|not|xor|bitand|bitor|compl|not_eq"
)
_QUALIFIERS = ("const", "volatile", "restrict", "__restrict", "__restrict__")
_TYPE_WORD = re.compile(
    r"const|volatile|void|bool|char|short|int|long|float|double|signed|unsigned|auto|struct"
)
_POINTERS = ("*", "&", "&&")
# What stands for a bracketed part once its inside no longer matters.
_GROUPS = {"(": "()", "[": "[]", "{": "{}"}
_DECLARATOR = "(*)"
_TEMPLATE = "<>"


@reader(_identifier.schema)
def macro_name(node: Node, place: Place) -> str:
    name: str = _identifier(node, place)
    if _RESERVED.fullmatch(name):
        raise ArchgenError(f"the headers already define {name}; choose another name", place)
    return name


@reader(text.schema)
def macro_value(node: Node, place: Place) -> str:
    value: str = text(node, place)
    if node.plain:
        refuse_ambiguous_number(value, place)
        if value.lower() in ("yes", "no", "on", "off"):
            raise ArchgenError(f"{value} is ambiguous; write 1 or 0, or quote it as text", place)
        if value.lower() in ("true", "false"):
            return str(int(value.lower() == "true"))
    if not value or len(value) > _MAX_LENGTH or not value.isprintable():
        raise ArchgenError(
            f"a macro's value must be one line of 1 to {_MAX_LENGTH} characters", place
        )

    code = _LITERAL.sub("0", value)
    # C++11 reads the trigraph ??/ as a backslash, and R"( opens a string that may span lines.
    stray = re.search(r"\?\?[=/'()!<>-]|\b(?:u8|[uUL])?R\"", value) or _ESCAPES_THE_LINE.search(
        code
    )
    if stray:
        raise ArchgenError(
            f"{quoted(stray[0])} would not stay inside the #define; remove it", place
        )
    if not parentheses_balance(code):
        raise ArchgenError("the parentheses do not balance", place)
    value = _LITERAL_OR_NUMBER.sub(lambda found: _as_c(found, place), value)
    return f"({value})" if needs_parentheses(_LITERAL.sub("0", value)) else value


def _as_c(found: re.Match[str], place: Place) -> str:
    number = whole_number(found["number"] or "")
    if number is None:
        return found[0]
    if number.bit_length() > _BITS:
        raise ArchgenError(f"{found[0]} does not fit in {_BITS} bits; use a smaller number", place)
    return f"{number}ULL" if number.bit_length() == _BITS else str(number)


def parentheses_balance(code: str) -> bool:
    depth = 0
    for mark in re.findall("[()]", code):
        depth += 1 if mark == "(" else -1
        if depth < 0:
            return False
    return depth == 0


def needs_parentheses(code: str) -> bool:
    """Whether a macro's value is an expression with an operator. `code` holds no string literal.

    A type, a list, a statement and a lone operand need none.
    """
    tokens = _without_template_arguments(_outermost(code))
    if len(tokens) < 2 or "," in tokens or ";" in tokens or _is_type(tokens):
        return False
    return any(map(_OPERATOR.fullmatch, tokens)) and not _OPERATOR.fullmatch(tokens[-1])


def _outermost(code: str) -> list[str]:
    """The tokens, with each bracketed part as one."""
    written = _TOKEN.findall(code)
    tokens = []
    depth = 0
    for token, following in zip(written, [*written[1:], ""], strict=True):
        if depth == 0 and token == "(" and following in _POINTERS and _is_declarator(code):
            tokens.append(_DECLARATOR)
        elif depth == 0:
            tokens.append(_GROUPS.get(token, token))
        if token in _GROUPS:
            depth += 1
        elif token in ")]}":
            depth = max(depth - 1, 0)
    return tokens


def _is_declarator(code: str) -> bool:
    return re.search(r"\(\s*[*&]+\s*(const\s*)?\)", code) is not None


def _without_template_arguments(tokens: list[str]) -> list[str]:
    kept: list[str] = []
    opened: list[int] = []
    for token, following in zip(tokens, [*tokens[1:], ""], strict=False):
        if token == ">" and opened and _closes_template(kept[opened[-1] :], following):
            kept[opened.pop() :] = [_TEMPLATE]
            continue
        if token == "<" and kept and kept[-1].isidentifier():
            opened.append(len(kept))
        kept.append(token)
    return kept


def _closes_template(inside: list[str], following: str) -> bool:
    """Whether a `>` ends template arguments. It does not in `A < B && C > 2`."""
    if following in ("", "::", ",", ">", "{}", *_QUALIFIERS):
        return True
    starts_operand = following[0].isalnum() or following[0] in "_!~"
    is_logic = any(each in inside[:-1] for each in ("&&", "||", "?", "and", "or"))
    return not (starts_operand or is_logic)


def _is_type(tokens: list[str]) -> bool:
    if _TYPE_WORD.fullmatch(tokens[0]) and tokens[1] not in ("()", "{}"):
        return True
    return any(
        token in _POINTERS and following in (*_QUALIFIERS, "[]", _DECLARATOR)
        for token, following in pairwise(tokens)
    )
