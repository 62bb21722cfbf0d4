"""Finds and runs the real compilers that witness the tests."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

import pytest

from support.facts import ROOT

TOOLS = ROOT / ".tools"
CUDA = Path(sysconfig.get_path("purelib"), "nvidia", "cu13")
SCRIPTS = Path(sys.executable).parent
STRICT = ["-Wall", "-Wextra", "-Wundef", "-Werror"]
NVCC_STRICT = ["-Werror=all-warnings", f"-Xcompiler={','.join(STRICT)}"]
# Defining its include guard spares nvcc the runtime's header, which it adds to every source.
WITHOUT_RUNTIME = "-D__CUDA_RUNTIME_H__"
CUDA_HEADERS = ["-isystem", CUDA / "include", "-isystem", CUDA / "include" / "cccl"]


are_allowed = False  # conftest.py sets it for each test


def _require_mark():
    assert are_allowed, "this test runs another program; mark it with @pytest.mark.compiler"


def needed(path, what):
    _require_mark()
    if path and Path(path).exists():
        return path
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    return pytest.skip(f"{what} is missing; see docs/development.md")


def nvcc(version="13.5"):
    home = CUDA if version == "13.5" else TOOLS / f"cuda-{version}"
    return needed(home / "bin" / "nvcc", f"nvcc {version}")


def ptxas(version="13.5"):
    directory = CUDA / "bin" if version == "13.5" else TOOLS / f"ptxas-{version}"
    return needed(directory / "ptxas", f"ptxas {version}")


def clang():
    return needed(shutil.which("clang-22"), "clang-22")


def strict_nvcc(version):
    home = CUDA if version == "13.5" else TOOLS / "cuda-12.9/targets/x86_64-linux"
    return [
        nvcc(version),
        *NVCC_STRICT,
        "-isystem",
        home / "include",
        "-Wno-deprecated-gpu-targets",
    ]


def cuda_clang():
    """clang wants a toolkit's layout, and one cuRAND header that it does not use."""
    Path("stubs").mkdir(exist_ok=True)
    Path("stubs/curand_mtgp32_kernel.h").touch()
    layout = [f"--cuda-path={CUDA}", "-isystem", "stubs", "-Wno-unknown-cuda-version"]
    return [clang(), "-x", "cuda", "--cuda-feature=+ptx90", *layout, *CUDA_HEADERS, *STRICT]


def hip_clang(*targets):
    """With no ROCm, and none of HIP's headers."""
    offloads = [f"--offload-arch={each}" for each in targets]
    return [clang(), "-x", "hip", "-nogpulib", "-nogpuinc", *offloads, *STRICT]


def hip_headers():
    """Debian's are of HIP 5.2, and need two things that clang 22 no longer gives them."""
    needed("/usr/include/hip/hip_runtime.h", "libamdhip64-dev")
    wrapper = ["-include", "__clang_hip_runtime_wrapper.h"]
    return [*wrapper, "-D__HIP_PLATFORM_AMD__", "-D__AMDGCN_WAVEFRONT_SIZE=64"]


def lld():
    """clang needs it to make an object for AMD."""
    return needed(shutil.which("ld.lld-22"), "lld-22")


def llvm(program):
    return needed(shutil.which(f"llvm-{program}-22"), "llvm-22")


def tool(name):
    return needed(TOOLS / name, name)


def attempt(*command, **options):
    """The finished process, with stderr folded into stdout."""
    _require_mark()
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True} | options
    return subprocess.run(list(map(str, command)), check=False, **options)


def run(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, f"{' '.join(map(str, command))}\n{result.stdout[-6000:]}"
    return result.stdout


def gencode(target, kind="sm"):
    bare = target.removeprefix("sm_")
    return f"-gencode=arch=compute_{bare},code={kind}_{bare}"


def defines(macros):
    return [f"-D{name}={value}" for name, value in macros.items()]


def host_program(directory, source, *flags):
    """Builds C++ text, or a file, with g++."""
    if isinstance(source, str):
        (directory / "program.cpp").write_text(source)
        source = directory / "program.cpp"
    run(
        "g++",
        "-std=c++14",
        "-O1",
        *STRICT,
        "-x",
        "c++",
        source,
        *flags,
        "-o",
        directory / "program",
    )
    return directory / "program"


def images(binary):
    """What cuobjdump finds in a fat binary, as S86 for a cubin and P86 for PTX."""
    cuobjdump = needed(CUDA / "bin" / "cuobjdump", "cuobjdump")
    found = set()
    kind = None
    for line in run(cuobjdump, "--all-fatbin", "--dump-resource-usage", binary).splitlines():
        if line.startswith("Fatbin"):
            kind = "S" if "elf" in line else "P"
        elif line.startswith("arch = sm_"):
            found.add(kind + line.removeprefix("arch = sm_"))
    return found


@cache
def _nvrtc():
    ctypes.CDLL(str(needed(CUDA / "lib" / "libnvrtc-builtins.so.13.5", "NVRTC")))
    return ctypes.CDLL(str(CUDA / "lib" / "libnvrtc.so.13"))


def nvrtc(source, *options):
    """Compiles, and returns the status and the log."""
    _require_mark()
    library, program, size = _nvrtc(), ctypes.c_void_p(), ctypes.c_size_t()
    library.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"unit.cu", 0, None, None)
    encoded = (ctypes.c_char_p * len(options))(*(str(each).encode() for each in options))
    status = library.nvrtcCompileProgram(program, len(options), encoded)
    library.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    library.nvrtcGetProgramLog(program, log)
    library.nvrtcDestroyProgram(ctypes.byref(program))
    return status, log.value.decode()


def planned_images(cuda, *flags):
    """What nvcc would embed, from its dry run; None if it refuses. L90 is LTO code."""
    plan = attempt(nvcc(cuda), "-dryrun", "-fatbin", *flags, "-x", "cu", os.devnull)
    letters = {"elf": "S", "ptx": "P", "nvvm": "L"}
    found = re.findall(r"kind=(\w+),sm=(\w+)", plan.stdout)
    return None if plan.returncode else {letters[kind] + target for kind, target in found}


def as_gencode(image):
    """The option for an image of images.csv."""
    letter, target, source = re.fullmatch(r"([SP])(\w+)/?(\w*)", image).groups()
    kind = "sm" if letter == "S" else "compute"
    return f"-gencode=arch=compute_{source or target},code={kind}_{target}"


PTX_KERNEL = """.visible .entry k{index}(.param .u64 a) {entry_directives} {{
.reg .b64 g, d<4>; .reg .b32 s, bar, r<8>; .reg .f32 f<8>; .reg .b16 h; .reg .b8 q; .reg .pred p;
.shared .align 128 .b8 tile[256];
ld.param.u64 g, [a]; mov.u32 s, tile; add.u32 bar, s, 128;
{ptx}
ret;
}}
"""
ISA = {"11.8": "7.8", "12.0": "8.0", "12.9": "8.8", "13.5": "9.5"}


def assemble(cuda, target, rows):
    """Gives ptxas a kernel for each row like those of features.csv, each on a line of its own."""
    kernels = (PTX_KERNEL.format(index=index, **row) for index, row in enumerate(rows))
    header = f".version {ISA[cuda]}\n.target {target}\n.address_size 64\n"
    Path("k.ptx").write_text(header + "\n".join(" ".join(each.split()) for each in kernels))
    return attempt(ptxas(cuda), f"-arch={target}", "k.ptx")


def assembles(cuda, target, rows):
    """Whether ptxas takes them all with no warning."""
    result = assemble(cuda, target, rows)
    return (result.returncode, result.stdout) == (0, "")
