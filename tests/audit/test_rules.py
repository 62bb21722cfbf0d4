"""Each rule of `archgen audit`: what it reports, and what it must leave alone."""

import pytest
from support.compilers import attempt, gencode, nvcc
from support.facts import (
    ARCHITECTURES,
    FEATURES,
    GENERATED,
    TARGETS,
    features_of,
    limit,
    number,
)

WGMMA = 'asm volatile("wgmma.fence.sync.aligned;");'
TCGEN = 'asm("tcgen05.fence::before_thread_sync;");'
SMALL = [name for name in ARCHITECTURES if limit(name, "max_threads_per_sm") < 2048]


EVERY_TARGET = ("--targets", ";".join(TARGETS))


def guarded(condition, code, head="__device__ inline void f()"):
    return f"{head} {{\n#if {condition}\n{code}\n#endif\n}}\n"


@pytest.mark.parametrize(
    ("code", "feature", "first"), [(WGMMA, "wgmma", 90), (TCGEN, "tcgen05", 100)]
)
def test_an_open_ended_guard(audit, code, feature, first):
    (finding,) = audit(guarded(f"defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= {first}0", code))
    assert (finding["rule"], finding["file"], finding["line"]) == (
        "unsupported-instruction",
        "a.cu",
        3,
    )
    assert finding["targets"] == [
        name for name in TARGETS if number(name) >= first and feature not in features_of(name)
    ]
    assert f"lack {feature}" in finding["message"]


@pytest.mark.parametrize("feature", sorted(FEATURES.keys() - {"grid_constant"}))
def test_each_features_own_ptx_is_recognised(audit, feature):
    (finding,) = audit(
        f'__global__ void k() {{ asm("{FEATURES[feature]["ptx"]}"); }}', *EVERY_TARGET
    )
    assert finding["targets"] == [name for name in TARGETS if feature not in features_of(name)]


@pytest.mark.parametrize(
    "text",
    [
        f"__global__ void k() {{ if (threadIdx.x) {{ {WGMMA} }} }}",
        f'namespace a {{ extern "C" {{ __global__ void k() {{ {WGMMA} }} }} }}',
        f"#ifndef A_H\n#define A_H\n__global__ void k() {{ {WGMMA} }}\n#endif",
        f"MY_DEVICE void f() {{ {WGMMA} }}\n__global__ void k() {{ f(); }}",
        f"#define FENCE() {WGMMA}\n__global__ void k() {{ FENCE(); }}",
        f"template <int N> __global__ void k() {{ {WGMMA} }}\ntemplate __global__ void k<1>();",
        f"struct A {{ __device__ void f() {{ {WGMMA} }} }};\n__global__ void k(A a) {{ a.f(); }}",
        f"#if __CUDA_ARCH__ >= 900\n#define HOPPER\n#endif\n{guarded('defined HOPPER', WGMMA)}",
        f"#define OK (__CUDA_ARCH__ >= 900)\n{guarded('OK', WGMMA)}",
        guarded("MYSTERY || __CUDA_ARCH__ >= 900", WGMMA),
        guarded("__CUDA_ARCH__ >= 900", f"#define FENCE() {WGMMA}"),
        guarded(
            "__CUDA_ARCH__ >= 900", '__asm__ __volatile__(\n"{\\n\\t"\n"@p wg" "mma.fence;}"::);'
        ),
        guarded("__CUDA_ARCH__ >= 900", 'asm(R"(\n  L: wgmma.fence;\n)");'),
    ],
)
def test_certain_uses(audit, text):
    (finding,) = audit(text, *EVERY_TARGET, rule="unsupported-instruction")
    assert "sm_90" in finding["targets"]
    assert "sm_90a" not in finding["targets"]


@pytest.mark.parametrize(
    "text",
    [
        guarded("defined(__CUDA_ARCH_FEAT_SM90_ALL)", WGMMA),
        guarded("__CUDA_ARCH_SPECIFIC__ == 900", WGMMA),
        guarded("__CUDA_ARCH__ >= 900 && MYSTERY", WGMMA),
        guarded("ACME_HAS_WGMMA", WGMMA, "__global__ void k()"),
        guarded("AT_LEAST(9, (0))", WGMMA, "__global__ void k()"),
        guarded("0", WGMMA, "__global__ void k()"),
        guarded("defined(__CUDA_ARCH__)", WGMMA),
        guarded("__CUDA_ARCH__ >= 900", f"// {WGMMA}\n/* {WGMMA} */"),
        guarded("__CUDA_ARCH__ >= 900", f'puts(R"x({WGMMA}\n#endif\n)x"); puts("wgmma.fence;");'),
        guarded(
            "__CUDA_ARCH__ >= 900", 'asm("// wgmma.fence;\\n mov.b32 elect, 0;" :: "r"(tcgen05));'
        ),
        guarded("__CUDA_ARCH__ >= 900", f"if constexpr (A) {{ }} else {{ {WGMMA} }}"),
        f"#ifndef OK\n#define OK 1\n#endif\n{guarded('OK && __CUDA_ARCH__ >= 900', WGMMA)}",
        f"template <int N> __global__ void k() {{ {WGMMA} }}",
        f"__device__ __forceinline__ void f() {{ {WGMMA} }}",
        f"static __device__ void f() {{ {WGMMA} }}",
        f"struct A {{ __device__ void f() {{ {WGMMA} }} }};",
        f"MY_DEVICE void f() {{ {WGMMA} }}",
        f"__global__ void k() {{ if (__CUDA_ARCH_SPECIFIC__ == 900) {WGMMA} }}",
        "#if defined(__CUDA_ARCH__) && !defined(__CUDA_ARCH_FEAT_SM90_ALL)\n#error no\n#endif\n"
        f"__global__ void k() {{ {WGMMA} }}",
    ],
)
def test_right_or_uncertain_uses(audit, text):
    assert audit(text) == audit(text, *EVERY_TARGET, rule="unsupported-instruction") == []


def test_a_function_with_no_guard_gets_one_finding_for_each_feature(audit):
    findings = audit(f"__global__ void k() {{\n{WGMMA}\n{WGMMA}\n{TCGEN}\n}}", *EVERY_TARGET)
    assert [each["line"] for each in findings] == [2, 4]
    assert "2 statements" in findings[0]["message"]


def test_a_fix_uses_the_projects_prefix(audit, write):
    write("archgen.toml", 'output = [{dir = "a", preset = "vllm"}, {dir = "b", prefix = "ACME"}]')
    assert "#if ACME_HAS(WGMMA)" in audit(guarded("__CUDA_ARCH__ >= 900", WGMMA))[0]["mend"]


@pytest.mark.parametrize(
    "config",
    ["", 'output = [{dir = "a", preset = "vllm"}]', 'output = [{dir = "a", preset = "comfy"}]'],
)
def test_a_fix_names_no_macro_that_the_project_lacks(audit, write, config):
    write("archgen.toml", config)
    wait = guarded("__CUDA_ARCH__ >= 750", 'asm("cp.async.wait_all;");')
    bounds = "__global__ void __launch_bounds__(1024, 2) k() {}\n"
    text = wait + guarded("__CUDA_ARCH__ >= 900", WGMMA) + bounds + ladder(DEFINE)
    fixes = [each["mend"] for each in audit(text)]
    assert fixes[:2] == [
        "guard it with #if __CUDA_ARCH__ >= 800",
        "limit its guard to sm_90a",
    ]
    assert len(fixes) == 4
    assert "ARCHGEN_" not in " ".join(fixes)


def test_a_fix_names_the_macros_of_headers_that_were_rendered_by_hand(cli, audit):
    cli("render", "--out=gpu", "--prefix=ACME")
    (finding,) = audit('#include "gpu/arch.h"\n' + ladder(DEFINE), rule="wrong-limit")
    assert finding["mend"] == "use ACME_MAX_THREADS_PER_SM"


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("#ifdef ACME_HAS_TMA", "always defined"),
        ("#if !defined(ACME_HAS_TMA)", "always defined"),
        ("#if ACME_HAS_WGMAA", "write ACME_HAS(WGMMA)"),
        ("#if ACME_HAS(WGMAA)", "write ACME_HAS(WGMMA)"),
        ("#if ACME_HAS(tma)", "write ACME_HAS(TMA)"),
        ("#if ACME_HAS(TMA) || ACME_HAS( MFMA )", None),
        ("#undef ACME_HAS\n#define ACME_HAS(x) 1\n#if ACME_HAS(OPENSSL)", None),
        ("#if ACME_HAS_TMA", None),
        ("#if defined(ACME_HAS_TMA) && ACME_HAS_TMA", None),
        ("#ifdef ACME_HAS_OPENSSL", None),
        ("#ifdef OTHER_HAS_TMA", None),
    ],
)
@pytest.mark.parametrize("is_rendered", [False, True])
def test_feature_macros(cli, audit, write, test, message, is_rendered):
    if is_rendered:
        cli("render", "--out=gpu", "--prefix=ACME")
    else:
        write("archgen.toml", 'output = [{dir = "gpu", prefix = "ACME"}]')
    findings = audit(f'#include "gpu/arch.h"\n{test}\n#endif\n')
    assert [message in each["message"] for each in findings] == ([True] if message else [])


def test_targets_narrow_the_report_and_not_the_reasoning(audit):
    text = guarded("__CUDA_ARCH__ >= 900", WGMMA)
    assert audit(text, "--targets", "9.0;9.0a")[0]["targets"] == ["sm_90"]
    assert audit(text, "--targets", "Ampere;9.0a") == []


@pytest.mark.parametrize(
    ("condition", "fix"),
    [
        ("__CUDA_ARCH__ == 90", "write 900"),
        ("__CUDA_ARCH__ == 8600", "write 860"),
        ("(__CUDA_ARCH__) >= (8600)", "write 860"),
        ("defined(__CUDA_ARCH__) && (80 <= __CUDA_ARCH__)", "write 800"),
        ("__CUDA_ARCH__ >= 103", "write 1030"),
        ("__CUDA_ARCH__ != 850", "archgen list"),
        ("MYSTERY && ALIAS < 75", "write 750"),
        ("0\n#elif __CUDA_ARCH_SPECIFIC__ == 90", "write 900"),
    ],
)
def test_impossible_values(audit, condition, fix):
    (finding,) = audit(f"#define ALIAS __CUDA_ARCH__\n#if {condition}\n#endif")
    assert (finding["rule"], fix in finding["message"]) == ("impossible-arch", True)


@pytest.mark.parametrize(
    "condition",
    [
        *(
            f"__CUDA_ARCH__ {rest}"
            for rest in (">= 350", "== 210", "> 0", "<= 899", ">= 850", "== 1300")
        ),
        "__CUDA_ARCH__ / 10 == 90",
        "90 == __CUDA_ARCH__ / 10",
        "__CUDA_ARCH__ == 90 * 10",
        "MAJOR(__CUDA_ARCH__) == 9",
        "1000 - __CUDA_ARCH__ > 50",
        "MY__CUDA_ARCH__ == 90",
        "0\n#if __CUDA_ARCH__ == 90\n#endif",
    ],
)
def test_possible_values(audit, condition):
    assert audit(f"#if {condition}\n#endif") == []


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("__launch_bounds__(1024, 2)", SMALL),
        ("__launch_bounds__(330, 3)", ["sm_75", "sm_107"]),
        ("__launch_bounds__(32, 17)", ["sm_75", "sm_86", "sm_87", "sm_88", "sm_107"]),
        ("#define N 512\n__launch_bounds__((N * 2), 2, 1)", SMALL),
        ("constexpr int kN = 32 * 32;\n__launch_bounds__(kN, 2)", SMALL),
        (
            "#if __CUDA_ARCH__ == 750\n#define B 1\n#else\n#define B 2\n#endif\n"
            "__launch_bounds__(768, B)",
            ["sm_107"],
        ),
        ("__launch_bounds__(768,\n#if __CUDA_ARCH__ == 750\n1\n#else\n2\n#endif\n)", ["sm_107"]),
        ("#if __CUDA_ARCH__ == 900\n__launch_bounds__(1024, 2)\n#endif", None),
        ("constexpr int N = 1024;\ntemplate <int N> __launch_bounds__(N, 2) void k() {}", None),
        ("__launch_bounds__(Traits::N, 2)", None),
        ("__launch_bounds__(1024)", None),
    ],
)
def test_launch_bounds(audit, text, targets):
    assert [each["targets"] for each in audit(text, rule="launch-bounds")] == (
        [targets] if targets else []
    )


def ladder(statement, default=None):
    is_1536 = " || \\\n".join(f"__CUDA_ARCH__ == {n}0" for n in (86, 87, 89, 101, 110, 120, 121))
    default = default or f"#else\n{statement.format(2048)}\n#endif\n"
    return (
        f"#if __CUDA_ARCH__ == 750\n{statement.format(1024)}\n"
        f"#elif {is_1536}\n{statement.format(1536)}\n{default}"
    )


DEFINE = "#define MAX_THREADS_PER_SM {}"


@pytest.mark.parametrize(
    "text",
    [
        ladder(DEFINE),
        ladder("constexpr uint32_t kMaxThreadsPerSM = {}u;"),
        ladder("static constexpr int threads_per_multiprocessor{{{}}};"),
        ladder("#define MAX_WARPS_PER_SM ({} / 32)"),
        f"#ifndef MAX_THREADS_PER_SM\n#ifdef __CUDA_ARCH__\n{ladder(DEFINE)}#endif\n#endif",
        ladder(DEFINE, f"#endif\n#ifndef MAX_THREADS_PER_SM\n{DEFINE.format(2048)}\n#endif"),
        DEFINE.format(2048) + "\n" + ladder(f"#undef MAX_THREADS_PER_SM\n{DEFINE}", "#endif"),
        "int threads_per_sm = 2048;\n" + ladder("threads_per_sm = {};", "#endif"),
        f"constexpr int max_threads_per_sm =\n{ladder('{}')};",
        f"constexpr int max_threads_per_sm =\n{ladder('{};')}",
        f"constexpr int max_threads_per_sm() {{\n{ladder('return {};')}}}",
    ],
)
def test_a_ladder_that_omits_two_architectures(audit, text):
    assert {tuple(each["targets"]) for each in audit(text)} == {("sm_88", "sm_107")}
    (finding,) = audit(text, rule="wrong-limit")
    if "WARPS" not in text:
        assert "is 2048, but the limit is 1536 on sm_88; 1024 on sm_107" in finding["message"]


@pytest.mark.parametrize(
    ("definition", "targets"),
    [
        ("#define MAX_BLOCKS_PER_SM 32", ["sm_120", "sm_121"]),
        ("const int kSmemPerSM = 128 * 1024;", ["sm_120", "sm_121"]),
        ("const int smem_per_sm_kb = __CUDA_ARCH__ == 1200 ? 100 : 99;", ["sm_121"]),
        ("#define MAX_BLOCKS_PER_SM 24", None),
        ("#define MIN_BLOCKS_PER_SM 2", None),
        ("#define BLOCKS_PER_SM 2", None),
        ("#define MAX_THREADS_PER_SM MYSTERY", None),
        ("#define THREADS_PER_SMALL_TILE 8", None),
    ],
)
def test_other_limits(audit, definition, targets):
    findings = audit(f"#if __CUDA_ARCH__ >= 1200\n{definition}\n#endif")
    assert [each["targets"] for each in findings] == ([targets] if targets else [])


def test_missing_architectures(audit):
    tiles = "#if __CUDA_ARCH__ == 800\nA\n#elif __CUDA_ARCH__ == 900\nB\n#else\n{}\n#endif"
    (finding,) = audit(tiles.format("C"), "--targets=8.0;8.9;9.0a;10.0f")
    assert (finding["rule"], finding["targets"]) == ("missing-arch", ["sm_89", "sm_100f"])
    assert audit(tiles.format("#error unknown"), rule="missing-arch") == []
    assert audit(tiles.format("C").replace("== 900", ">= 900")) == []
    assert audit("#if __CUDA_ARCH__ == 900\nA\n#else\nB\n#endif") == []


def test_generated_chains_are_clean_until_one_is_made_wrong(cli, write, project):
    overlay = "macros: {A: 1}\narchitectures: {sm_80: {macros: {A: 2}}, sm_90: {macros: {A: 3}}}"
    cli("render", "--out", "own", "--data", write("o.yaml", overlay))
    assert "0 findings in" in cli("audit", GENERATED, "own").err
    header = project / "own/arch.h"
    header.write_text(header.read_text().replace("THREADS_PER_SM 1536", "THREADS_PER_SM 2048"))
    assert "1536 on sm_86" in cli("audit", "own", status=1).out


@pytest.mark.compiler
@pytest.mark.parametrize("target", ["sm_75", "sm_90", "sm_90a", "sm_100a", "sm_120"])
@pytest.mark.parametrize(
    "text",
    [
        guarded("__CUDA_ARCH__ >= 900", WGMMA, "__global__ void k()"),
        "__global__ void __launch_bounds__(1024, 2) k() {}",
    ],
    ids=["instruction", "bounds"],
)
def test_nvcc_complains_exactly_where_the_audit_does(audit, text, target):
    findings = audit(text, "--targets", target)
    assert bool(findings) == bool(attempt(nvcc(), "-cubin", gencode(target), "a.cu").stdout)
