"""Both forms of a feature's test, and macros of arch.h where that was not included."""

import re

import pytest
from support.compilers import defines, run
from support.facts import macros_of

ARCH_H = '#include "gpu/arch.h"\n'
TEST = "#if ACME_HAS_BF16\nint kept;\n#endif\n"
WGMMA = 'asm volatile("wgmma.fence.sync.aligned;");'
TARGETS = "--targets=7.5;8.0;9.0;9.0a"


@pytest.fixture
def configured(write):
    write("gpus.yaml", "macros: {TILE: 64, HAS_OWN: 1}")
    write("archgen.toml", 'data = ["gpus.yaml"]\noutput = [{dir = "gpu", prefix = "ACME"}]')


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("text", "line"),
    [
        (TEST, 1),
        (TEST + ARCH_H, 1),
        (f'#include <cuda_runtime.h>\n#include "gpu/macros.h"\n{TEST}', 3),
        (f"#if 0\n{ARCH_H}#endif\n{TEST}", 4),
        ("#if 0\n#elif defined(ACME_HAS_BF16) && ACME_HAS_BF16\nint kept;\n#endif", 2),
        ("#define FAST ACME_HAS_BF16\n#if FAST\nint kept;\n#endif", 2),
        ("#if ACME_ARCH >= 800 && ACME_HAS_BF16\nint kept;\n#endif", 1),
        ("#if ACME_MAX_THREADS_PER_SM > 1024\nint kept;\n#endif", 1),
        ("#if ACME_HAS_MFMA || ACME_HAS_BF16\nint kept;\n#endif", 1),
        ("#if ACME_TILE > 32\nint kept;\n#endif", 1),
        ("#if ACME_HAS_OWN\nint kept;\n#endif", 1),
        (ARCH_H + TEST, None),
        (f'#include "gpu/launch_bounds.h"\n{TEST}', None),
        (f"#define ACME_HAS_BF16 1\n{TEST}", None),
        (f"#define FAST ACME_HAS_BF16\n{ARCH_H}#if FAST\nint kept;\n#endif", None),
        (f"{ARCH_H}#if ACME_HAS(OWN) && ACME_HAS_OWN\nint kept;\n#endif", None),
        ("#ifndef ACME_ARCH\nint kept;\n#endif", None),
    ],
)
def test_a_finding_is_where_the_compiler_drops_the_code(cli, audit, configured, text, line):
    cli("render")
    findings = audit(text, TARGETS)
    assert [(each["rule"], each["line"]) for each in findings] == (
        [("feature-macro", line)] if line else []
    )
    assert all("nothing defines ACME_" in each["message"] for each in findings)
    without_cuda = text.replace("#include <cuda_runtime.h>", "")
    seen = run("g++", "-E", "-xc++", "-I.", *defines(macros_of("sm_80")), "-", input=without_cuda)
    assert ("int kept;" in seen) == (line is None)


def test_the_finding_names_the_targets_that_lose_the_code(audit, configured):
    (finding,) = audit(TEST, TARGETS)
    assert finding["targets"] == ["sm_80", "sm_90"]
    assert "ACME_HAS(BF16)" in finding["mend"]


@pytest.mark.parametrize("include", [ARCH_H, "#include <gpu/launch_bounds.h>\n"])
def test_headers_that_are_not_rendered_yet_count_as_included(audit, configured, include):
    assert audit(f"{include}{TEST}#if ACME_HAS(OWN) && ACME_HAS_OWN\n#endif", TARGETS) == []


def test_a_macro_from_the_command_line_is_defined(audit, configured):
    assert audit(TEST, "-DACME_HAS_BF16=1") == []


def test_a_header_that_was_not_found_leaves_a_note(cli, write, configured):
    said = cli("audit", write("a.cu", f'#include "common.h"\n{TEST}')).err
    assert "a.cu:2: note: ACME_HAS_BF16 is 0 unless a header that was not found" in said


@pytest.mark.parametrize("forgetful", ["a.cu", "z.cu"])
def test_a_shared_header_is_judged_in_each_unit(cli, write, configured, forgetful):
    cli("render")
    write("src/kernels.cuh", TEST)
    write("src/m.cu", '#include "../gpu/arch.h"\n#include "kernels.cuh"')
    cli("audit", "src")
    write(f"src/{forgetful}", '#include "kernels.cuh"')
    assert cli("audit", "src", status=1).out.startswith("src/kernels.cuh:1: feature-macro")


@pytest.mark.parametrize("headers", ["rendered", "configured", "rendered elsewhere"])
@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (
            f"__global__ void k() {{\n#if HAS[WGMMA]\n{WGMMA}\n#endif\n}}\n"
            "void f() { k<<<1, 128>>>(); }",
            ["empty-kernel"],
        ),
        (
            f"__global__ void k(int* x) {{ *x = 1;\n#if HAS[TMA]\n{WGMMA}\n#endif\n}}",
            ["unsupported-instruction"],
        ),
        (f"__global__ void k(int* x) {{ *x = 1; if constexpr (HAS[WGMMA]) {{ {WGMMA} }} }}", []),
        (f"__global__ void k(int* x) {{ *x = 1; if (HAS[WGMMA]) {{ {WGMMA} }} }}", []),
        ("int cluster_size() { return HAS[CLUSTERS] ? 8 : 1; }", ["host-arch-test"]),
        ("void f() {\n#if HAS[TMA]\nfast();\n#else\nslow();\n#endif\n}", ["host-arch-test"]),
        ("__global__ void __launch_bounds__(1024, HAS[TMA] ? 3 : 1) k() {}", ["launch-bounds"]),
        (
            "constexpr int kThreads = HAS[TMA] ? 256 : 128;\n"
            "__global__ void k(int* x) { *x = kThreads; }\n"
            "void f(int* x) { k<<<1, kThreads>>>(x); }",
            ["launch-constant"],
        ),
    ],
)
def test_both_forms_get_the_same_findings(cli, audit, write, headers, text, rules):
    if headers != "rendered elsewhere":
        write("archgen.toml", 'output = [{dir = "gpu", prefix = "ACME"}]')
    if headers != "configured":
        cli("render", "--out=gpu", "--prefix=ACME")

    def findings(form):
        source = ARCH_H + re.sub(r"HAS\[(\w+)\]", form, text)
        return [(x["rule"], x["line"], x["targets"]) for x in audit(source, TARGETS)]

    old = findings(r"ACME_HAS_\1")
    assert findings(r"ACME_HAS(\1)") == old
    assert [rule for rule, _, _ in old] == rules


def test_a_prefix_may_start_with_another(audit, write):
    write("archgen.toml", 'output = [{dir="a", prefix="ACME"}, {dir="gpu", prefix="ACME_GPU"}]')
    kernel = f"__global__ void k(int* x) {{ *x = 1;\n#if ACME_GPU_HAS(TMA)\n{WGMMA}\n#endif\n}}"
    (finding,) = audit(ARCH_H + kernel, TARGETS)
    assert (finding["rule"], finding["targets"]) == ("unsupported-instruction", ["sm_90"])


@pytest.mark.parametrize(
    ("since", "rules"), [("sm_90", []), ("sm_80", ["unsupported-instruction"])]
)
def test_a_feature_from_an_overlay_is_known_before_it_is_rendered(
    audit, write, configured, since, rules
):
    write("gpus.yaml", f"features: {{own: {{since: {since}}}}}")
    body = '*x = 1;\n#if ACME_HAS(OWN)\nasm volatile("fence.proxy.async;");\n#endif\n'
    findings = audit(f"{ARCH_H}__global__ void k(int* x) {{ {body} }}", TARGETS)
    assert [each["rule"] for each in findings] == rules


def test_a_source_may_have_its_own_default_for_a_projects_macro(audit, configured):
    text = "#ifndef ACME_TILE\n#define ACME_TILE 8\n#endif\n"
    text += "__global__ void k() { __shared__ float tile[ACME_TILE * 1024]; }"
    assert audit(text, TARGETS) == []


@pytest.mark.parametrize(
    "call", ["ACME_HAS(TMA)", "ACME_ARCH_SPECIFIC(900)", "ACME_IN_FAMILY(1000)"]
)
def test_a_call_without_arch_h_is_left_to_the_compiler_which_refuses_it(audit, configured, call):
    assert audit(f"#if {call}\nint kept;\n#endif", TARGETS) == []


def test_only_the_public_macro_is_named_where_arch_h_is_missing(audit, configured):
    (finding,) = audit("#if ACME_AMD\nint kept;\n#endif", TARGETS)
    assert "nothing defines ACME_AMD here" in finding["message"]


def test_the_summary_does_not_count_our_own_headers(cli, write):
    cli("render", "--out=csrc/gpu")
    assert cli("audit", "csrc").err == "0 findings in 10 generated files\n"
    write("csrc/a.cu", '#include "gpu/launch_bounds.h"\n__global__ void k() {}')
    assert cli("audit", "csrc").err == "0 findings in 1 file\n"
    write("csrc/b.cu", "#if WIDTH > 2\n#endif\n")
    assert "in 2 files; 1 guard could not be evaluated" in cli("audit", "csrc").err
