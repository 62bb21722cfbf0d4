"""The commands, their options and their help."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .. import __version__
from ..documents.readers import whole_number
from ..programs import LOOKED_FOR
from ..vendors.registry import VENDORS, compilers, formats
from .printing import tell

_TARGET_HELP = "such as sm_90a, 90a, 9.0a or H100"
_COMPILER_FLAG = re.compile(r"-gencode|-arch|-code|--(generate|gpu|amdgpu|(no-)?(offload|cuda))-")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    if argv and argv[0] == "tune":
        end = argv.index("--") if "--" in argv else len(argv)
        args = _parser().parse_args(argv[:end])
        args.program = list(argv[end + 1 :])
        return args
    # Behind a space, argparse takes a compiler's flag for part of the list, not for our option.
    is_list = argv and argv[0] == "flags"
    words = [f" {word}" if is_list and _COMPILER_FLAG.match(word) else word for word in argv]
    return _parser().parse_args(words)


def size(text: str) -> int:
    """Reads a size as YAML spells it: 102400, 100KiB or 2^16."""
    return whole_number(text) or int(text)


class _Single(argparse.Action):
    """Stores an option's value, and says so if that replaces another."""

    is_given = False

    def __call__(
        self, parser: Any, namespace: Any, values: Any, option_string: str | None = None
    ) -> None:
        earlier = getattr(namespace, self.dest)
        if self.is_given and earlier != values:
            tell(f"note: {option_string} takes one value, so {values} replaces {earlier}")
        self.is_given = True
        setattr(namespace, self.dest, values)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="archgen",
        description="Keeps facts about GPUs in YAML, and renders CUDA and HIP headers from them.",
        epilog="example:\n  archgen render --out include/gpu\n\n"
        "exit codes: 0 fine; 1 a check found something; 2 bad input or usage",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"archgen {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for add in _COMMANDS:
        add(commands)
    return parser


def _command(commands: Any, name: str, summary: str, *examples: str) -> Any:
    """Adds a command, and returns the function that adds an option to it."""
    parser = commands.add_parser(
        name,
        help=summary,
        description=f"{summary[0].upper()}{summary[1:]}.",
        epilog="example:" + "".join(f"\n  archgen {name} {each}".rstrip() for each in examples),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,  # an abbreviation that works today would break with a new option
    )
    parser.register("action", None, _Single)
    option = parser.add_argument
    _repeatable(option, "--data", "FILE", "a YAML overlay on the database", type=Path)
    option("--config", metavar="FILE", type=Path, help="default: the nearest archgen.toml")
    return option


def _repeatable(option: Any, flag: str, metavar: str, text: str, **more: Any) -> None:
    option(flag, metavar=metavar, action="append", default=[], help=f"{text}; repeatable", **more)


def _switch(option: Any, flag: str, text: str) -> None:
    option(flag, action="store_true", help=text)


def _selection(option: Any) -> None:
    option("--out", metavar="DIR", help="one output, instead of those in the configuration")
    option("--preset", metavar="NAME", help="vllm, trtllm, cutlass, cutlass-4.9, thrust or comfy")
    option("--prefix", metavar="P", help="starts each macro's name (default: ARCHGEN)")
    option("--namespace", metavar="NS", help="the C++ namespace (default: archgen)")


def _timeout(option: Any) -> None:
    option("--timeout", metavar="SECONDS", type=float, help="for one compiler call (default: 20)")


def _render(commands: Any) -> None:
    option = _command(
        commands, "render", "write the headers", "--out include/gpu --prefix ACME", "--prune"
    )
    _selection(option)
    _switch(option, "--force", "overwrite files that archgen did not generate")
    _switch(option, "--prune", "delete generated files that no output asks for")


def _check(commands: Any) -> None:
    summary = "fail if the headers on disk are not what render would write"
    _selection(_command(commands, "check", summary, "--out include/gpu --prefix ACME"))


def _list(commands: Any) -> None:
    option = _command(commands, "list", "list the architectures", "--data gpus.yaml")
    for vendor in VENDORS:
        if vendor.section:
            _switch(option, f"--{vendor.section}", f"{vendor.name}'s alone")
    _switch(option, "--json", f"print JSON: {VENDORS[0].name}'s, unless another vendor is named")


def _show(commands: Any) -> None:
    option = _command(commands, "show", "show one target's facts and their sources", "sm_90a")
    option("target", metavar="TARGET", help=_TARGET_HELP)
    _switch(option, "--json", "print JSON")


def _schema(commands: Any) -> None:
    _command(commands, "schema", "print the JSON Schema of overlays", "> overlay.schema.json")


def _verify(commands: Any) -> None:
    summary = "check the database against ptxas or clang"
    option = _command(commands, "verify", summary, "--data gpus.yaml", "--clang clang-22")
    for compiler in compilers():
        _repeatable(option, f"--{compiler.name}", "PATH", compiler.help)
    _timeout(option)


def _add(commands: Any) -> None:
    summary = "measure a new architecture with ptxas or clang, and print its overlay"
    option = _command(commands, "add", summary, "sm_130 --like sm_120 --write gpus.yaml")
    option("target", metavar="TARGET", help="the new architecture, as sm_N or gfxN")
    option("--like", metavar="TARGET", required=True, help="supplies what cannot be measured")
    option("--name", help="the chip generation's name")
    for compiler in compilers():
        option(f"--{compiler.name}", metavar="PATH", help=compiler.help)
    option("--write", metavar="FILE", type=Path, help="also add it to this overlay")
    _timeout(option)


def _flags(commands: Any) -> None:
    option = _command(
        commands,
        "flags",
        "turn an architecture list into compiler flags",
        '"8.0;9.0+PTX" --cuda 12.9',
        "all-major --needs wgmma --format cmake",
    )
    option("list", metavar="LIST", nargs="+", help="as PyTorch, CMake or nvcc spell it")
    option("--cuda", metavar="X.Y", help="the toolkit's version (default: that of nvcc)")
    defaults = ", ".join(f"{vendor.formats[0]} for {vendor.name}" for vendor in VENDORS)
    option("--format", choices=formats(), help=f"default: {defaults}")
    _repeatable(option, "--supported", "LIST", "the targets that the source file can be built for")
    _repeatable(option, "--needs", "FEATURE", "a feature that the source file uses")
    _switch(option, "--drop-unsupported", "leave out targets that the toolkit lacks, and say so")
    _switch(option, "--coverage", "show which GPUs the build runs on, instead of the flags")
    _switch(option, "--json", "print the coverage as JSON")


def _occupancy(commands: Any) -> None:
    option = _command(
        commands,
        "occupancy",
        "count resident blocks, and name what limits them",
        "sm_80 --registers 92 --threads 224",
        "sm_90 --registers 64 --shared 32768 --plot occupancy.png",
    )
    option("target", metavar="TARGET", help=_TARGET_HELP)
    option("--registers", metavar="N", type=int, required=True, help="per thread; AMD's VGPRs")
    option("--threads", metavar="N", type=int, help="per block (default: a table of all sizes)")
    option("--shared", metavar="BYTES", type=size, default=0, help="dynamic, and opted in")
    option("--static-shared", metavar="BYTES", type=size, default=0, help="declared in the kernel")
    option("--carveout", metavar="PERCENT", type=int, help="the preferred shared memory carve-out")
    option("--barriers", metavar="N", type=int, default=1, help="named ones that the kernel uses")
    option("--sgprs", metavar="N", type=int, default=0, help="AMD's scalar registers")
    option("--warp-size", metavar="N", type=int, help="64 if built with AMD's -mwavefrontsize64")
    _switch(option, "--cu-mode", "if built with AMD's -mcumode")
    option("--plot", metavar="FILE", type=Path, help="draw it, as .png, .svg or .pdf")
    _switch(option, "--json", "print JSON")


def _tunings(commands: Any) -> None:
    summary = "show which choice each GPU gets from a build"
    option = _command(commands, "tunings", summary, '--targets "8.0;9.0a" --require "A100;H100"')
    option("name", metavar="NAME", nargs="?", help="one tuning (default: all)")
    _repeatable(option, "--targets", "LIST", "what you build for", required=True)
    _repeatable(option, "--require", "LIST", "exit with 1 unless each of these GPUs gets a choice")
    option("--device", metavar="NAME", help="the driver's name for the device")
    option("--sms", metavar="N", type=int, help="the device's number of SMs")
    option("--cuda", metavar="X.Y", help="the toolkit (default: the newest that has each target)")
    _switch(option, "--json", "print JSON")


def _tune(commands: Any) -> None:
    option = _command(
        commands,
        "tune",
        "time a tuning's candidates with your benchmark, and keep the best in YAML",
        'gemm --build "make bench" --write tuned/h100.yaml -- ./bench --sizes 1,16,256',
        "gemm --from timings.csv --write tuned/h100.yaml",
    )
    option("name", metavar="NAME", help="the tuning; the program and its arguments follow --")
    option("--build", metavar="COMMAND", help="rebuilds the program; the shell runs it")
    option("--from", metavar="FILE", dest="source", type=Path, help="fit timings from a CSV file")
    option("--write", metavar="FILE", type=Path, help="put the table in this overlay")
    option("--timings", metavar="FILE", type=Path, help="save the measurements as CSV")
    option("--plot", metavar="FILE", type=Path, help="draw them, as .png, .svg or .pdf")
    option(
        "--max-kernels", metavar="N", type=int, default=8, help="for each set of keys (default: 8)"
    )
    option("--timeout", metavar="SECONDS", type=float, help="for one run (default: by the first)")
    _selection(option)


def _audit(commands: Any) -> None:
    summary = "find wrong architecture guards in CUDA and HIP sources"
    option = _command(
        commands, "audit", summary, "csrc", 'csrc --targets "8.0;9.0a" --format sarif'
    )
    option("paths", metavar="PATH", nargs="+", type=Path, help="files or directories")
    _repeatable(option, "--targets", "LIST", "those you build for (default: every known target)")
    _repeatable(option, "-p", "FILE", "compile_commands.json", dest="commands", type=Path)
    _repeatable(option, "-I", "DIR", "a directory of headers", dest="include", type=Path)
    _repeatable(option, "-D", "NAME[=VALUE]", "a macro of the build", dest="define")
    option("--cuda", metavar="X.Y", help="the toolkit (default: each command's, or the newest)")
    _switch(option, "--compile", "also let nvcc and ptxas judge each .cu file on each target")
    option("--nvcc", metavar="PATH", help=LOOKED_FOR)
    option("--jobs", metavar="N", type=int, help="compilations at once (default: one for each CPU)")
    option("--baseline", metavar="FILE", type=Path, help="report only what this file does not list")
    option("--write-baseline", metavar="FILE", type=Path, help="accept today's findings")
    option("--format", choices=("text", "json", "sarif"), default="text")
    _repeatable(option, "--ignore", "RULE", "a rule to silence")
    _repeatable(option, "--exclude", "GLOB", "files or directories to leave out")


def _inspect(commands: Any) -> None:
    option = _command(
        commands,
        "inspect",
        "show which GPUs a built binary or wheel runs on",
        'dist/acme.whl --require "A100;H100;12.0"',
        'libacme.so --kernels "gemm*" --threads 256',
    )
    option("files", metavar="FILE", nargs="+", type=Path, help="binaries, wheels or folders")
    _repeatable(option, "--require", "LIST", "exit with 1 unless these GPUs get every kernel")
    _repeatable(option, "--allow-missing", "GLOB", "kernels that --require does not ask for")
    option(
        "--driver", metavar="X.Y", help="also fail on PTX that this CUDA's driver cannot compile"
    )
    _repeatable(option, "--kernels", "GLOB", "list the kernels' resources", nargs="?", const="*")
    option("--threads", metavar="N", type=int, help="also count the resident blocks of this size")
    option("--max-stack", metavar="BYTES", type=size, help="exit with 1 if a kernel needs more")
    _switch(option, "--all", "do not cut long lists and names")
    _switch(option, "--json", "print JSON")
    option("--cuobjdump", metavar="PATH", help=LOOKED_FOR)
    option("--timeout", metavar="SECONDS", type=float, help="for one call (default: by the size)")


_COMMANDS = (
    _render,
    _check,
    _list,
    _show,
    _schema,
    _verify,
    _add,
    _flags,
    _occupancy,
    _tunings,
    _tune,
    _audit,
    _inspect,
)
