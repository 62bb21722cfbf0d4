"""The GPUs that host code lets through to a kernel.

A check that seems to be about the GPU, but cannot be evaluated, counts as letting none through:
rules must stay quiet where the project may well have it right.
"""

import re
from functools import reduce
from typing import NamedTuple

from ...vendors.nvidia.targets import Target
from ..preprocessor.expression import UNKNOWN, evaluate, tokenize
from ..preprocessor.source import Source
from ..preprocessor.targets import Mask
from .calls import Calls
from .constants import local_declarations
from .file import File
from .host_conditions import conditions_at
from .outline import Function

_MAX_DEPTH = 6
_OF_THE_GPU = r"(?:(?:sm|cc|compute|dev|arch|gpu|cuda|cap)\w*?)?"
_MAJOR = re.compile(rf"{_OF_THE_GPU}major\w*", re.IGNORECASE)
_MINOR = re.compile(rf"{_OF_THE_GPU}minor\w*", re.IGNORECASE)
_VERSION = re.compile(
    r"(?:get_?|\w+_)?(?:cc|sm|arch|\w*sm_?(?:version|arch)|\w*capability|version_num)_?",
    re.IGNORECASE,
)
_HINTS = r"sm_?\d\d|support|availab|capab|optin|sharedmemper|max_?(?:smem|shared)|binaryversion"
_OPERAND = re.compile(r"(?<![\w.])[A-Za-z_]\w*(?:(?:::|\.|->)\w+|\([^()]*\)|\[[^\]]*\])*")
_COMPARED_WITH = re.compile(r"\)*(?:[<>]=?|[=!]=)\(*(\d+)")
_COMPUTES = re.compile(r"(?<!-)>|[<*+]|[=!]=")
_NAME = re.compile(r"[A-Za-z_]\w*")
_LAUNCH = re.compile(r"\w+\s*(?:<[^;{}]{0,400}?>\s*)?<<<")


class Gate(NamedTuple):
    passes: Mask
    checked: Mask  # those of them that get through a check that keeps older GPUs out

    def either(self, other: "Gate") -> "Gate":
        return Gate(self.passes | other.passes, self.checked | other.checked)

    def then(self, other: "Gate") -> "Gate":
        passes = self.passes & other.passes
        return Gate(passes, passes & (self.checked | other.checked))


_CLOSED = Gate(0, 0)


def reads_the_capability(source: Source) -> bool:
    return any(_MAJOR.fullmatch(name) for name in source.names if not name.isupper())


class HostChecks:
    def __init__(self, calls: Calls) -> None:
        self.calls, self.targets = calls, calls.targets
        self._open = Gate(self.targets.everything, 0)
        self._entries: dict[Function, Gate | None] = {}

    def into(self, function: Function, depth: int = 0) -> Gate | None:
        """None if no host code in this unit names it."""
        if function not in self._entries:
            self._entries[function] = _CLOSED  # so that recursion ends
            gates = [
                self.at(file, mention.offset, depth + 1)
                for file, mention in self.calls.uses(function, function.space == "kernel")
                if mention.function and file.view.at(mention.offset).maybe & self.targets.host
            ]
            self._entries[function] = reduce(Gate.either, gates) if gates else None
        return self._entries[function]

    def at(self, file: File, offset: int, depth: int = 0) -> Gate:
        function = file.outline.function_at(offset)
        is_compiled = file.view.at(offset).sure & self.targets.host
        if function is None or not is_compiled or depth > _MAX_DEPTH:
            return _CLOSED
        # A kernel's address may be taken before the check, and launched after it.
        until = offset if _LAUNCH.match(file.source.code, offset) else function.end
        conditions = conditions_at(file.outline, function, offset, until)
        gates = [self._gate(file, each, offset) for each in conditions if function.space != "macro"]
        own = reduce(Gate.then, gates, self._open)
        text = f"{function.name} {file.source.code[function.body : until]}"
        if own == self._open and self._is_about_the_gpu(text):
            return _CLOSED
        return own.then(self.into(function, depth) or self._open) if own.passes else own

    def _is_about_the_gpu(self, text: str) -> bool:
        generations = {each.name for each in self.targets.database.architectures.values()}
        hints = re.compile("|".join([_HINTS, *map(re.escape, sorted(generations))]), re.IGNORECASE)
        names = set(_NAME.findall(text))
        return any(hints.search(x) or _MAJOR.fullmatch(x) or _VERSION.fullmatch(x) for x in names)

    def _gate(self, file: File, condition: str, offset: int) -> Gate:
        text = self._with_locals(file, condition, offset)
        if not self._is_about_the_gpu(f"{condition} {text}"):
            return self._open
        for tokens, _ in file.view.expansions(text, offset, self.targets.host):
            text = "".join(tokens)
        by_answer: dict[bool | None, Mask] = {}
        for index, info in enumerate(self.targets.infos):
            value = evaluate(tokenize(self._for_gpu(text, info.target)))
            answer = None if value is None else bool(value)
            by_answer[answer] = by_answer.get(answer, 0) | 1 << index
        unread = (each for each in _OPERAND.findall(text) if not _reading(each))
        if len(by_answer) == 1 or any(map(self._is_about_the_gpu, unread)):
            return _CLOSED
        # What else `fast && major < 9` tests is likely to decide about the launch, too.
        passes = by_answer.get(True) or by_answer[None]
        return Gate(passes, 0 if passes & self.targets.oldest else passes)

    def _with_locals(self, file: File, text: str, offset: int, depth: int = 0) -> str:
        """With `const bool fast = major >= 9` written out."""

        def written_out(name: re.Match[str]) -> str:
            is_member = text[: name.start()].endswith((".", "->"))
            found = [] if is_member else local_declarations(file, name[0], offset)
            if not found:
                return name[0]
            start, end, *_ = found[-1]
            value = self._with_locals(file, file.source.code[start:end], start, depth + 1)
            is_only_fetched = _reading(name[0]) and not _COMPUTES.search(value)
            is_telling = self._is_about_the_gpu(value) and not is_only_fetched
            return f"({value})" if is_telling else name[0]

        return _NAME.sub(written_out, text) if depth < _MAX_DEPTH // 2 else text

    def _for_gpu(self, text: str, gpu: Target) -> str:
        oldest = self.targets.infos[0].target

        def value(operand: re.Match[str]) -> str:
            reading = _reading(operand[0])
            if reading is _MAJOR or reading is _MINOR:
                return str(gpu.major if reading is _MAJOR else gpu.number % 10)
            compared = _COMPARED_WITH.match(text, operand.end())
            if reading is None or compared is None:
                return UNKNOWN
            # Projects count in 9, in 90 or in 900; the other side of the comparison tells which.
            if int(compared[1]) >= oldest.cuda_arch:
                return str(gpu.cuda_arch)
            return str(gpu.number if int(compared[1]) >= oldest.number else gpu.major)

        return _OPERAND.sub(value, text)


def _reading(operand: str) -> re.Pattern[str] | None:
    """Which part of the compute capability the last name of `a.b()->c` stands for, if any."""
    name = _NAME.findall(re.sub(r"\([^()]*\)|\[[^\]]*\]", "", operand))[-1]
    return next((each for each in (_MAJOR, _MINOR, _VERSION) if each.fullmatch(name)), None)
