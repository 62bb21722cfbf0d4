"""Which lines the audit's preprocessor keeps, against g++ and nvcc."""

import re
import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.compilers import defines, gencode, nvcc, run, tool
from support.facts import TARGETS, macros_of

import archgen
from archgen.audit.preprocessor.includes import Library
from archgen.audit.preprocessor.predefined import Predefined
from archgen.audit.preprocessor.source import Source
from archgen.audit.preprocessor.targets import TargetSet
from archgen.audit.preprocessor.units import Preprocessor
from archgen.model.versions import Version

pytestmark = pytest.mark.compiler

DATABASE = archgen.load()


def views_of(source, targets, *directories, is_complete=False):
    predefined = Predefined(targets, is_complete=is_complete)
    preprocessor = Preprocessor(Library([], pytest.fail), predefined, directories)
    return list(preprocessor.unit(source, {}).views)


def conditions(names):
    leaves = st.sampled_from(
        [
            *(
                f"__CUDA_ARCH__ {test}"
                for test in (">= 800", "== 900", "< 1000", "!= 1200", "% 100")
            ),
            *("__CUDA_ARCH__", "__CUDA_ARCH_FAMILY_SPECIFIC__", "defined __CUDA_ARCH_SPECIFIC__"),
            *("defined(__CUDA_ARCH_FEAT_SM90_ALL)", "0", "1u", "-7", "0x384L", "010", "true"),
            *names,
            *(f"defined({name})" for name in names),
        ]
    )
    operators = st.sampled_from(["&&", "||", "&&", "||", "and", "==", "!=", ">=", *"<+-*&|^"])

    def combine(inner):
        return st.one_of(
            st.builds("{} {} {}".format, inner, operators, inner),
            st.builds("{}({})".format, st.sampled_from(["", "!", " -", "~"]), inner),
            st.builds("({} ? {} : {})".format, inner, inner, inner),
            st.builds("(({}) {})".format, inner, st.sampled_from(["/ 3", "% -7", ">> 2", "<< 1"])),
        )

    return st.recursive(leaves, combine, max_leaves=4)


def programs(names):
    condition = conditions(names)
    simple = st.one_of(
        st.just("MARK\n"),
        st.sampled_from(["1", "0", "B + 1", "(__CUDA_ARCH__ / 100)"]).map(
            "#undef A\n#define A {}\n".format
        ),
        st.sampled_from(["#undef B\n", "#undef B\n#define B 2\n"]),
    )

    def nest(inner):
        block = st.lists(inner, max_size=2).map(lambda parts: "MARK\n" + "".join(parts))
        opening = st.one_of(
            condition.map("#if {}\n".format), st.sampled_from(["#ifdef B\n", "#ifndef A\n"])
        )
        middle = st.builds("#elif {}\n{}".format, condition, block)
        ending = st.just("") | block.map("#else\n{}".format)
        return st.builds("{}{}{}{}#endif\n".format, opening, block, st.just("") | middle, ending)

    return st.lists(st.recursive(simple, nest, max_leaves=5), min_size=2, max_size=4).map("".join)


def reach_by_gcc(text, outside):
    """For each mark, the targets that reach it. One run of g++ covers every target."""
    unit = ""
    for target in TARGETS:
        macros = macros_of(target)
        unit += "".join(f"#define {name} {value}\n" for name, value in macros.items())
        unit += re.sub(r"MARK_(\d+)", rf"{target} \1", text)
        unit += "".join(f"#undef {name}\n" for name in macros)
    reached = {}
    output = run("g++", "-E", "-P", "-w", "-x", "c++", *defines(outside), "-", input=unit)
    for target, mark in re.findall(r"(sm_\w+) (\d+)", output):
        reached.setdefault(mark, set()).add(target)
    return reached


def reach_by_us(program):
    marks = iter(range(10**6))
    text = "#undef A\n#undef B\n" + re.sub("MARK", lambda _: f"MARK_{next(marks)}", program)
    targets = TargetSet(DATABASE)
    (view,) = views_of(Source(Path("a.cu"), text), targets)
    found = re.finditer(r"MARK_(\d+)", text)
    return text, {m[1]: [set(targets.names(mask)) for mask in view.at(m.start())] for m in found}


@settings(max_examples=150)
@given(programs(["A", "B"]))
def test_reachability_is_the_preprocessors(program):
    text, ours = reach_by_us(program)
    theirs = reach_by_gcc(text, {})
    assert ours == {mark: [theirs.get(mark, set())] * 2 for mark in ours}


@pytest.mark.parametrize(
    "condition",
    [
        "__CUDA_ARCH__ - 900u < 100",
        "(1 ? -1 : 0u) > __CUDA_ARCH__",
        "(800 - __CUDA_ARCH__) / 300 == 0",
        "(800 - __CUDA_ARCH__) % 300 < 0",
        "-__CUDA_ARCH__ >> 8 == -4",
        "0xffffffffffffffff > __CUDA_ARCH__",
        "__CUDA_ARCH__ == 01604 || __CUDA_ARCH__ == 1'000",
        "__CUDA_ARCH__ > 900 ? 0 : __CUDA_ARCH__ > 700 ? 1 : 0",
        "__CUDA_ARCH__ == 900 || 1 / (__CUDA_ARCH__ - 900)",
    ],
)
def test_the_corners_of_arithmetic_are_the_preprocessors(condition):
    text, ours = reach_by_us(f"#if {condition}\nMARK\n#endif\n")
    assert ours == {"0": [reach_by_gcc(text, {})["0"]] * 2}


@settings(max_examples=60)
@given(programs(["A", "B", "MYSTERY"]))
def test_what_is_certain_holds_whatever_an_unknown_macro_is(program):
    text, ours = reach_by_us(program)
    # A macro that nothing defines counts as not defined, so only its value is open.
    is_tested = "defined(MYSTERY)" in program
    for outside in [{}] if is_tested else [{}, {"MYSTERY": 0}, {"MYSTERY": 900}]:
        theirs = reach_by_gcc(text, outside)
        for mark, (sure, maybe) in ours.items():
            assert sure <= theirs.get(mark, set()) <= maybe


@pytest.mark.parametrize(
    "text",
    [
        "#define AT_LEAST(x, y) (__CUDA_ARCH__ >= x * 100 + y * 10)\n#if AT_LEAST(8, (6))",
        "#define IS(n) defined(__CUDA_ARCH_FEAT_SM##n##_ALL)\n#if IS(90) || IS(120)",
        "#define SECOND(a, b, ...) b\n#define PICK(...) SECOND(__VA_ARGS__)\n"
        "#if __CUDA_ARCH__ == PICK(800, 900, 1000)",
        "#define CAT(a, b) a##b\n#define JOIN(a, b) CAT(a, b)\n#define T_900 1\n"
        "#if __CUDA_ARCH__ == 900 && JOIN(T_, __CUDA_ARCH__)",
        "#define ID(x) x\n#define CALL ID\n#if CALL(ID(__CUDA_ARCH__)) < 800",
        "#define SELF (SELF + __CUDA_ARCH__)\n#if SELF == 750",
    ],
)
def test_function_like_macros_expand_as_the_preprocessors(text):
    text, ours = reach_by_us(f"{text}\nMARK\n#endif\n")
    assert ours == {"0": [reach_by_gcc(text, {})["0"]] * 2}


@pytest.fixture(scope="module")
def marked_cutlass(tmp_path_factory):
    """CUTLASS, with a numbered mark after each line that starts or ends a branch."""
    copy = tmp_path_factory.mktemp("cutlass") / "include"
    shutil.copytree(tool("cutlass") / "include", copy)
    numbers = iter(range(10**6))
    conditional = re.compile(r"^[ \t]*#[ \t]*(if|el|endif)(.*\\\n)*.*\n", re.MULTILINE)
    for path in (each for each in copy.rglob("*") if each.is_file()):
        text = path.read_text(errors="replace")
        path.write_text(conditional.sub(lambda x: f"{x[0]}MARK_{next(numbers)}\n", text))
    return copy


@pytest.mark.parametrize("target", ["sm_75", "sm_90a", "sm_100f", "sm_120a"])
def test_the_lines_that_survive_in_cutlass_are_nvccs(marked_cutlass, write, target):
    headers = ("gemm/device/gemm_universal_adapter.h", "gemm/collective/collective_builder.hpp")
    unit = write("a.cu", "".join(f"#include <cutlass/{each}>\n" for each in headers))
    output = run(nvcc(), "-E", "-std=c++17", gencode(target), f"-I{marked_cutlass}", unit)
    theirs = set(re.findall(r"MARK_\d+", output))

    targets = TargetSet(DATABASE, Version.parse("13.5"))
    own_pass = targets.where(lambda info: info.name == target)
    sure, maybe = set(), set()
    for view in views_of(Source(unit, unit.read_text()), targets, marked_cutlass, is_complete=True):
        for mark in re.finditer(r"MARK_\d+", view.source.code):
            for marks, passes in zip((sure, maybe), view.at(mark.start()), strict=True):
                if passes & own_pass:
                    marks.add(mark[0])
    assert len(theirs) > 3000
    assert (sure - theirs, theirs - maybe) == (set(), set())
    assert len(maybe - sure) < len(theirs) / 100
