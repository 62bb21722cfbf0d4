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
_CHART_HELP = "as .png, .svg or .pdf; needs matplotlib"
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
        "exit codes:\n  0  all is well\n  1  a check found something\n"
        "  2  bad input or usage, or a check had nothing to look at",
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
    _repeatable(
        option, "--data", "FILE", "a YAML file with your own GPUs, macros or tunings", type=Path
    )
    text = "the configuration to read (default: the nearest archgen.toml)"
    option("--config", metavar="FILE", type=Path, help=text)
    return option


def _repeatable(option: Any, flag: str, metavar: str, text: str, **more: Any) -> None:
    option(flag, metavar=metavar, action="append", default=[], help=f"{text}; repeatable", **more)


def _switch(option: Any, flag: str, text: str) -> None:
    option(flag, action="store_true", help=text)


def _selection(option: Any) -> None:
    option("--out", metavar="DIR", help="use this directory, and no [[output]] of archgen.toml")
    option(
        "--preset",
        metavar="NAME",
        help="with --out, the stand-in for another project's header: "
        "vllm, trtllm, cutlass, cutlass-4.9, thrust or comfy",
    )
    option("--prefix", metavar="P", help="with --out, the macros' prefix (default: ARCHGEN)")
    option("--namespace", metavar="NS", help="with --out, the C++ namespace (default: archgen)")


def _timeout(option: Any) -> None:
    text = "the time limit for one compiler call (default: 20)"
    option("--timeout", metavar="SECONDS", type=float, help=text)


def _render(commands: Any) -> None:
    option = _command(
        commands, "render", "write the headers", "--out include/gpu --prefix ACME", "--prune"
    )
    _selection(option)
    _switch(option, "--force", "overwrite files that archgen did not generate")
    _switch(option, "--prune", "delete generated files that the configuration no longer asks for")


def _check(commands: Any) -> None:
    summary = "fail if the headers on disk are not what render would write"
    _selection(_command(commands, "check", summary, "--out include/gpu --prefix ACME"))


def _list(commands: Any) -> None:
    option = _command(commands, "list", "list the architectures", "--data gpus.yaml")
    for vendor in VENDORS:
        if vendor.section:
            _switch(option, f"--{vendor.section}", f"list only {vendor.name}'s")
    _switch(option, "--json", f"print JSON, by default of {VENDORS[0].name}'s only")


def _show(commands: Any) -> None:
    option = _command(commands, "show", "show one target's facts and their sources", "sm_90a")
    option("target", metavar="TARGET", help=_TARGET_HELP)
    _switch(option, "--json", "print JSON")


def _schema(commands: Any) -> None:
    summary = "print a JSON Schema, with which an editor can check your YAML"
    _command(commands, "schema", summary, "> overlay.schema.json")


def _verify(commands: Any) -> None:
    summary = "check the facts about GPUs against ptxas or clang"
    option = _command(commands, "verify", summary, "--data gpus.yaml", "--clang clang-22")
    for compiler in compilers():
        _repeatable(option, f"--{compiler.name}", "PATH", compiler.help)
    _timeout(option)


def _add(commands: Any) -> None:
    summary = "ask ptxas or clang about a new architecture, and print its YAML"
    option = _command(commands, "add", summary, "sm_130 --like sm_120 --write gpus.yaml")
    option("target", metavar="TARGET", help="the new architecture, as sm_N or gfxN")
    option(
        "--like",
        metavar="TARGET",
        required=True,
        help="a similar architecture, whose values are taken where the compiler cannot tell",
    )
    option("--name", help="the name of the chip's generation, such as Hopper")
    for compiler in compilers():
        option(f"--{compiler.name}", metavar="PATH", help=compiler.help)
    option("--write", metavar="FILE", type=Path, help="also add it to this YAML file's entries")
    _timeout(option)


def _flags(commands: Any) -> None:
    option = _command(
        commands,
        "flags",
        "turn an architecture list into compiler flags",
        '"8.0;9.0+PTX" --cuda 12.9',
        "all-major --needs wgmma --format cmake",
    )
    option("list", metavar="LIST", nargs="+", help="targets, GPUs such as H100, or compiler flags")
    option("--cuda", metavar="X.Y", help="the toolkit's version (default: that of nvcc)")
    defaults = ", ".join(f"{vendor.formats[0]} for {vendor.name}" for vendor in VENDORS)
    option("--format", choices=formats(), help=f"the tool to write for (default: {defaults})")
    _repeatable(option, "--supported", "LIST", "the only targets that the source can be built for")
    _repeatable(option, "--needs", "FEATURE", "a feature that the source uses, such as wgmma")
    _switch(option, "--drop-unsupported", "leave out targets that the toolkit lacks, and say so")
    _switch(option, "--coverage", "show which GPUs the build runs on, instead of the flags")
    _switch(option, "--json", "print the coverage as JSON")


def _occupancy(commands: Any) -> None:
    option = _command(
        commands,
        "occupancy",
        "count the blocks of a kernel that an SM holds, and name what limits them",
        "sm_80 --registers 92 --threads 224",
        "sm_90 --registers 64 --shared 32768 --plot occupancy.png",
    )
    option("target", metavar="TARGET", help=_TARGET_HELP)
    option(
        "--registers",
        metavar="N",
        type=int,
        required=True,
        help="registers per thread; for AMD, the kernel's vgpr_count",
    )
    option("--threads", metavar="N", type=int, help="threads per block (default: try every size)")
    option(
        "--shared",
        metavar="BYTES",
        type=size,
        default=0,
        help="dynamic shared memory, such as 32768 or 100KiB, opted in if it is large",
    )
    option("--static-shared", metavar="BYTES", type=size, default=0, help="static shared memory")
    option("--carveout", metavar="PERCENT", type=int, help="the preferred shared memory carve-out")
    option("--barriers", metavar="N", type=int, default=1, help="named barriers (default: 1)")
    option("--sgprs", metavar="N", type=int, default=0, help="for AMD, the kernel's sgpr_count")
    option("--warp-size", metavar="N", type=int, help="for AMD, 64 if built with -mwavefrontsize64")
    _switch(option, "--cu-mode", "for AMD, if built with -mcumode")
    option(
        "--plot",
        metavar="FILE",
        type=Path,
        help=f"draw occupancy against block size, registers and shared memory, {_CHART_HELP}",
    )
    _switch(option, "--json", "print JSON")


def _tunings(commands: Any) -> None:
    summary = "show which tile sizes and other choices each GPU gets from a build"
    option = _command(commands, "tunings", summary, '--targets "8.0;9.0a" --require "A100;H100"')
    option("name", metavar="NAME", nargs="?", help="show only this tuning (default: all)")
    _repeatable(option, "--targets", "LIST", "the targets that you build for", required=True)
    _repeatable(option, "--require", "LIST", "exit with 1 unless these GPUs always get a choice")
    option("--device", metavar="NAME", help="the device's name, for choices that test it")
    option("--sms", metavar="N", type=int, help="its number of SMs, for choices that test it")
    option("--cuda", metavar="X.Y", help="the toolkit (default: for each target, its newest)")
    _switch(option, "--json", "print JSON")


def _tune(commands: Any) -> None:
    option = _command(
        commands,
        "tune",
        "time a kernel's candidates with your benchmark, and keep the best in YAML",
        'gemm --build "make bench" --write tuned/h100.yaml -- ./bench --sizes 1,16,256',
        "gemm --from timings.csv --write tuned/h100.yaml",
    )
    option("name", metavar="NAME", help="the tuning to measure; end with: -- BENCHMARK [ARG ...]")
    option("--build", metavar="COMMAND", help="the shell command that rebuilds the benchmark")
    option(
        "--from",
        metavar="FILE",
        dest="source",
        type=Path,
        help="measure nothing, and make the table from this CSV file of timings",
    )
    option(
        "--write",
        metavar="FILE",
        type=Path,
        help="add the best choices to this YAML file's entries (default: print them)",
    )
    option("--timings", metavar="FILE", type=Path, help="save the timings as CSV, without failures")
    option("--plot", metavar="FILE", type=Path, help=f"draw time against size, {_CHART_HELP}")
    option(
        "--max-kernels",
        metavar="N",
        type=int,
        default=8,
        help="the most kernels to add, for each combination of the tuning's keys (default: 8)",
    )
    option(
        "--timeout",
        metavar="SECONDS",
        type=float,
        help="the time limit for one run of the benchmark "
        "(default: 600 s for the first run, then 10 s + 30 x the first run)",
    )
    _selection(option)


def _audit(commands: Any) -> None:
    summary = "find wrong architecture guards in CUDA and HIP sources"
    option = _command(
        commands, "audit", summary, "csrc", 'csrc --targets "8.0;9.0a" --format sarif'
    )
    option("paths", metavar="PATH", nargs="+", type=Path, help="files or directories")
    _repeatable(option, "--targets", "LIST", "the targets that you build for; with -p, a filter")
    _repeatable(
        option,
        "-p",
        "FILE",
        "a compile_commands.json or its directory, for each file's targets and macros",
        dest="commands",
        type=Path,
    )
    _repeatable(option, "-I", "DIR", "look for headers here", dest="include", type=Path)
    _repeatable(option, "-D", "NAME[=VALUE]", "define this macro in every file", dest="define")
    option("--cuda", metavar="X.Y", help="the toolkit (default: as -p says, else the newest)")
    _switch(option, "--compile", "also compile each .cu file for each target, and report errors")
    option("--nvcc", metavar="PATH", help=f"the nvcc for --compile; {LOOKED_FOR}")
    option("--jobs", metavar="N", type=int, help="compilations at once (default: one for each CPU)")
    option(
        "--baseline", metavar="FILE", type=Path, help="report only findings that are not in FILE"
    )
    option("--write-baseline", metavar="FILE", type=Path, help="save the findings for --baseline")
    option("--format", choices=("text", "json", "sarif"), default="text", help="default: text")
    _repeatable(option, "--ignore", "RULE", "do not report this rule, such as narrow-guard")
    _repeatable(option, "--exclude", "GLOB", "leave out these files or directories")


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
    _repeatable(option, "--allow-missing", "GLOB", "with --require, kernels that a GPU may lack")
    option(
        "--driver",
        metavar="X.Y",
        help="with --require, also fail on PTX that is too new for a driver of this CUDA version",
    )
    _repeatable(
        option,
        "--kernels",
        "GLOB",
        "list the registers, shared memory and stack of all kernels, or of those named",
        nargs="?",
        const="*",
    )
    text = "count the blocks of this size per SM; with --require, one must fit"
    option("--threads", metavar="N", type=int, help=text)
    option(
        "--max-stack", metavar="BYTES", type=size, help="exit with 1 if a kernel needs more stack"
    )
    _switch(option, "--all", "print long lists and names in full")
    _switch(option, "--json", "print JSON")
    option("--cuobjdump", metavar="PATH", help=f"the cuobjdump to run; {LOOKED_FOR}")
    option(
        "--timeout",
        metavar="SECONDS",
        type=float,
        help="the time limit for one call of cuobjdump (default: 20, plus 0.5 for each MiB)",
    )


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
