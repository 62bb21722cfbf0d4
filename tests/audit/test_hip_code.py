"""Code that only HIP compiles is not judged by NVIDIA's limits."""

import json

import pytest

KERNEL = "__global__ void __launch_bounds__(1024, 4) k() { __shared__ char tile[65536]; }\n"


def test_the_kernel_is_a_fault_on_nvidia(audit):
    assert audit(KERNEL, "--targets=8.0")
    assert audit(f"#ifdef USE_ROCM\n#include <hip/hip_fp16.h>\n#endif\n{KERNEL}", "--targets=8.0")
    assert audit(f"#if !ARCHGEN_AMD\n{KERNEL}#endif", "--targets=8.0")


@pytest.mark.parametrize(
    "guard",
    [
        "#ifdef USE_ROCM",
        "#if defined(GGML_USE_HIP)",
        "#ifdef __HIP_PLATFORM_AMD__",
        "#if defined(__gfx90a__) || defined(__HIPCC__)",
        "#if HIP_VERSION >= 60000000",
        "#if ARCHGEN_AMD",
        "#if ARCHGEN_HAS_MFMA",
        "#if ARCHGEN_WARP_SIZE == 64",
    ],
)
def test_behind_a_guard(audit, guard):
    assert audit(f"{guard}\n{KERNEL}#endif\n", "--targets=8.0") == []


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("a.hip", ""),
        ("a.cu", "#include <hip/hip_runtime.h>\n"),
        ("a.cuh", "__device__ int lane() { return __builtin_amdgcn_mbcnt_lo(~0u, 0); }\n"),
    ],
)
def test_a_whole_file_is_left_out_and_counted(cli, write, name, start):
    write(f"src/{name}", start + KERNEL)
    said = "1 file left out as HIP only"
    assert said in cli("audit", "src", "--targets=8.0", status=2).err
    assert said in cli("audit", f"src/{name}", "--targets=8.0").err  # as a hook names it
    write("src/b.cu", "")
    assert said in cli("audit", "src", "--targets=8.0").err


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("hipcc --offload-arch=gfx942", 0),
        ("clang++ -x hip", 0),
        ("nvcc -arch=sm_80 -D__HIP_PLATFORM_NVIDIA__", 1),
    ],
)
def test_the_command_decides(cli, write, command, status):
    write("a.cu", f"#include <hip/hip_runtime.h>\n{KERNEL}" if status else KERNEL)
    write("compile_commands.json", json.dumps([{"file": "a.cu", "command": f"{command} a.cu"}]))
    cli("audit", "a.cu", "-p", ".", status=status)


def test_amds_feature_macros_are_checked_too(audit):
    assert "always defined" in audit("#ifdef ARCHGEN_HAS_MFMA\n#endif")[0]["message"]
    assert "ARCHGEN_HAS_MFMA" in audit("#if ARCHGEN_HAS_MFMAA\n#endif")[0]["message"]
