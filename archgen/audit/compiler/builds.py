"""What each file is built with: from compile_commands.json, the configuration and the options."""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ...database.database import Database
from ...errors import ArchgenError, Place, pointing_to
from ...files import display, read_input
from ...model.versions import Version
from ...vendors.nvidia.lists.parse import parse_list
from ...vendors.nvidia.targets import Target
from ..preprocessor.macros import Macro, Meaning, State

MAX_COMMANDS_BYTES = 256 << 20

_ARCHITECTURE_OPTIONS = (
    "-gencode",
    "--generate-code",
    "-arch",
    "--gpu-architecture",
    "-code",
    "--gpu-code",
    "--offload-arch",
    "--cuda-gpu-arch",
)
_INCLUDE = ("-I", "--include-path", "-iquote")
_DEFINE = ("-D", "--define-macro")
_UNDEFINE = ("-U", "--undefine-macro")
_PRE_INCLUDE = ("-include", "--pre-include")
_OPTIONS_FILE = ("--options-file", "-optf")
_SYSTEM_INCLUDE = ("-isystem", "--system-include")
# What --compile passes on. Other options may name programs to run, or files to write.
_PASSED_ON = re.compile(
    r"--?(?:std=c\+\+\d\d|(?:expt-)?extended-lambda|expt-relaxed-constexpr|use_fast_math"
    r"|(?:rdc|relocatable-device-code)=true|maxrregcount=\d+|allow-unsupported-compiler)"
)
_WITH_A_VALUE = (
    *_SYSTEM_INCLUDE,
    *("-std", "--std", "-rdc", "--relocatable-device-code", "-maxrregcount", "--maxrregcount"),
    *_ARCHITECTURE_OPTIONS,
    *_INCLUDE,
    *_DEFINE,
    *_UNDEFINE,
    *_PRE_INCLUDE,
    *_OPTIONS_FILE,
    "-x",
)


class Build(NamedTuple):
    targets: frozenset[Target] | None = None  # None if unknown; empty for a host compiler's file
    directories: tuple[Path, ...] = ()
    macros: tuple[tuple[str, Meaning], ...] = ()
    forced: tuple[Path, ...] = ()  # headers that are read before the file
    cuda: Version | None = None
    is_complete: bool = False  # these are all of its command's macros
    system_directories: tuple[Path, ...] = ()
    options: tuple[str, ...] = ()  # its other options that decide what compiles
    is_for_hip: bool = False


def targets_in(database: Database, text: str, place: Place | None = None) -> frozenset[Target]:
    """The targets that a list names. Words such as all-major are read as in the newest toolkit."""
    with pointing_to(place):
        facts = database.nvidia
        images = parse_list(facts, text, facts.newest_toolkit, "list of targets").images
        return frozenset(facts.info(image.compiled_for).target for image in images)


def macro_option(text: str) -> tuple[str, Meaning]:
    """Reads the value of a -D option: NAME, NAME=VALUE or NAME(a)=VALUE."""
    head, has_value, body = text.partition("=")
    name, is_function, parameters = head.removesuffix(")").partition("(")
    listed = tuple(map(str.strip, parameters.split(","))) if is_function else None
    return name, Macro(body if has_value else "1", listed)


def read_commands(
    database: Database, named: Path, warn: Callable[[str], None]
) -> dict[str, list[Build]]:
    """Each file's builds, by its real path. A relative `directory` is relative to this file."""
    path = named / "compile_commands.json" if named.is_dir() else named
    builds: dict[str, list[Build]] = {}
    for index, entry in enumerate(_entries(path)):
        place = Place(display(path), path=f"entry {index + 1}")
        stated_directory, file, words = _fields(entry, place)
        directory = path.parent / stated_directory
        source = directory / file
        build = _Command(database, directory, source, words, place, warn).build()
        builds.setdefault(os.path.realpath(source), []).append(build)
    return builds


def _entries(path: Path) -> list[Any]:
    entries = read_input(path, MAX_COMMANDS_BYTES).json("generate it again")
    if not isinstance(entries, list) or not entries:
        raise ArchgenError(
            "expected a list of commands; generate it again", Place(display(path), 1)
        )
    return entries


def _fields(entry: Any, place: Place) -> tuple[str, str, list[str]]:
    match entry:
        case {"file": str(file), "arguments": [_, *_] as arguments}:
            words = list(map(str, arguments))
        case {"file": str(file), "command": str(command)} if command.strip():
            words = _split(command, place)
        case _:
            raise ArchgenError('it needs "file", and "command" or "arguments"', place)
    return str(entry.get("directory", ".")), file, words


def _split(command: str, place: Place) -> list[str]:
    try:
        return shlex.split(command) if re.search(r"""["'\\]""", command) else command.split()
    except ValueError as error:
        raise ArchgenError(f"its command cannot be read: {error}", place) from None


class _Command(NamedTuple):
    database: Database
    directory: Path
    source: Path
    words: list[str]
    place: Place
    warn: Callable[[str], None]

    def build(self) -> Build:
        options = list(self._options(self.words[1:], may_nest=True))
        spelled = (f"{name}={value}" if value else name for name, value in options)
        macros = [
            macro_option(value) if name in _DEFINE else (value, State.UNDEFINED)
            for name, value in options
            if name in (*_DEFINE, *_UNDEFINE)
        ]
        if any(_asks_for_hip(*option) for option in options):
            return Build(frozenset(), self._directories(options, _INCLUDE), is_for_hip=True)
        return Build(
            self._targets(options),
            self._directories(options, _INCLUDE),
            tuple(macros),
            tuple(self.directory / value for name, value in options if name in _PRE_INCLUDE),
            next(filter(None, map(_toolkit_of, self.words[:2])), None),  # behind any launcher
            is_complete=True,
            system_directories=self._directories(options, _SYSTEM_INCLUDE),
            options=tuple(dict.fromkeys(filter(_PASSED_ON.fullmatch, spelled))),
        )

    def _directories(
        self, options: list[tuple[str, str]], names: Sequence[str]
    ) -> tuple[Path, ...]:
        """The directories that those options name, without the toolkit's own, which is not read."""
        values = (value for name, value in options if name in names)
        listed = (self.directory / each for value in values for each in value.split(","))
        return tuple(each for each in listed if not (each / "cuda_runtime.h").exists())

    def _options(self, words: Sequence[str], *, may_nest: bool) -> Iterator[tuple[str, str]]:
        pending = list(reversed(words))
        while pending:
            word = pending.pop()
            name, has_value, value = word.partition("=")
            if word.startswith("@"):
                name, value = _OPTIONS_FILE[0], word[1:]
            elif name in _WITH_A_VALUE and not has_value and pending:
                value = pending.pop()
            elif name not in _WITH_A_VALUE and word[:2] in ("-I", "-D", "-U"):
                name, value = word[:2], word[2:]
            elif word.startswith("-isystem") and name != "-isystem":
                name, value = "-isystem", word.removeprefix("-isystem")
            elif word in ("-dc", "--device-c"):
                name, value = "-rdc", "true"
            if name in _OPTIONS_FILE and may_nest:
                yield from self._options(self._words_in(self.directory / value), may_nest=False)
            else:
                yield name, value

    def _words_in(self, path: Path) -> list[str]:
        if not path.is_file():
            self.warn(f"{self.place}: {display(path)} is missing, so its options are not known")
            return []
        return _split(read_input(path).text(), self.place)

    def _targets(self, options: list[tuple[str, str]]) -> frozenset[Target] | None:
        flags = [f"{name}={value}" for name, value in options if name in _ARCHITECTURE_OPTIONS]
        if self.source.suffix != ".cu" and not {("-x", "cu"), ("-x", "cuda")} & set(options):
            return frozenset()
        if not flags or any("native" in flag for flag in flags):
            return None
        images = _images_in(self.database, " ".join(flags), self.place)
        for target in sorted(images - self.database.targets.keys()):
            self.warn(f"{target} is not in the database, so it is not audited")
        return images


def _asks_for_hip(option: str, value: str) -> bool:
    is_target = option in ("--offload-arch", "--amdgpu-target") and value.startswith("gfx")
    return is_target or f"{option}{value}".partition("=")[0] in ("-xhip", "-D__HIP_PLATFORM_AMD__")


def _images_in(database: Database, flags: str, place: Place) -> frozenset[Target]:
    with pointing_to(place):
        images = parse_list(database.nvidia, flags, database.nvidia.newest_toolkit).images
    return frozenset(image.compiled_for for image in images)


@cache
def _toolkit_of(compiler: str) -> Version | None:
    """The version of an nvcc, from the headers beside it or from its path. It is never run."""
    if Path(compiler).stem != "nvcc":
        return None
    header = Path(compiler).parent.parent / "include" / "cuda_runtime_api.h"
    text = (
        header.read_text(errors="replace")
        if Path(compiler).is_absolute() and header.is_file()
        else ""
    )
    if stated := re.search(r"#define\s+CUDART_VERSION\s+(\d+)", text):
        major, rest = divmod(int(stated[1]), 1000)
        return Version(major, rest // 10)
    named = re.search(r"cuda[-/\\]v?(\d+\.\d+)", compiler, re.IGNORECASE)
    return Version.parse(named[1]) if named else None
