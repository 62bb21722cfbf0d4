"""P_HAS(FEATURE) is 1 exactly where the toolkit assembles the instruction with no warning."""

import re

import pytest
from support.compilers import (
    ISA,
    WITHOUT_RUNTIME,
    assemble,
    attempt,
    clang,
    defines,
    gencode,
    nvcc,
    nvrtc,
    run,
)
from support.facts import FEATURES, GENERATED, macros_of, targets_of, toolkit_macros
from support.preprocessors import assert_values

pytestmark = pytest.mark.compiler

QUESTIONS = '#include "arch.h"\n' + "".join(
    f"#if ARCHGEN_HAS({name.upper()})\nhas_{name}\n#endif\n" for name in FEATURES
)


@pytest.mark.parametrize(("cuda", "target"), [(cuda, x) for cuda in ISA for x in targets_of(cuda)])
def test_the_macros_agree_with_ptxas(write, cuda, target):
    if cuda in ("12.9", "13.5"):
        preprocess = [nvcc(cuda), gencode(target), WITHOUT_RUNTIME]
    else:  # only the ptxas of these is to be had
        preprocess = ["g++", "-x", "c++", *defines(macros_of(target) | toolkit_macros(cuda))]
    answers = run(*preprocess, "-E", f"-I{GENERATED}", write("questions.cu", QUESTIONS))
    claimed = re.findall(r"(?m)^has_(\w+)$", answers)

    result = assemble(cuda, target, [FEATURES[name] for name in claimed])
    assert (result.returncode, result.stdout) == (0, "")

    # One message may hide another, so the others are tried again until ptxas has named each.
    others = [name for name in FEATURES if name not in claimed]
    while others:
        said = assemble(cuda, target, [FEATURES[name] for name in others]).stdout
        lines = set(map(int, re.findall(r"k\.ptx, line (\d+);", said)))
        unnamed = [name for line, name in enumerate(others, 4) if line not in lines]
        assert unnamed != others, f"ptxas does not refuse {others}: {said}"
        others = unnamed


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
