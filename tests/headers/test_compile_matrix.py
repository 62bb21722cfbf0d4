"""Every header and preset, under every compiler, with warnings as errors.

Whole headers are compiled for one target of each kind. What differs between the others is the
value of macros, and that is checked on every target.
"""

from typing import NamedTuple

import pytest
from support.compilers import (
    CUDA,
    CUDA_HEADERS,
    STRICT,
    WITHOUT_RUNTIME,
    clang,
    cuda_clang,
    gencode,
    nvrtc,
    run,
    strict_nvcc,
    tool,
)
from support.facts import (
    CUDA_SOURCES,
    GENERATED,
    PRESETS,
    SM_130,
    TARGETS,
    features_of,
    limit,
    number,
    targets_of,
)

pytestmark = pytest.mark.compiler


class Header(NamedTuple):
    path: str
    use: str
    standard: int
    needs_runtime: bool = False


HEADERS = [
    Header("arch.h", "ARCH", 11),
    Header("launch_bounds.h", "LAUNCH_BOUNDS", 11),
    Header("macros.h", "MACROS", 11),
    Header("tma_constants.h", "TMA_CONSTANTS", 11),
    Header("tma.h", "TMA", 14),
    Header("occupancy.h", "OCCUPANCY", 14),
    Header("device.h", "DEVICE", 14, needs_runtime=True),
    Header("target_features.h", "TARGET_FEATURES", 14),
    Header("loaded_target.h", "LOADED_TARGET", 14, needs_runtime=True),
    Header("tensor_map.h", "TENSOR_MAP", 14, needs_runtime=True),
    Header("presets/vllm/launch_bounds_utils.h", "VLLM", 11, needs_runtime=True),
    Header("presets/trtllm/trtllm/gen/CommonUtils.h", "TRTLLM", 11),
    Header("presets/thrust/thrust/experimental/arch.h", "THRUST", 14, needs_runtime=True),
    Header("presets/comfy/utils.cuh", "COMFY", 17, needs_runtime=True),
]
CUTLASS = {
    preset: [
        Header(f"presets/{preset}/cutlass/detail/helper_macros.hpp", "CUTLASS", 17),
        Header(f"presets/{preset}/cutlass/arch/config.h", "CUTLASS", 17),
    ]
    for preset in ("cutlass", "cutlass-4.9")
}
EACH_HEADER = pytest.mark.parametrize(
    "header", HEADERS + CUTLASS["cutlass"] + CUTLASS["cutlass-4.9"], ids=lambda header: header.path
)
EACH_CUTLASS = pytest.mark.parametrize("preset", CUTLASS)
STUBBED = """algorithm atomic cassert cmath cstddef cstdint cstdio cstdlib cstring mutex
    stdexcept string type_traits utility stdlib.h string.h cutlass/platform/platform.h"""


def unit(headers, name="first"):
    """Includes each header twice, and uses it."""
    lines = [f'#include "{each.path}"\n' * 2 + f"#define USE_{each.use}\n" for each in headers]
    return "".join(lines) + f'#define UNIT {name}\n#include "uses.h"\n'


def includes(headers, generated=GENERATED):
    flags = [f"-I{generated}", f"-I{CUDA_SOURCES}"]
    for preset in (name for name in CUTLASS if CUTLASS[name][1] in headers):
        flags += [f"-I{PRESETS / preset}", "-isystem", tool(preset) / "include"]
    return flags


def expectations(target):
    return [
        f"-DEXPECTED_THREADS={limit(target, 'max_threads_per_sm')}",
        f"-DEXPECTED_SETMAXNREG={int('setmaxnreg' in features_of(target))}",
        f"-DEXPECTED_A={int(target.endswith('a'))}",
    ]


def macro_checks(preset, target):
    """A unit that fails to preprocess unless the headers' macros are right for the target."""
    is_a = int(target.endswith("a"))
    return f"""#define CUTLASS_USE_CUDA_STD_CMATH 0
#include "launch_bounds.h"
#include "presets/{preset}/cutlass/detail/helper_macros.hpp"
#if __CUDA_ARCH__ != {number(target) * 10} \\
  || ARCHGEN_MAX_THREADS_PER_SM != {limit(target, "max_threads_per_sm")} \\
  || ARCHGEN_HAS_SETMAXNREG != {int("setmaxnreg" in features_of(target))} \\
  || ARCHGEN_ARCH_SPECIFIC(__CUDA_ARCH__) != {is_a} \\
  || ARCHGEN_ARCH_SPECIFIC(900) != ARCHGEN_HAS_WGMMA \\
  || (ARCHGEN_IN_FAMILY(1000) && !ARCHGEN_HAS_TCGEN05) \\
  || CUDA_ARCH_CONDITIONAL(__CUDA_ARCH__) != {is_a} \\
  || CUDA_ARCH_CONDITIONAL_OR_FAMILY(10)
#  error "a macro is wrong"
#endif
"""


@EACH_CUTLASS
@pytest.mark.parametrize(
    ("version", "target"), [(cuda, x) for cuda in ("13.5", "12.9") for x in targets_of(cuda)]
)
def test_the_macros_under_nvcc_on_every_target(write, preset, version, target):
    flags = ["-E", "-o", "unit.i", WITHOUT_RUNTIME, gencode(target), "-std=c++17", f"-I{GENERATED}"]
    assert run(*strict_nvcc(version), *flags, write("unit.cu", macro_checks(preset, target))) == ""


@EACH_CUTLASS
@pytest.mark.parametrize("target", targets_of("13.5"))
def test_the_macros_under_nvrtc_on_every_target(write, preset, target):
    write("stubs/cmath", "")  # libcu++'s would take most of the time
    options = [f"-arch=compute_{target[3:]}", "-std=c++17", f"-I{GENERATED}", "-default-device"]
    headers = [f"-I{each}" for each in ("stubs", CUDA / "include")]
    assert nvrtc(macro_checks(preset, target), *options, *headers) == (0, "")


@pytest.mark.parametrize("target", [x for x in targets_of("13.5") if TARGETS[x]["clang22_macros"]])
def test_the_macros_under_cuda_clang_on_every_target(write, target):
    flags = ["-E", "-o", "u.i", "--cuda-device-only", f"--cuda-gpu-arch={target}", f"-I{GENERATED}"]
    assert run(*cuda_clang(), *flags, write("u.cu", macro_checks("cutlass", target))) == ""


@EACH_CUTLASS
@pytest.mark.parametrize(
    ("version", "target"),
    [
        ("13.5", "sm_75"),  # plain, and the oldest in this toolkit
        ("13.5", "sm_90a"),
        ("13.5", "sm_100f"),
        ("13.5", "sm_107"),  # newer than CUTLASS 4.2, and with unusual limits
        ("13.5", "sm_120a"),  # an `a` target in a family
        ("12.9", "sm_50"),  # the oldest of all
        ("12.9", "sm_90a"),
        ("12.9", "sm_101f"),  # renamed since
    ],
)
def test_nvcc_on_each_kind_of_target(write, preset, version, target):
    headers = CUTLASS[preset] + (HEADERS if preset == "cutlass" else [])
    flags = [gencode(target), "-std=c++17", *includes(headers), *expectations(target)]
    assert run(*strict_nvcc(version), "-cubin", *flags, write("unit.cu", unit(headers))) == ""


@EACH_HEADER
def test_each_header_alone_under_nvcc(write, header):
    flags = [gencode("sm_90a"), f"-std=c++{header.standard}", *includes([header])]
    assert run(*strict_nvcc("13.5"), "-c", *flags, write("unit.cu", unit([header]))) == ""


@EACH_HEADER
def test_each_header_alone_in_a_cpp_file_given_to_nvcc(write, header):
    flags = [f"-std=c++{header.standard}", *includes([header])]
    assert run(*strict_nvcc("13.5"), "-c", *flags, write("unit.cpp", unit([header]))) == ""


@EACH_HEADER
def test_each_header_alone_under_gcc(write, header):
    runtime = CUDA_HEADERS if header.needs_runtime or header.use == "CUTLASS" else []
    flags = [f"-std=c++{header.standard}", "-pedantic", "-Wshadow", *STRICT, *includes([header])]
    assert run("g++", "-c", *flags, *runtime, write("unit.cpp", unit([header]))) == ""


@pytest.mark.parametrize("compiler", ["g++", "nvcc", "clang"])
def test_every_header_without_exceptions(write, compiler):
    command = {
        "g++": lambda: ["g++", "-x", "c++", *STRICT, *CUDA_HEADERS, "-fno-exceptions"],
        "nvcc": lambda: [*strict_nvcc("13.5"), gencode("sm_90a"), "-Xcompiler=-fno-exceptions"],
        "clang": lambda: [*cuda_clang(), "--cuda-gpu-arch=sm_90a", "-fno-exceptions"],
    }[compiler]()
    flags = ["-c", "-std=c++17", *includes(HEADERS)]
    assert run(*command, *flags, write("unit.cu", unit(HEADERS))) == ""


@pytest.mark.parametrize("header", [each for each in HEADERS if not each.needs_runtime], ids=str)
def test_the_light_headers_need_no_other_header(write, header):
    source = write("unit.cpp", f'#include "{header.path}"')
    assert run("g++", "-c", "-nostdinc", *STRICT, f"-I{GENERATED}", source) == ""


@pytest.mark.parametrize(("preset", "version"), [("cutlass", "12.9"), ("cutlass-4.9", "13.5")])
def test_two_units_link_under_rdc(write, preset, version):
    headers = HEADERS + CUTLASS[preset]
    first = write("first.cu", unit(headers) + "int main() {}\n")
    second = write("second.cu", unit(headers, "second"))
    flags = ["-rdc=true", gencode("sm_90a"), "-std=c++17", *includes(headers)]
    assert run(*strict_nvcc(version), *flags, first, second) == ""


@pytest.mark.parametrize("preset", [None, *CUTLASS])
@pytest.mark.parametrize("target", ["sm_75", "sm_90a", "sm_100f", "sm_120a"])
def test_nvrtc_on_each_kind_of_target(preset, target):
    headers = CUTLASS.get(preset) or [each for each in HEADERS if not each.needs_runtime]
    paths = [str(flag) for flag in (*includes(headers), *CUDA_HEADERS) if flag != "-isystem"]
    flags = [path if path.startswith("-I") else f"-I{path}" for path in paths]
    options = [f"-arch=compute_{target[3:]}", "-std=c++17", *flags, *expectations(target)]
    if preset:  # CUTLASS's own platform.h needs it
        options.append("-default-device")
    assert nvrtc(unit(headers), *options) == (0, "")


@pytest.mark.parametrize("target", ["sm_75", "sm_90a", "sm_120a"])  # clang has no `f` target
def test_cuda_clang_on_each_kind_of_target(write, target):
    headers = HEADERS + CUTLASS["cutlass"]
    flags = [f"--cuda-gpu-arch={target}", "-std=c++17", *includes(headers), *expectations(target)]
    assert run(*cuda_clang(), "-c", "-O1", *flags, write("u.cu", unit(headers))) == ""


@EACH_HEADER
def test_each_header_alone_under_cuda_clang(write, header):
    """The host pass of each header alone is left to the three other compilers."""
    device_pass = ["--cuda-gpu-arch=sm_90a", "--cuda-device-only"]
    flags = [*device_pass, "-std=c++17", "-fsyntax-only", *includes([header])]
    assert run(*cuda_clang(), *flags, write("unit.cu", unit([header]))) == ""


@EACH_HEADER
def test_each_header_alone_under_clang_in_msvc_mode(write, header):
    # There is no Windows library here, so stubs stand for it and for CUTLASS's platform.h.
    for name in STUBBED.split():
        write(f"stubs/{name}", '#include "msvc_library.h"')
    stubs = ["-isystem", "stubs", *CUDA_HEADERS, "-DCUTLASS_USE_CUDA_STD_CMATH=0"]
    flags = ["--target=x86_64-pc-windows-msvc", "-std=c++17", *includes([]), *stubs, *STRICT]
    assert run(clang(), "-c", *flags, write("unit.cpp", unit([header]))) == ""


def test_two_renderings_meet_in_one_unit(cli, write):
    cli("render", "--out", "a", "--prefix", "A", "--namespace", "x::a")
    cli(
        "render",
        "--out",
        "b",
        "--prefix",
        "B",
        "--namespace",
        "x",
        "--data",
        write("o.yaml", SM_130),
    )
    source = "".join(
        f'#include "{d}/{h.path}"\n' for d in "ab" for h in HEADERS if "/" not in h.path
    )
    source += """
static_assert(!x::a::arch(130).known && x::a::arch(50).known && !x::arch(50).known, "");
static_assert(x::active_blocks_per_sm(x::arch(130), {16}, 32) == 20, "");
static_assert(x::best_block_size(x::arch(130), {16}) == 640, "");
static_assert(!x::tensor_map_error(x::ragged_tensor_map(0, 0, 16, 8), 130), "");
static_assert(x::a::tensor_map_error(x::a::ragged_tensor_map(0, 0, 16, 8), 130), "");
__global__ void A_LAUNCH_BOUNDS(B_TILE_M) kernel() {}
"""
    assert run(*strict_nvcc("13.5"), "-c", gencode("sm_90"), write("unit.cu", source)) == ""
