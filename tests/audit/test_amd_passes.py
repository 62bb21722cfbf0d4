"""With AMD's targets, the audit agrees with clang about builtins, macros and LDS."""

import pytest
from support.compilers import attempt, clang

TARGETS = ("gfx906", "gfx90a", "gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1201")
PRELUDE = """\
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
struct Any {
  volatile void* at;
  template <class T> __attribute__((device)) operator T() { return *(T*)at; }
  template <class T> __attribute__((device)) void operator=(T value) { *(volatile T*)at = value; }
};
"""
CALLS = (
    "fdot2_f32_bf16(x, x, x, false)",
    "sdot8(x, x, x, false)",
    "sudot8(true, x, true, x, x, false)",
    "dot4_f32_bf8_bf8(x, x, x)",
    "mfma_f32_32x32x8f16(x, x, x, 0, 0, 0)",
    "mfma_f32_32x32x8bf16_1k(x, x, x, 0, 0, 0)",
    "mfma_f64_4x4x4f64(x, x, x, 0, 0, 0)",
    "mfma_i32_32x32x16_i8(x, x, x, 0, 0, 0)",
    "mfma_f32_32x32x4_xf32(x, x, x, 0, 0, 0)",
    "mfma_f32_32x32x16_bf8_fp8(x, x, x, 0, 0, 0)",
    "mfma_f32_32x32x16_bf16(x, x, x, 0, 0, 0)",
    "smfmac_f32_32x32x16_f16(x, x, x, x, 0, 0)",
    "wmma_f32_16x16x16_bf16_w32(x, x, x)",
    "wmma_f32_16x16x16_bf16_w32_gfx12(x, x, x)",
    "cvt_pk_f32_bf8(x, false)",
    "cvt_scalef32_pk_f32_fp4(x, x, 0)",
)


def refusing(write, text):
    """The targets for which clang does not compile it."""
    write("witness.hip", PRELUDE + text)
    command = (clang(), "-x", "hip", "-nogpulib", "-nogpuinc", "--cuda-device-only", "-O1", "-S")
    quiet = ("-fno-crash-diagnostics", "-o", "witness.s", "witness.hip")
    return [x for x in TARGETS if attempt(*command, f"--offload-arch={x}", *quiet).returncode]


def reported(audit, text):
    found = audit(text, f"--targets={';'.join(TARGETS)}")
    return [target for each in found for target in each["targets"]]


@pytest.mark.compiler
@pytest.mark.parametrize(
    "text",
    [
        *(f"__global__ void k(Any x) {{ x = __builtin_amdgcn_{each}; }}" for each in CALLS),
        "__global__ void k(int* x) { __shared__ volatile int t[20000]; t[*x] = 1; *x = t[x[1]]; }",
        *(
            f"__global__ void k(Any x) {{\n#if {guard}\nx = __builtin_amdgcn_{CALLS[9]};\n#endif\n"
            "x = 1;\n}"
            for guard in (
                "defined(__GFX9__)",
                "defined(__GFX10__) || defined(__gfx942__)",
                "__HIP_DEVICE_COMPILE__ && !__GFX11__ && !defined(__AMDGCN_WAVEFRONT_SIZE)",
            )
        ),
    ],
)
def test_the_audit_names_the_targets_that_clang_refuses(audit, write, text):
    refused = refusing(write, text)
    assert 0 < len(refused) < len(TARGETS)
    assert reported(audit, text) == refused


def test_each_vendor_gets_its_own_branch(audit):
    branches = "#ifdef USE_ROCM\n*x = __builtin_amdgcn_sdot4(*x, *x, 0, 0);\n"
    branches += "#else\n*x = __dp4a(*x, *x, 0);"
    found = audit(f"__global__ void k(int* x) {{\n{branches}\n#endif\n}}", "--targets=6.0;gfx1100")
    assert [(x["line"], x["targets"]) for x in found] == [(3, ["gfx1100"]), (5, ["sm_60"])]


def test_a_size_that_no_wave_has_is_no_wave_size(audit):
    assert audit("constexpr int thread_wave_size = 256;", "--targets=gfx1100") == []
    assert audit("constexpr int kWarpSize = 64;", "--targets=gfx1100")


@pytest.mark.parametrize(
    ("body", "is_found"),
    [
        ("k<<<1, warpSize>>>();", True),
        ("dim3 block(LANES);", True),
        ("k<<<1, gpu.warpSize>>>();", False),
        ("int warpSize = gpu.warpSize; k<<<1, warpSize>>>();", False),
    ],
)
def test_the_host_has_no_wave_size(audit, body, is_found):
    found = audit(f"#define LANES warpSize\nvoid f(Gpu gpu) {{ {body} }}", "--targets=gfx1100")
    assert [each["rule"] for each in found] == ["launch-constant"] * is_found


def test_a_file_with_ptx_is_not_judged_for_amd(cli, write):
    launch = "void f() { k<<<1, 32, 96 * 1024>>>(); }"
    write("a.cu", f'__global__ void k() {{ asm("cp.async.wait_all;"); }}\n{launch}')
    assert "not for AMD" in cli("audit", "a.cu", "--targets=8.0;gfx942").err
    write("a.cu", f'__global__ void k() {{ asm("s_waitcnt 0"); }}\n{launch}')
    cli("audit", "a.cu", "--targets=gfx942", status=1)
