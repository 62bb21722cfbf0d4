"""P_HAS(FEATURE) is 1 exactly where the toolkit assembles the instruction with no warning."""

import re

import pytest
from support.compilers import attempt, clang, defines, gencode, nvcc, nvrtc, ptxas, run
from support.facts import FEATURES, GENERATED, macros_of, targets_of, toolkit_macros
from support.preprocessors import assert_values
from support.tiers import SAMPLE_TARGETS, slow_unless

KERNEL = """.version {isa}
.target {target}
.address_size 64
.visible .entry k(.param .u64 a) {entry_directives} {{
.reg .b64 g, d<4>; .reg .b32 s, bar, r<8>; .reg .f32 f<8>; .reg .b16 h; .reg .b8 q; .reg .pred p;
.shared .align 128 .b8 tile[256];
ld.param.u64 g, [a]; mov.u32 s, tile; add.u32 bar, s, 128;
{ptx}
ret;
}}
"""
ISA = {"11.8": "7.8", "12.0": "8.0", "12.9": "8.8", "13.5": "9.5"}
QUESTIONS = '#include "arch.h"\n' + "".join(
    f"#if ARCHGEN_HAS({name.upper()})\nhas_{name}\n#endif\n" for name in FEATURES
)


@pytest.mark.parametrize(
    ("cuda", "target"),
    [
        slow_unless(cuda == "13.5" or x in SAMPLE_TARGETS, cuda, x)
        for cuda in ISA
        for x in targets_of(cuda)
    ],
)
@pytest.mark.thinned
def test_the_macros_agree_with_one_ptxas_call_for_each_feature(write, cuda, target):
    assembled = set()
    for name, row in FEATURES.items():
        source = write("k.ptx", KERNEL.format(isa=ISA[cuda], target=target, **row))
        result = attempt(ptxas(cuda), f"-arch={target}", source)
        if (result.returncode, result.stdout) == (0, ""):
            assembled.add(name)

    if cuda in ("12.9", "13.5"):
        preprocess = [nvcc(cuda), gencode(target)]
    else:  # only the ptxas of these is to be had
        preprocess = ["g++", "-x", "c++", *defines(macros_of(target) | toolkit_macros(cuda))]
    answers = run(*preprocess, "-E", f"-I{GENERATED}", write("questions.cu", QUESTIONS))
    assert set(re.findall(r"(?m)^has_(\w+)$", answers)) == assembled


ARCH_H = '#include "arch.h"\n'


@pytest.mark.parametrize("compiler", ["g++", "clang", "nvcc", "nvrtc"])
@pytest.mark.parametrize(
    ("source", "compiles"),
    [
        (f"#define BF16 float\n{ARCH_H}#if ARCHGEN_HAS(BF16) || ARCHGEN_HAS(TMA)\n#endif", True),
        (f"{ARCH_H}constexpr bool has_it = ARCHGEN_HAS(BF16);\nstatic_assert(has_it || 1);", True),
        ("#if ARCHGEN_HAS(BF16)\n#endif", False),
        (f"{ARCH_H}#if ARCHGEN_HAS(BF61)\n#endif", False),
        (f"{ARCH_H}#if 0 && ARCHGEN_HAS(bf16)\n#endif", False),
        (f"{ARCH_H}constexpr bool has_it = ARCHGEN_HAS(BF61);", False),
    ],
    ids=["in #if", "in C++", "not included", "misspelt", "behind a false term", "misspelt in C++"],
)
def test_a_wrong_feature_test_does_not_compile(write, compiler, source, compiles):
    options = ["-std=c++17", f"-I{GENERATED}"]
    if compiler == "nvrtc":
        status, _ = nvrtc(source + "\n", *options)
    elif compiler == "nvcc":
        status = attempt(nvcc(), "-ptx", *options, write("a.cu", source)).returncode
    else:
        program = clang() if compiler == "clang" else compiler
        status = attempt(program, "-fsyntax-only", *options, write("a.cpp", source)).returncode
    assert (status == 0) == compiles


@pytest.mark.parametrize(
    ("overlay", "expected"),
    [
        ("macros: {HAS_MFMA: 5, HAS_FOO: 1 + 1}", {"ARCHGEN_HAS(MFMA)": 5, "ARCHGEN_HAS(FOO)": 2}),
        ("features: {own: {since: sm_90}}", {"ARCHGEN_HAS(OWN)": 1}),
        ("macros: {HAS: 7}", {"ARCHGEN_HAS": 7, "ARCHGEN_HAS_TMA": 1}),
    ],
)
def test_an_overlays_names(cli, write, project, overlay, expected):
    cli("render", "--out=gpu", "--data", write("gpus.yaml", overlay))
    assert_values(project / "gpu/arch.h", macros_of("sm_90"), expected)


def test_a_projects_own_has_macro_is_kept(write):
    source = f"#define ARCHGEN_HAS(x) 7\n{ARCH_H}static_assert(ARCHGEN_HAS(TMA) == 7);"
    assert run("g++", "-std=c++17", "-c", f"-I{GENERATED}", write("a.cpp", source)) == ""
