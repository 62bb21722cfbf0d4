"""Reads the options of an nvcc, clang or gcc command, as that compiler does."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from ...errors import ArchgenError
from ...files import display, read_input

# Each option that takes a value, with its other spellings.
_WITH_A_VALUE = {
    "-D": ("--define-macro",),
    "-U": ("--undefine-macro",),
    "-I": ("--include-path", "--include-directory"),
    "-iquote": (),
    "-isystem": ("--system-include",),
    "-idirafter": (),
    "-include": ("--pre-include", "--include", "-imacros"),
    "-optf": ("--options-file",),
    "-Xcompiler": ("--compiler-options",),
    "-ccbin": ("--compiler-bindir",),
    "-x": ("--x", "--language"),
    "-std": ("--std",),
    "-rdc": ("--relocatable-device-code",),
    "-maxrregcount": ("--maxrregcount",),
    "-default-stream": ("--default-stream",),
    "-gencode": ("--generate-code",),
    "-arch": ("--gpu-architecture",),
    "-code": ("--gpu-code",),
    "--offload-arch": ("--cuda-gpu-arch", "--amdgpu-target"),
    "--no-offload-arch": ("--no-cuda-gpu-arch",),
    "--cuda-path": (),
    # These are of no use here, but their values may look like options.
    "-Xptxas": ("--ptxas-options", "-Xcuda-ptxas"),
    "-Xlinker": ("--linker-options", "-Xnvlink", "--nvlink-options", "-Xcudafe", "-Xfatbin"),
    "-include-pch": (),
}
_NAMES = {each: name for name, others in _WITH_A_VALUE.items() for each in (name, *others)}
# Intel's -xHost names no language.
_JOINED = re.compile(r"(?s)(-[DUI]|-x(?=c|hip|none)|-i(?:quote|system|dirafter|nclude|macros))(.+)")
_SWITCHES = {
    "dc": ("-rdc", "true"),
    "device-c": ("-rdc", "true"),
    "dw": ("-rdc", "false"),
    "device-w": ("-rdc", "false"),
    "expt-extended-lambda": ("-extended-lambda", ""),
    "device-debug": ("-G", ""),
    "extensible-whole-program": ("-ewp", ""),
}
_HANDS_ON_THE_NEXT_WORD = ("-Xclang", "-Xpreprocessor")
_LISTS_OF_PATHS = ("-I", "-isystem", "-include", "-optf")
_ITEM = re.compile(r'(?:\\.|"(?:\\.|[^"])*"|[^,])+', re.DOTALL)
_OF_WINDOWS = re.compile(r"\.exe\b|\b[A-Za-z]:[\\/]|(?:^|\s)(?:-I)?[\w./]+\\[\w.]")


class Option(NamedTuple):
    name: str  # in one spelling, whichever was used
    value: str = ""


def is_for_windows(text: str) -> bool:
    """Whether a command or a path is written for Windows, where a backslash parts folders."""
    return _OF_WINDOWS.search(text) is not None


def split_command(text: str, *, is_windows: bool, quotes: str = "'\"") -> list[str]:
    """Splits a command into words, as the shell of that system does."""
    if not re.search(r"""["'\\]""", text):
        return text.split()  # shlex is slow
    if is_windows:  # only a run of backslashes before a quote escapes anything
        text, quotes = re.sub(r'\\(?!\\*")', r"\\\\", text), '"'
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.quotes = True, "", quotes
    try:
        return list(lexer)
    except ValueError as error:
        raise ArchgenError(f"its command cannot be read: {error}") from None


class CommandLine:
    """A command's options, in the order in which the preprocessor gets them."""

    def __init__(
        self,
        words: Sequence[str],
        directory: Path,
        warn: Callable[[str], None],
        *,
        is_windows: bool = False,
    ) -> None:
        self.directory, self.is_windows, self._warn = directory, is_windows, warn
        self._open_files: list[Path] = []
        # A launcher, such as ccache, may come first.
        programs = takewhile(lambda word: not word.startswith("-"), words)
        self.nvcc = next((x for x in programs if PureWindowsPath(x).name.startswith("nvcc")), None)
        own = list(self._read(words[1:], is_nvcc=self.nvcc is not None))

        # nvcc pastes these into the host compiler's command, ahead of its own -D and -I.
        pasted = " ".join(value for name, value in own if name == "-Xcompiler")
        for_the_host = split_command(pasted, is_windows=is_windows)
        self.options = [*self._read(for_the_host, is_nvcc=False), *own]

    def values(self, *names: str) -> list[str]:
        """The values of those options: all of the first one's, then those of the next."""
        return [value for wanted in names for name, value in self.options if name == wanted]

    def last(self, name: str) -> str | None:
        return next(reversed(self.values(name)), None)

    def path(self, written: str) -> Path:
        return self.directory / (written.replace("\\", "/") if self.is_windows else written)

    def _read(self, words: Sequence[str], *, is_nvcc: bool) -> Iterator[Option]:
        for name, value in self._pairs(words):
            if name == "-Wp":
                yield from self._read(value.split(","), is_nvcc=False)
                continue
            for item in self._items(name, value) if is_nvcc else [value]:
                if name == "-optf":
                    yield from self._read_file(self.path(item), is_nvcc=is_nvcc)
                else:
                    yield Option(name, item)

    def _pairs(self, words: Sequence[str]) -> Iterator[tuple[str, str]]:
        remaining = (each for each in words if each not in _HANDS_ON_THE_NEXT_WORD)
        for word in remaining:
            if self.is_windows:
                word = re.sub(r"^/(?=[DUI])", "-", word)  # as cl.exe takes them
            name, has_value, value = word.partition("=")
            if name in _NAMES:
                yield _NAMES[name], value if has_value else next(remaining, "")
            elif joined := _JOINED.fullmatch(word):
                yield _NAMES[joined[1]], joined[2]
            elif word.startswith("@"):
                yield "-optf", word[1:]
            elif word.startswith("-Wp,"):
                yield "-Wp", word.removeprefix("-Wp,")
            elif word.startswith("-"):
                yield _SWITCHES.get(word.lstrip("-"), (f"-{word.lstrip('-')}", ""))

    def _items(self, name: str, value: str) -> list[str]:
        """Splits one of nvcc's lists at its commas. Quotes protect a comma."""
        if name in _LISTS_OF_PATHS:
            return [each.replace('"', "") for each in re.findall(r'(?:"[^"]*"|[^,])+', value)]
        if name in ("-D", "-U", "-Xcompiler"):
            escape = r'\\([,"])' if self.is_windows else r"\\(.)"
            return [re.sub(escape, r"\1", each) for each in _ITEM.findall(value)]
        return [value]

    def _read_file(self, path: Path, *, is_nvcc: bool) -> Iterator[Option]:
        if not path.is_file():
            self._warn(f"{display(path)} is missing, so its options are not known")
            return
        if path.resolve() in self._open_files:
            raise ArchgenError(f"the options file {display(path)} leads back to itself")
        quotes = '"' if is_nvcc else "'\""
        words = split_command(read_input(path).text(), is_windows=self.is_windows, quotes=quotes)
        if is_nvcc:  # it also drops the quotes that were escaped once
            words = [re.sub(r'(?<!\\)"', "", each) for each in words]
        self._open_files.append(path.resolve())
        yield from self._read(words, is_nvcc=is_nvcc)
        self._open_files.pop()
