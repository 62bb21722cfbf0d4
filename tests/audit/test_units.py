"""Whole translation units: what each is built for, its headers, and the ways from its kernels."""

import json
import re
import shutil
from pathlib import Path

import pytest
from support.compilers import tool

WAIT = 'asm volatile("cp.async.wait_all;");'
KERNEL = f"__global__ void k() {{ {WAIT} }}\n"
HELPER = f"__device__ inline void drain() {{ {WAIT} }}\n"


def targets_by_file(result):
    return {each["file"]: each["targets"] for each in result.json()}


def commands(write, *entries):
    return write("build/compile_commands.json", json.dumps(entries)).parent


def test_with_unknown_targets_an_unguarded_file_gets_one_note(cli, write):
    write("a.cu", KERNEL + '__global__ void j() { asm("wgmma.fence.sync.aligned;"); }')
    result = cli("audit", "a.cu", "--format=json")
    assert result.json() == []
    assert re.findall(r"note: it needs (.*) with no guard", result.err) == ["wgmma"]


def test_an_if_whose_branches_need_the_same_is_no_guard(audit):
    text = f"__global__ void k() {{\n#if __CUDA_ARCH__ >= 750\n{WAIT}\n#else\n{WAIT}\n#endif\n}}"
    assert audit(text) == []


def test_what_a_file_needs_narrows_its_other_findings(audit):
    bounds = "__global__ void __launch_bounds__(1024, 2) j() {}\n"
    assert audit(bounds)[0]["targets"][0] == "sm_75"
    assert audit(KERNEL + bounds)[0]["targets"][0] == "sm_86"


@pytest.mark.parametrize(
    "command",
    [
        {"command": "/opt/bin/nvcc -gencode arch=compute_75,code=sm_75 -I../inc -DON -c ../a.cu"},
        {"command": 'nvcc "--generate-code=arch=compute_75,code=[sm_75]" -I "../inc" -D ON=1'},
        {"command": "ccache nvcc --options-file flags.rsp -c ../a.cu"},
        {"arguments": ["clang++", "--cuda-gpu-arch=sm_75", "-I", "../inc", "-DON", "-x", "cuda"]},
    ],
)
def test_a_command_gives_targets_headers_and_macros(cli, write, project, command):
    write("build/flags.rsp", "-arch=sm_75\n-I../inc -DON\n")
    write("inc/on.h", "#if ON\n#define ENABLED\n#endif\n")
    write("a.cu", f"#include <on.h>\n#ifdef ENABLED\n{KERNEL}#endif\n")
    folder = commands(write, {"directory": str(project / "build"), "file": "../a.cu", **command})
    for named in (folder, folder / "compile_commands.json"):
        result = cli("audit", "a.cu", "-p", named, "--format=json", status=1)
        assert targets_by_file(result) == {"a.cu": ["sm_75"]}


def test_a_command_gives_the_toolkit(cli, write):
    write("a.cu", '__global__ void k() { asm("fence.acquire.sys;"); }')
    entry = {"directory": "..", "file": "a.cu", "command": "/usr/cuda-12.9/bin/nvcc -arch=sm_80"}
    folder = commands(write, entry)
    cli("audit", "a.cu", "-p", folder)
    cli("audit", "a.cu", "-p", folder, "--cuda=13.5", status=1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[{"file": "a.cu",\n', "compile_commands.json:2:1: not valid JSON"),
        ("{}", "expected a list"),
        ("[]", "expected a list"),
        ('[{"file": "a.cu"}]', 'entry 1: it needs "file", and "command" or "arguments"'),
        ('[{"file": "a.cu", "command": "nvcc \\"a"}]', "entry 1: its command cannot be read"),
    ],
)
def test_bad_commands(cli, write, text, message):
    write("compile_commands.json", text)
    assert message in cli("audit", write("a.cu", KERNEL), "-p", ".", status=2).err


def test_the_configuration_gives_targets_by_glob(cli, write):
    write(
        "archgen.toml",
        '[audit]\ntargets = "7.5;8.0"\ninclude = ["inc"]\n'
        '[[audit.files]]\nglob = "src/**/*_sm80.cu"\ntargets = "8.0"\n',
    )
    write("inc/drain.h", HELPER)
    write("src/deep/a_sm80.cu", KERNEL)
    write("src/b_sm80.cu", KERNEL)
    write("src/c.cu", "#include <drain.h>\n__global__ void k() { drain(); }")
    result = cli("audit", "src", "--format=json", status=1)
    assert targets_by_file(result) == {"inc/drain.h": ["sm_75"]}


def test_with_no_directories_the_nearest_header_in_the_tree_is_taken(cli, write):
    for name, first in (("one", 750), ("two", 800)):
        write(f"{name}/include/lib/chips.h", f"#define FIRST {first}\n")
        text = f"#include <lib/chips.h>\n#if __CUDA_ARCH__ >= FIRST\n{KERNEL}#endif\n"
        write(f"{name}/src/a.cu", text)
    result = cli("audit", ".", "--format=json", status=1)
    assert targets_by_file(result) == {"one/src/a.cu": ["sm_75"]}


def test_a_header_is_read_again_where_a_macro_differs(cli, write):
    write("body.h", "#pragma once\n#if __CUDA_ARCH__ >= FIRST\n" + KERNEL + "#endif\n")
    for name, first in (("a", 800), ("b", 750), ("c", 800)):
        write(f"{name}.cu", f'#define FIRST {first}\n#include "body.h"\n')
    assert targets_by_file(cli("audit", ".", "--format=json", status=1)) == {"body.h": ["sm_75"]}


@pytest.mark.parametrize(
    ("condition", "options", "is_admitted"),
    [
        ("defined(__NVCC__) && defined(__CUDA_ARCH_LIST__)", [], True),
        ("__CUDACC_VER_MAJOR__ >= 13", [], True),
        ("__CUDACC_VER_MAJOR__ >= 13", ["--cuda=12.9"], False),
        ("CUDART_VERSION == 12090", ["--cuda=12.9"], True),
        ("defined(__HIPCC__) || defined(USE_ROCM)", [], False),
        ("LEVEL > 1", [], False),
        ("LEVEL > 1", ["-DLEVEL=2"], True),
        ("ARCHGEN_HAS_LDMATRIX", [], True),
        ("ARCHGEN_HAS_CP_ASYNC", [], False),
        ("ARCHGEN_HAS(LDMATRIX)", [], True),
        ("ARCHGEN_HAS(CP_ASYNC)", [], False),
    ],
)
def test_known_macros(audit, condition, options, is_admitted):
    assert bool(audit(f"#if {condition}\n{KERNEL}#endif", "--targets=7.5", *options)) == is_admitted


@pytest.mark.parametrize(
    ("body", "targets"),
    [
        ("drain();", ["sm_70", "sm_75"]),
        ("\n#if __CUDA_ARCH__ >= 750\ndrain();\n#endif\n", ["sm_75"]),
        ("\n#if __CUDA_ARCH__ < 750\nreturn;\n#endif\ndrain();", ["sm_75"]),
        ("NV_IF_TARGET(NV_PROVIDES_SM_75, (drain();))", ["sm_75"]),
        ("NV_IF_ELSE_TARGET(NV_PROVIDES_SM_75, (), (drain();))", ["sm_70"]),
        ("if (threadIdx.x) return; drain();", ["sm_70", "sm_75"]),
        ("\n#if __CUDA_ARCH__ >= 800\ndrain();\n#endif\n", None),
        ("if constexpr (kAsync) drain();", None),
        ("", None),
    ],
)
def test_a_callers_guard_counts(audit, body, targets):
    text = f"{HELPER}template <class T> __device__ void step() {{ {body} }}\n"
    text += "__global__ void sums() { step<int>(); }"
    findings = audit(text, "--targets=7.0;7.5;8.0")
    assert [each["targets"] for each in findings] == ([targets] if targets else [])
    assert all("by sums -> step -> drain" in each["message"] for each in findings)


@pytest.mark.parametrize(("argument", "lines"), [("1", [1]), ("1.f", []), ("unseen()", [1])])
def test_an_overload_counts_unless_another_fits_better(audit, argument, lines):
    text = f"__device__ void f(int) {{ {WAIT} }}\n__device__ void f(float) {{}}\n"
    findings = audit(f"{text}__global__ void k() {{ f({argument}); }}", "--targets=7.5")
    assert [each["line"] for each in findings] == lines


def test_a_helpers_own_guard_decides_only_if_no_unit_calls_it(cli, write):
    write("drain.h", f"__device__ void drain() {{\n#if __CUDA_ARCH__ >= 750\n{WAIT}\n#endif\n}}")
    write("a.cu", '#include "drain.h"\n')
    assert targets_by_file(cli("audit", ".", "--format=json", status=1)) == {"drain.h": ["sm_75"]}
    caller = "__global__ void k() {\n#if __CUDA_ARCH__ >= 800\ndrain();\n#endif\n}"
    write("b.cu", f'#include "drain.h"\n{caller}')
    cli("audit", ".")


def test_include_cycles_and_macro_blow_ups_stop_with_a_message(cli, write):
    write("a.h", '#include "b.h"\n#include "b.h"\n')
    write("b.h", '#include "a.h"\n#include "a.h"\n')
    doubling = "".join(f"#define M{n + 1}(x) M{n}(x) + M{n}(x)\n" for n in range(60))
    write("c.cu", f'#include "a.h"\n{doubling}#if M60(1)\n#endif\n')
    said = cli("audit", "c.cu").err
    assert "#include is not followed more than 2 times in itself" in said
    assert "c.cu:62: its macros expand to more than 20,000 tokens" in said


@pytest.mark.compiler
def test_a_lowered_guard_in_cutlass_draws_findings_where_the_instructions_are(cli):
    for part in ("cute/arch", "cutlass/arch"):
        shutil.copytree(tool("cutlass") / "include" / part, part)
    arguments = ("audit", ".", "--targets=8.0;9.0a", "--format=json")
    before = cli(*arguments, status=None).json()
    config = Path("cute/arch/config.hpp")
    enabled = "#if __CUDA_ARCH__ >= 800\n#define CUTE_ARCH_TMA_SM90_ENABLED\n#endif\n"
    config.write_text(config.read_text() + enabled)
    new = [each for each in cli(*arguments, status=1).json() if each not in before]
    assert "cute/arch/copy_sm90_tma.hpp" in {each["file"] for each in new}
    assert {tuple(each["targets"]) for each in new} == {("sm_80",)}
