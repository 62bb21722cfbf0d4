"""The CUTLASS presets, against CUTLASS's own two headers."""

import hashlib
import re
import shutil

import pytest
from support.compilers import (
    CUDA_HEADERS,
    WITHOUT_RUNTIME,
    defines,
    gencode,
    host_program,
    nvcc,
    run,
    tool,
)
from support.facts import (
    CUDA_SOURCES,
    PRESETS,
    TARGETS,
    macros_of,
    number,
    table,
    targets_of,
    toolkit_macros,
)

pytestmark = pytest.mark.compiler

EACH_PRESET = pytest.mark.parametrize("preset", ["cutlass", "cutlass-4.9"])
COMPARED = re.compile(
    r"(?m)^#define ((?:CUTLASS_ARCH|CUDA_OVERSIZED|CUTLASS_ENABLE|CUTLASS_C).*?) ?$"
)


def both(preset):
    """Include flags for the original, and for ours ahead of it."""
    original = [f"-I{tool(preset) / 'include'}"]
    return original, [f"-I{PRESETS / preset}", *original]


def assert_same_macros(preset, *command):
    theirs, ours = (set(COMPARED.findall(run(*command, *flags))) for flags in both(preset))
    assert len(theirs) > 4
    assert ours == theirs


@EACH_PRESET
@pytest.mark.parametrize("target", targets_of("13.5"))
def test_macros_agree_under_nvcc(write, preset, target):
    source = write("unit.cu", '#include "cutlass/arch/config.h"')
    assert_same_macros(
        preset, nvcc(), "-E", "-Xcompiler=-dM", WITHOUT_RUNTIME, gencode(target), source
    )


@EACH_PRESET
@pytest.mark.parametrize(
    "cuda", ["11.7", "11.8", "12.0", "12.2", "12.3", "12.8", "12.9", "13.3", "13.4"]
)
def test_macros_agree_on_other_toolkits_and_clang(write, preset, cuda):
    # The rest of platform.h is slow to read and has no bearing on these macros.
    write("stub/cutlass/platform/platform.h", '#include "cutlass/detail/helper_macros.hpp"')
    source = write("unit.cpp", '#include "cutlass/arch/config.h"')
    gcc = ["g++", "-E", "-dM", "-Istub", "-DCUTLASS_USE_CUDA_STD_CMATH=0", source]
    passes = [{}] + [macros_of(name) for name in targets_of(cuda) if number(name) >= 89]
    for macros in passes:
        if cuda < "12.9":
            macros = {name: value for name, value in macros.items() if "SPECIFIC" not in name}
        assert_same_macros(preset, *gcc, *defines(macros | toolkit_macros(cuda) | {"__NVCC__": 1}))
    for target in (
        name for name in targets_of(cuda) if name[-1] == "a" and TARGETS[name]["clang22_macros"]
    ):
        macros = macros_of(target, "clang22") | toolkit_macros(cuda) | {"CUTLASS_CLANG_CUDA": 1}
        assert_same_macros(preset, *gcc, *defines(macros))


@pytest.mark.slow
@EACH_PRESET
@pytest.mark.parametrize(
    ("target", "instruction"),
    [("sm_80", "mma.sync"), ("sm_90a", "wgmma.mma_async"), ("sm_100a", "tcgen05.mma")],
)
def test_a_gemm_compiles_to_the_same_ptx(project, preset, target, instruction):
    flags = ["-std=c++17", "--expt-relaxed-constexpr", "-Iinclude", f"-DSM={number(target)}"]

    def compile_gemm(*trees):
        for tree in trees:
            shutil.copytree(tree, "include", dirs_exist_ok=True)
        run(nvcc(), "-ptx", gencode(target, "compute"), *flags, CUDA_SOURCES / "gemm.cu")
        # Internal names hold a hash of the source's path.
        return re.sub(
            r"[0-9a-f]{8}_\d+_gemm_cu_[0-9a-f]{8}", "", (project / "gemm.ptx").read_text()
        )

    original = tool(preset) / "include"
    ours = compile_gemm(original, PRESETS / preset)
    assert instruction in ours
    # Another host compiler may give other PTX than was recorded; then the original is built too.
    recorded = {(row["preset"], row["target"]): row["sha256"] for row in table("gemm_ptx")}
    if hashlib.sha256(ours.encode()).hexdigest() != recorded[preset, target]:
        assert ours == compile_gemm(original)


@EACH_PRESET
def test_an_unroll_macro_keeps_a_loop_on_its_line(write, project, preset):
    source = """#include "cutlass/detail/helper_macros.hpp"
__global__ void k(volatile int* out) {
  CUTLASS_PRAGMA_UNROLL for (int i = 0; i < 5; ++i) out[i] = i;
}"""
    run(nvcc(), "-ptx", *both(preset)[1], write("k.cu", source))
    assert (project / "k.ptx").read_text().count("st.volatile") == 5


def test_the_namespace_can_be_renamed_and_family_stays_exact(project):
    source = """#include "cutlass/detail/helper_macros.hpp"
namespace cutlass { int answer = 0; }
static_assert(CUDA_ARCH_FAMILY(1030) && !CUDA_ARCH_FAMILY(1000), "");
static_assert(!CUDA_ARCH_CONDITIONAL(1030), "");
int main() { return cutlass_mine::answer; }"""
    flags = [*defines(macros_of("sm_103f")), "-DCUTLASS_NAMESPACE=mine", *CUDA_HEADERS]
    assert run(host_program(project, source, *both("cutlass")[1], *flags)) == ""
