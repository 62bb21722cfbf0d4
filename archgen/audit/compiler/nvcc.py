"""Runs nvcc for one pass over one file, in a folder of its own."""

import os
import re
import tempfile
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from ...errors import ArchgenError, Place
from ...programs import Run, run
from ...vendors.nvidia.targets import Target
from ...vendors.nvidia.toolkit import find_program, listed_architectures, version_of
from ..preprocessor.macros import Macro
from .builds import Build
from .ptx import Ptx
from .verdict import Error, NotCompiled, Verdict, read_host_errors, read_verdict

TIMEOUT = 3600.0

_USUAL_OPTIONS = ("-std=c++17", "--expt-relaxed-constexpr", "--extended-lambda")
_DEVICE_SYNTAX_ONLY = "--fdevice-syntax-only"
# nvcc hands its arguments to a shell in double quotes, and splits lists at commas.
_UNSAFE_IN_A_PATH = re.compile(r'[$`",\\]')
_PLAIN_MACRO = re.compile(r"\w+=[\w.+-]*")


class Nvcc:
    def __init__(self, named: str | None) -> None:
        found = named or find_program("nvcc", "--nvcc PATH")
        self.version = version_of(found)
        self.architectures = listed_architectures(found)
        self.path = str(Path(found).absolute()) if os.sep in found else found
        if not self.architectures:
            raise ArchgenError("it lists no architectures; is it nvcc?", Place(found))

    def compile(self, source: Path, build: Build, target: Target) -> Verdict:
        """Runs one device pass."""
        gencode = f"-gencode=arch=compute_{target.bare},code={target}"
        answer, ptx = self._run(source, build, "-cubin", "-lineinfo", "--keep", gencode)
        return read_verdict(answer, Ptx(ptx))

    def host_errors(self, source: Path, build: Build, target: Target) -> list[Error]:
        """Runs the host pass. nvcc adds a device pass, so `target` should be one that compiles."""
        gencode = f"-gencode=arch=compute_{target.bare},code=compute_{target.bare}"
        shortcuts = ["-Xcompiler=-fsyntax-only"] if os.name == "posix" else []
        if self._can_skip_device_code:
            shortcuts.append(_DEVICE_SYNTAX_ONLY)
        answer, _ = self._run(source, build, "-c", gencode, *shortcuts)
        return read_host_errors(answer)

    @cached_property
    def _can_skip_device_code(self) -> bool:
        return _DEVICE_SYNTAX_ONLY in run([self.path, "--help"]).output

    def _run(self, source: Path, build: Build, *options: str) -> tuple[Run, str]:
        """Returns what nvcc printed, and the PTX that it kept."""
        with tempfile.TemporaryDirectory(prefix="archgen-") as name:
            folder = Path(name)
            command = [
                self.path,
                *("-x", "cu", "-Wno-deprecated-gpu-targets", *options),
                *(build.options if build.is_complete else _USUAL_OPTIONS),
                *([f"-ccbin={_checked(build.host_compiler)}"] if build.host_compiler else ()),
                *_arch_list_options(build),
                *_macro_options(build, folder / "macros.h"),
                *(f"-I{_checked(each)}" for each in build.directories),
                *(f"-isystem={_checked(each)}" for each in build.system_directories),
                *(f"--pre-include={_forced(build, each)}" for each in build.forced),
                _checked(source),
            ]
            try:
                answer = run(command, TIMEOUT, folder)
            except ArchgenError as error:
                raise NotCompiled(error) from None
            return answer, "".join(x.read_text(errors="replace") for x in folder.glob("*.ptx"))


def _arch_list_options(build: Build) -> list[str]:
    """Each pass of a real build sees all of its targets in this macro."""
    targets = (*(build.targets or ()), *build.other_targets)
    among = sorted({each.cuda_arch for each in targets if isinstance(each, Target)})
    listed = r"\,".join(map(str, among))
    return ["-U__CUDA_ARCH_LIST__", f"-D__CUDA_ARCH_LIST__={listed}"] if len(among) > 1 else []


def _forced(build: Build, name: str) -> str:
    """A forced header is looked for where its command runs, and then along the directories."""
    return _checked(build.folder / name if (build.folder / name).is_file() else name)


def _checked(path: Path | str) -> str:
    text = path.absolute().as_posix() if isinstance(path, Path) else path
    if unsafe := _UNSAFE_IN_A_PATH.search(text):
        raise NotCompiled(f"nvcc would misread the {unsafe[0]} in {text}; rename it")
    return text


def _macro_options(build: Build, header: Path) -> Iterator[str]:
    """Yields the options that set the build's macros.

    A value that a shell might act on is written to `header` instead.
    """
    lines = []
    for name, meaning in dict(build.macros).items():
        if not isinstance(meaning, Macro):
            lines.append(f"#undef {name}")
        elif meaning.parameters is not None:
            lines.append(f"#define {name}({', '.join(meaning.parameters)}) {meaning.body}")
        elif _PLAIN_MACRO.fullmatch(f"{name}={meaning.body}"):
            yield f"-D{name}={meaning.body}"
        else:
            lines.append(f"#define {name} {meaning.body}")
    header.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    yield f"--pre-include={header.name}"
