"""Reads compile_commands.json, and turns each file's commands into builds."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ...database.database import Database
from ...errors import ArchgenError, Place, pointing_to
from ...files import display, read_input
from ...model.versions import Version
from ...vendors.nvidia.lists.options import Options
from ...vendors.nvidia.lists.parse import parse_list
from ...vendors.nvidia.targets import Target
from ..preprocessor.macros import Macro, Meaning, State
from .builds import AnyTarget, Build, macro_option
from .command_line import CommandLine, Option, is_for_windows, split_command

MAX_COMMANDS_BYTES = 256 << 20

_CUDA = ("cu", "cuda")  # as nvcc and clang name the language
_FOR_TARGETS = ("-gencode", "-arch", "-code", "--offload-arch", "--no-offload-arch")
_SIGNS_OF_A_COMPILER = ("-c", "-x", "-I", "-D", *_FOR_TARGETS)
_WITHOUT_A_HOST_PASS = ("-ptx", "-cubin", "-fatbin", "-optix-ir", "-ltoir", "-cuda-device-only")
# What --compile passes on. Other options may name programs to run, or files to write.
_PASSED_ON = re.compile(
    r"-(?:std=c\+\+\d\d|extended-lambda|expt-relaxed-constexpr|use_fast_math|rdc=(?:true|false)"
    r"|maxrregcount=\d+|allow-unsupported-compiler|default-stream=[\w-]+)"
)
_PASSED_ON_TO_THE_HOST = re.compile(r"-m[a-z][\w.=+-]*|-fopenmp|-fpermissive|-pthread")
# The macros that nvcc defines, each under one value of an option.
_IMPLIED = {
    Option("-rdc", "true"): "__CUDACC_RDC__",
    Option("-G"): "__CUDACC_DEBUG__",
    Option("-ewp"): "__CUDACC_EWP__",
    Option("-extended-lambda"): "__CUDACC_EXTENDED_LAMBDA__",
    Option("-expt-relaxed-constexpr"): "__CUDACC_RELAXED_CONSTEXPR__",
    Option("-default-stream", "per-thread"): "CUDA_API_PER_THREAD_DEFAULT_STREAM",
}
_CPLUSPLUS = {"11": "201103L", "14": "201402L", "17": "201703L", "20": "202002L", "23": "202302L"}


class _Entry(NamedTuple):
    directory: Path
    source: Path
    command: str | list[str]
    is_windows: bool
    place: Place


class Commands:
    """The commands of some files. One is read only when its file is asked about."""

    def __init__(self, database: Database, named: list[Path], warn: Callable[[str], None]) -> None:
        self.database, self.warn = database, warn
        self.paths = [x / "compile_commands.json" if x.is_dir() else x for x in named]
        self.entries: dict[str, list[_Entry]] = {}  # by their file's real path
        for entry in (each for path in self.paths for each in _entries(path)):
            self.entries.setdefault(os.path.realpath(entry.source), []).append(entry)
        self.builds_of = cache(self._builds_of)

    def _builds_of(self, path: Path) -> list[Build]:
        entries = self.entries.get(os.path.realpath(path), []) if self.entries else []
        return list(filter(None, map(self._build, entries)))

    def _build(self, entry: _Entry) -> Build | None:
        """None for a step that is no compilation: ninja lists those too."""

        def warn(message: str) -> None:
            self.warn(f"{entry.place}: {message}")

        with pointing_to(entry.place):
            words = entry.command
            if isinstance(words, str):
                words = split_command(words, is_windows=entry.is_windows)
            line = CommandLine(words, entry.directory, warn, is_windows=entry.is_windows)
            if not line.nvcc and not line.values(*_SIGNS_OF_A_COMPILER):
                return None
            directories = _directories(line, "-iquote", "-I")
            is_for_hip = _is_for_hip(line)
            cuda = None if is_for_hip else _toolkit(line)
            targets = (
                self._of_amd(line, entry.source)
                if is_for_hip
                else self._targets(line, entry.source, cuda)
            )
        return Build(
            targets,
            directories,
            tuple(_macros(line)),
            tuple(each.replace("\\", "/") for each in line.values("-include")),
            cuda,
            is_complete=True,
            folder=entry.directory,
            system_directories=_directories(line, "-isystem", "-idirafter"),
            implied_macros=tuple(_implied_macros(line)),
            options=tuple(_passed_on(line)),
            host_compiler=_host_compiler(line),
            has_host_pass=not line.values(*_WITHOUT_A_HOST_PASS),
            is_for_hip=is_for_hip,
        )

    def _of_amd(self, line: CommandLine, source: Path) -> frozenset[AnyTarget] | None:
        named: set[str] = set()
        for option, value in (each for each in line.options if each.name.endswith("offload-arch")):
            listed = {each.partition(":")[0] for each in value.split(",")}
            if option == "--offload-arch":
                named |= listed - {"native"}
            else:
                named = set() if value == "all" else named - listed
        for target in sorted(named - self.database.amd.targets.keys()):
            self.warn(f"{target} is not in the database, so it is not audited")
        is_hip = line.last("-x") == "hip" or source.suffix in (".hip", ".cu")
        return frozenset(named) if named or not is_hip else None

    def _targets(
        self, line: CommandLine, source: Path, cuda: Version | None
    ) -> frozenset[Target] | None:
        language = line.last("-x")
        is_cuda = source.suffix == ".cu" if language in (None, "none") else language in _CUDA
        if not is_cuda:
            return frozenset()
        facts = self.database.nvidia
        flags = " ".join(f"{name}={value}" for name, value in line.options if name in _FOR_TARGETS)
        left = Options(facts, flags)  # a later option may take back an earlier one
        if not (left.images or left.words) or "native" in left.words:
            return None
        images = parse_list(facts, flags, cuda or facts.newest_toolkit).images
        targets = frozenset(image.compiled_for for image in images)
        for target in sorted(targets - self.database.targets.keys()):
            self.warn(f"{target} is not in the database, so it is not audited")
        return targets


def _entries(path: Path) -> Iterator[_Entry]:
    """Yields the entries that have a command. A relative `directory` is relative to this file."""
    entries = read_input(path, MAX_COMMANDS_BYTES).json("generate it again")
    name = display(path)
    if not isinstance(entries, list) or not entries:
        raise ArchgenError("expected a list of commands; generate it again", Place(name, 1))
    for index, entry in enumerate(entries):
        place = Place(name, path=f"entry {index + 1}")
        file, command = _file_and_command(entry, place)
        text = command if isinstance(command, str) else " ".join(command)
        folder = str(entry.get("directory", "."))
        is_windows = is_for_windows(f"{folder} {file} {text}")
        if is_windows:
            folder, file = folder.replace("\\", "/"), file.replace("\\", "/")
        if text.strip():  # ninja's phony targets have none
            directory = path.parent / folder
            yield _Entry(directory, directory / file, command, is_windows, place)


def _file_and_command(entry: Any, place: Place) -> tuple[str, str | list[str]]:
    match entry:
        case {"file": str(file), "arguments": [_, *_] as arguments}:
            return file, list(map(str, arguments))
        case {"file": str(file), "command": str(command)}:
            return file, command
    raise ArchgenError('it needs "file", and "command" or "arguments"', place)


def _is_for_hip(line: CommandLine) -> bool:
    return (
        line.last("-x") == "hip"
        or any(each.startswith("gfx") for each in line.values("--offload-arch"))
        or any(each.partition("=")[0] == "__HIP_PLATFORM_AMD__" for each in line.values("-D"))
    )


def _directories(line: CommandLine, *names: str) -> tuple[Path, ...]:
    """The directories that those options name, without the toolkit's own, which are not read."""
    listed = map(line.path, line.values(*names))
    return tuple(each for each in listed if not _is_of_the_toolkit(each))


@cache
def _is_of_the_toolkit(directory: Path) -> bool:
    headers = directory.parent if directory.name == "cccl" else directory
    return (headers / "cuda_runtime.h").exists()


def _macros(line: CommandLine) -> Iterator[tuple[str, Meaning]]:
    for name, value in line.options:
        if name == "-D":
            yield macro_option(value)
        elif name == "-U":
            yield value, State.UNDEFINED


def _implied_macros(line: CommandLine) -> Iterator[tuple[str, Meaning]]:
    for (name, value), macro in _IMPLIED.items():
        if line.last(name) == value:
            yield macro, Macro("1")
    if standard := _CPLUSPLUS.get((line.last("-std") or "")[-2:]):
        yield "__cplusplus", Macro(standard)


def _passed_on(line: CommandLine) -> Iterator[str]:
    for name, value in dict(line.options).items():  # of an option's values, the last counts
        if _PASSED_ON.fullmatch(spelled := f"{name}={value}" if value else name):
            yield spelled
        elif line.nvcc and _PASSED_ON_TO_THE_HOST.fullmatch(spelled):
            yield f"-Xcompiler={spelled}"


def _host_compiler(line: CommandLine) -> str | None:
    """The path of a program or of its folder, or a name to look for on PATH."""
    named = line.last("-ccbin")
    if named and (re.search(r"[/\\]", named) or line.path(named).is_dir()):
        return line.path(named).absolute().as_posix()
    return named


def _toolkit(line: CommandLine) -> Version | None:
    if home := line.last("--cuda-path"):
        return _version_under(line.path(home))
    if line.nvcc and re.search(r"[/\\]", line.nvcc):
        return _version_of(line.path(line.nvcc))
    return None


@cache
def _version_of(nvcc: Path) -> Version | None:
    """An nvcc's version, told from where it is installed. It is never run."""
    return _version_under(nvcc.resolve().parent.parent) or _version_under(nvcc.parent.parent)


@cache
def _version_under(home: Path) -> Version | None:
    """A toolkit's version, from its headers or from its folder's name."""
    # conda keeps the headers under targets alone.
    folders = (home / "include", *home.glob("targets/*/include"))
    for header in filter(Path.is_file, (each / "cuda_runtime_api.h" for each in folders)):
        if stated := re.search(rb"#define\s+CUDART_VERSION\s+(\d+)", header.read_bytes()):
            major, rest = divmod(int(stated[1]), 1000)
            return Version(major, rest // 10)
    named = re.search(r"cuda[-/]v?(\d+\.\d+)", home.as_posix(), re.IGNORECASE)
    return Version.parse(named[1]) if named else None
