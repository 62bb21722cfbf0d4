"""The rules for faults that compile cleanly, and the idioms that they must leave alone."""

import pytest

TARGETS = "--targets=7.5;8.0;9.0;12.0"
HOPPER = "#if __CUDA_ARCH__ >= 900\n*x = 1;\n#endif\n"
TILE = "#if __CUDA_ARCH__ >= 800\nconst int kTile = 128;\n#else\nconst int kTile = 64;\n#endif\n"
OPT_IN = "cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 128 * 1024);"


def launched(body, check="", before=""):
    host = f"void run(const cudaDeviceProp& gpu, int* x) {{\n{check}\nk<<<1, 32>>>(x);\n}}"
    return f"{before}\n__global__ void k(int* x) {{\n{body}\n}}\n{host}"


def fallback(otherwise):
    branches = f"#if __CUDA_ARCH__ >= 800\nreturn fast(a);\n#else\n{otherwise}\n#endif"
    return f"__device__ int f(int a) {{\n{branches}\n}}"


def reduction(condition):
    code = 'asm("redux.sync.add.s32 %0, %0, -1;" : "+r"(a));'
    return f"__device__ void f(int& a) {{\n#if {condition}\n{code}\n#else\na = slow(a);\n#endif\n}}"


@pytest.mark.parametrize(
    ("text", "rule", "targets"),
    [
        (f"void f(int* x) {{\n{HOPPER}}}", "host-arch-test", "90 120"),
        (f"struct A {{ void f(int* x) {{\n{HOPPER}}} }};", "host-arch-test", "90 120"),
        ("#if __CUDA_ARCH__ < 700\n#error old\n#endif", "host-arch-test", "75 80 90 120"),
        (TILE + "void f() { k<<<1, kTile>>>(); }", "launch-constant", "80 90 120"),
        (
            TILE + "void f(int n) { dim3 grid(n / kTile); k<<<grid, 32>>>(); }",
            "launch-constant",
            "80 90 120",
        ),
        (launched(HOPPER), "empty-kernel", "75 80"),
        (launched(HOPPER, "if (gpu.major < 8) return;"), "empty-kernel", "80"),
        (
            launched(
                "#if __CUDA_ARCH__ == 900\n*x = 1;\n#else\n__trap();\n#endif",
                "if (gpu.major < 9) return;",
            ),
            "empty-kernel",
            "120",
        ),
        (launched("*x = f(*x);", before=fallback("return 0;")), "constant-fallback", "75"),
        (reduction("__CUDA_ARCH__ > 800"), "narrow-guard", "80"),
        (reduction("__CUDA_ARCH__ >= 800 && __CUDA_ARCH__ < 1200"), "narrow-guard", "120"),
        (launched("*x = 1;", f"if (gpu.major < 8) return;\n{OPT_IN}"), "shared-memory", "120"),
        (
            launched("__shared__ float tile[128][128];\n*x = tile[*x][0];"),
            "shared-memory",
            "75 80 90 120",
        ),
    ],
)
def test_faults(audit, text, rule, targets):
    found = [(each["rule"], each["targets"]) for each in audit(text, TARGETS)]
    assert found == [(rule, [f"sm_{each}" for each in targets.split()])]


@pytest.mark.parametrize(
    "text",
    [
        f"__host__ __device__ void f(int* x) {{\n{HOPPER}}}",
        f"MY_GLOBAL void f(int* x) {{\n{HOPPER}}}",
        f"#define MY_DEVICE __device__\nMY_DEVICE void f(int* x) {{\n{HOPPER}}}",
        f"void f(int* x) {{ each([=] __device__(int) {{\n{HOPPER}}}); }}",
        "void f() {\n#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800\ng();\n#endif\n}",
        "#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700\n#error old\n#endif",
        TILE + "__global__ void k(int* x) { *x = kTile; }\nvoid f() { k<<<1, 32>>>(0); }",
        launched(HOPPER, "if (gpu.major < 9) return;"),
        launched(HOPPER, 'TORCH_CHECK(gpu.major >= 9, "needs Hopper");'),
        launched(HOPPER, "const int cc = gpu.major * 10 + gpu.minor;\nif (cc < 90) throw 1;"),
        launched(HOPPER, "if (!is_supported(gpu)) return;"),
        launched(f"{HOPPER}x[1] = 2;"),
        launched("*x = f(*x);", "if (gpu.major < 8) return;", fallback("return 0;")),
        launched("*x = f(*x);", before=fallback("return slow(a);")),
        reduction("__CUDA_ARCH__ >= 800"),
        reduction("__CUDA_ARCH__ >= 900"),
        launched("*x = 1;", f"if (gpu.sharedMemPerBlockOptin < 128 * 1024) return;\n{OPT_IN}"),
        launched("__shared__ float tile[96][128];\n*x = tile[*x][0];"),
    ],
)
def test_idioms_that_are_fine(audit, text):
    assert audit(text, TARGETS) == audit(text) == []


@pytest.mark.parametrize("number", [100, 110, 120])
def test_a_blackwell_number_without_its_zero(audit, number):
    (finding,) = audit(f"#if __CUDA_ARCH__ == {number}\n#endif")
    assert f"{number}0" in finding["mend"]


def test_guards_that_one_switch_fixes_are_one_finding(audit):
    switch = "#if __CUDA_ARCH__ == 900\n#define FAST\n#endif\n"
    uses = "\n".join(reduction("defined(FAST)").replace(" f(", f" f{n}(") for n in range(5))
    (finding,) = audit(switch + uses, TARGETS)
    assert "and there are 4 more that test FAST" in finding["message"]


def test_a_header_answers_for_the_kernels_that_it_offers(cli, write):
    kernel = "template <class T> __global__ void k(__grid_constant__ const T x) {}\n"
    write("a.cu", kernel)
    cli("audit", "a.cu", "--targets=6.1")
    write("a.cuh", kernel)  # as for a JIT compiler
    cli("audit", "a.cuh", "--targets=6.1", status=1)
    write("a.cuh", kernel + "template <class T> void run(T x) { k<<<1, 1>>>(x); }")
    assert "__grid_constant__" in cli("audit", "a.cuh", "--targets=6.1", status=1).out


@pytest.mark.parametrize(
    ("arch", "shape", "count"),
    [(700, "m8n8k4", 0), (750, "m8n8k4", 0), (750, "m16n8k8", 1)],
)
def test_voltas_shape_is_not_advised_for_later_chips(audit, arch, shape, count):
    text = f"""
#if __CUDA_ARCH__ == {arch}
#define ONE_CHIP_MMA
#endif
__global__ void k() {{
#if defined(ONE_CHIP_MMA)
  asm("mma.sync.aligned.{shape}.row.col.f32.f16.f16.f32 {{%0}};");
#else
  slow();
#endif
}}
"""
    assert len(audit(text, "--targets=7.0;7.5;8.0", rule="narrow-guard")) == count
