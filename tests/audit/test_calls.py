"""Calls that may be taken, constants, and the limits of both."""

import pytest

WAIT = 'asm volatile("griddepcontrol.wait;");'
HELPER = f"__device__ inline void wait() {{ {WAIT} }}\n"
TARGETS = "--targets=8.0;9.0"


@pytest.mark.parametrize(
    "text",
    [
        f"struct F {{ __device__ void operator()() {{ {WAIT} }} }};\n"
        "template <class T> __global__ void k(T f) { f(); }\nvoid run() { k<<<1, 1>>>(F{}); }",
        HELPER + "__global__ void k() { auto f = [] { wait(); }; f(); }",
        HELPER + "void run() { each<<<1, 1>>>([] __device__ () { wait(); }); }",
        HELPER + "__global__ void k() { void (*f)() = wait; f(); }",
        "namespace a::b { " + HELPER + "}\n__global__ void k() { a::b::wait(); }",
        f"struct S {{ static __device__ void go() {{ {WAIT} }} }};\n"
        "template <class T> __global__ void k() { T::go(); }\nvoid f() { k<S><<<1, 1>>>(); }",
        f"struct S {{ __device__ ~S() {{ {WAIT} }} }};\n__global__ void k() {{ S s; }}",
        HELPER + "__device__ void (*table[])() = {wait};",
        HELPER
        + "template <void (*F)()> __global__ void k() { F(); }\nvoid f() { k<wait><<<1, 1>>>(); }",
        HELPER + "__device__ void wait(int) {}\n__global__ void k() { wait(); }",
        HELPER + "template <class T> __global__ void k() { if constexpr (T::kWaits) wait(); }\n"
        "void run() { k<Config><<<1, 1>>>(); }",
        f"struct P {{ __device__ void sync() {{ {WAIT} }} }};\n"
        "__global__ void k(P p) { p.sync(); }",
        HELPER + "template <class T> __global__ void k() { wait(); }\n"
        "template <class T> struct A : B { void run() override { k<T><<<1, 1>>>(); } };\n"
        "B* make() { return new A<int>; }",
        HELPER + "template <class T> __global__ void k() { wait(); }\n"
        "void run(int type) { BY_TYPE(type, T, k<T><<<1, 1>>>();); }",
    ],
)
def test_a_call_that_may_be_taken_is_followed(audit, text):
    (finding,) = audit(text, TARGETS)
    assert (finding["line"], finding["targets"]) == (1, ["sm_80"])


@pytest.mark.parametrize(
    "text",
    [
        HELPER + "__device__ void wait(int) {}\n__global__ void k() { wait(1); }",
        HELPER + "__global__ void k(int wait) { use(wait); }",
        HELPER + "__global__ void k(Pipe p) { p.wait(); }",
        HELPER + "constexpr int kA = 2, kB = kA * 2;\n__global__ void k() { if (kB == 3) wait(); }",
        f"struct A {{ __device__ void go() {{ {WAIT} }} }};\n"
        "struct B { __device__ void go() {} };\n"
        "__global__ void k() { B b; b.go(); }",
        f"struct A {{ using Size = int; __device__ void operator()() {{ {WAIT} }} }};\n"
        "using Count = A::Size;\n__global__ void k(Count n) {}",
    ],
)
def test_a_call_that_is_not_taken(audit, text):
    assert audit(text, TARGETS) == []


def test_a_caller_in_doubt_does_not_hide_the_helpers_own_guard(audit):
    helper = f"__device__ inline void wait() {{\n#if __CUDA_ARCH__ >= 800\n{WAIT}\n#endif\n}}\n"
    caller = "__global__ void k() {\n#if LEVEL > 1\nwait();\n#endif\n}"
    assert [each["line"] for each in audit(helper + caller, TARGETS)] == [3]


def test_a_hosts_test_under_a_guard_that_cannot_be_evaluated(audit):
    text = "void f(int* x) {\n#if LEVEL > 1\n#if __CUDA_ARCH__ >= 900\n*x = 1;\n#endif\n#endif\n}"
    assert [each["rule"] for each in audit(text, TARGETS)] == ["host-arch-test"]


@pytest.mark.parametrize(
    ("later", "is_found"),
    [
        ("", True),
        ("size /= 2;", False),
        ("(size) = 1;", False),
        ("int& same = size; same = 1;", False),
        ("int copy = size; copy = 1;", True),
        ("std::tie(size, other) = shape();", False),
        ('asm("mov.u32 %0, 1;" : "=r"(size));', False),
        ('asm volatile("add.u32 %0, %0, %1;" : "+r"(size) : "r"(1) : "memory");', False),
        ('asm volatile("st.u32 [0], %0;" :: "r"(size));', True),
    ],
)
def test_a_local_counts_until_it_is_assigned(audit, later, is_found):
    body = f"int rows = 128; int size = rows * 1024; {later} k<<<1, 32, size>>>();"
    assert bool(audit(f"void run() {{ {body} }}", "--targets=12.0")) == is_found


@pytest.mark.parametrize(
    ("before", "size"),
    [
        ("enum class E { kA = 160, kB = kA * 1024 };", "(int)E::kB"),
        ("struct C { static constexpr int kA = 160, kB = kA << 10; };", "C::kB"),
        ("namespace a::b { constexpr int kib(int n) { return n * 1024; } }", "a::b::kib(160)"),
        ("constexpr int kRows{40'960};", "std::max(kRows * sizeof(float), 64)"),
    ],
)
def test_constants_made_from_constants(audit, before, size):
    (finding,) = audit(f"{before}\nvoid run() {{ k<<<1, 32, {size}>>>(); }}", "--targets=12.0")
    assert "163,840 bytes" in finding["message"]


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("void f() { if (FAST) g(); else h(); }", "host-arch-test"),
        (
            "constexpr int kN = 32 << FAST;\nvoid f() { dim3 b(kN); k<<<1, b>>>(); }",
            "launch-constant",
        ),
        (
            "__global__ void k(int* x) { if (FAST) return; *x = 1; }\nvoid f() { k<<<1, 1>>>(0); }",
            "empty-kernel",
        ),
    ],
)
def test_a_macro_that_differs_between_passes(audit, text, rule):
    macro = "#if __CUDA_ARCH__ >= 900\n#define FAST 1\n#else\n#define FAST 0\n#endif\n"
    assert [(x["rule"], x["targets"]) for x in audit(macro + text, TARGETS)] == [(rule, ["sm_90"])]


def test_a_test_of_the_toolkit_is_no_test_of_the_gpu(audit):
    branches = "#if CUDA_VERSION >= 13000\n*x = 1;\n#elif LEVEL\n*x = 2;\n#else\n*x = 3;\n#endif"
    assert audit(f"void f(int* x) {{\n{branches}\n}}", "--targets=7.5;8.0") == []


def test_a_long_chain_of_calls(cli, write):
    def chain(length):
        calls = (f"__device__ inline void f{n + 1}() {{ f{n}(); }}\n" for n in range(length))
        first = f"__device__ inline void f0() {{ {WAIT} }}\n"
        write("a.cu", f"{first}{''.join(calls)}__global__ void k() {{ f{length}(); }}")

    chain(150)
    cli("audit", "a.cu", TARGETS, status=1)
    chain(250)
    assert "not all callers of 1 function were followed" in cli("audit", "a.cu", TARGETS).err


def test_a_unit_with_very_many_files_is_counted(cli, write):
    def summary(headers):
        for number in range(headers):
            write(f"src/{number}.h", f"constexpr int k{number} = 1;")
        write("src/a.cu", "".join(f'#include "{number}.h"\n' for number in range(headers)))
        return cli("audit", "src", TARGETS).err

    assert "large unit" not in summary(149)
    assert "not all names were looked up in 1 large unit" in summary(150)


def test_a_name_that_many_headers_declare_is_counted(cli, write):
    for number in range(13):
        write(f"src/{number}.h", f"struct S{number} {{ static constexpr int kSize = 1024; }};")
    includes = "".join(f'#include "{number}.h"\n' for number in range(13))
    write("src/a.cu", includes + "__global__ void __launch_bounds__(S0::kSize, 4) k() {}")
    assert "not all names were looked up in 1 large unit" in cli("audit", "src", TARGETS).err


def test_a_name_that_many_headers_spell_is_counted(cli, write):
    for number in range(15):
        write(f"src/{number}.h", f"__device__ inline void f{number}() {{ wait(); }}")
    includes = "".join(f'#include "{number}.h"\n' for number in range(15))
    write("src/wait.h", HELPER)
    write("src/a.cu", f'#include "wait.h"\n{includes}__global__ void k() {{ f3(); }}')
    assert "not all callers of 1 function" in cli("audit", "src", TARGETS).err


def test_a_header_is_followed_anew_in_a_unit_that_calls_it(cli, write):
    write("src/wait.h", HELPER)
    write("src/kernel.h", '#include "wait.h"\n__global__ void k() { wait(); }')
    write("src/a.cu", '#include "wait.h"')
    write("src/b.cu", '#include "kernel.h"')
    assert "by k -> wait" in cli("audit", "src", TARGETS, status=1).out


def test_a_header_that_no_target_surely_reaches_is_judged_alone(cli, write):
    write("src/a.cu", '#if LEVEL > 1\n#include "kernel.cuh"\n#endif')
    write("src/kernel.cuh", f"__global__ void k() {{ {WAIT} }}")
    cli("audit", "src", TARGETS, status=1)


def test_a_body_that_cannot_be_parsed_is_unknown(cli, write):
    body = "#if __CUDA_ARCH__ >= 900\n*x = 1;\n#else\n@ ] what ) is < this;\n#endif"
    write("a.cu", f"__global__ void k(int* x) {{\n{body}\n}}\nvoid f() {{ k<<<1, 1>>>(0); }}")
    assert "1 function could not be parsed" in cli("audit", "a.cu", TARGETS).err


def test_a_kernel_template_in_a_header_counts_though_only_a_jit_launches_it(cli, write):
    write("k.cuh", HELPER + "template <int N> __global__ void k() { wait(); }")
    write("all.cu", '#include "k.cuh"')
    result = cli("audit", "all.cu", "k.cuh", TARGETS, "--format=json", status=1)
    assert [each["file"] for each in result.json()] == ["k.cuh"]


@pytest.mark.parametrize(
    ("use", "count"),
    [
        ("__global__ void k(New a, Old* b) { a.go(); }", 1),
        ("__global__ void k(New a, Old* b) { b[0].go(); }", 0),
        ("__global__ void k(Old b) { b.go(); }\nvoid bind(M m) { py::class_<New>(m); }", 0),
    ],
)
def test_a_member_is_told_from_its_namesake_in_another_class(audit, use, count):
    classes = f"struct New {{ __device__ void go() {{ {WAIT} }} }};\n"
    classes += "struct Old { __device__ void go() {} };\n"
    assert len(audit(classes + use, TARGETS)) == count


def test_a_constant_of_its_own_namespace_hides_its_namesakes(audit):
    kernel = "__global__ void __launch_bounds__(kBlock, 4) k() {}"
    text = "".join(
        f"namespace n{size} {{ constexpr int kBlock = {size}; {kernel} }}\n" for size in (128, 512)
    )
    assert [each["line"] for each in audit(text, "--targets=8.9")] == [2]


def test_a_kernel_is_judged_by_the_unit_that_launches_it(cli, write):
    write("src/k.cuh", "__global__ void k(int* x) {\n#if __CUDA_ARCH__ < 900\n*x = 1;\n#endif\n}")
    write("src/a.cu", '#include "k.cuh"')
    cli("audit", "src", TARGETS, status=1)
    launch = "void run(cudaDeviceProp gpu) { if (gpu.major < 9) k<<<1, 1>>>(0); }"
    write("src/b.cu", f'#include "k.cuh"\n{launch}')
    cli("audit", "src", TARGETS)


@pytest.mark.parametrize(("test", "count"), [("__CUDA_ARCH__ >= oldest<F>()", 0), ("F::kOn", 1)])
def test_asking_about_a_functor_does_not_call_it(audit, test, count):
    text = (
        f"struct Body {{ __device__ void operator()() {{ {WAIT} }} }};\n"
        f"template <class F> __global__ void k() {{ if constexpr ({test}) F()(); }}\n"
        "void run() { k<Body><<<1, 1>>>(); }"
    )
    assert len(audit(text, TARGETS)) == count
