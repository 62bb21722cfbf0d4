"""A user's macro means in C++ what it meant in YAML. g++ is the judge."""

import json

import pytest
from support.compilers import host_program, run

pytestmark = pytest.mark.compiler

# What is written, and its value on sm_90.
NUMBERS = {
    "2^16": 65536,
    "64 KiB": 65536,
    "64KiB": 65536,
    "65_536": 65536,
    "0x10000": 65536,
    "2^40": 1099511627776,
    "2^16 - 1": 65535,
    "3 * 16 KiB + 1_000": 50152,
    "-1 KiB": -1024,
    "P_ARCH ^ 4": 896,
    "P_ARCH > 800": 1,
    "P_ARCH<800": 0,
    "P_ARCH >> 2": 225,
    "P_ARCH < 1000 && P_ARCH > 800": 1,
    "P_ARCH < 800 || P_ARCH > (1000)": 0,
    "P_ARCH < 800 ? 1 : P_ARCH > -1": 1,
    "not P_ARCH": 0,
    "P_ARCH or 0": 1,
    "(1) + (2)": 3,
    "1'000 + 1": 1001,
}
NOT_FOR_THE_PREPROCESSOR = {
    "1 + a[2]": 8,
    "1 + *a": 6,
    "2 * (*a)": 10,
    "1 + Size<2>::value": 3,
    "1 + size<2>": 3,
    "size<2> + 1": 3,
    "size<2> > 1": 1,
    "1 + int{2}": 3,
    "int(2) * 2 + 1": 5,
    "sizeof(char) + 'a'": 98,
    '1 + sizeof("2^16 )")': 8,
}
TYPES = [
    "float* const",
    "const float*",
    "float* __restrict__",
    "Pick<Shape<64, 64>>::type",
    "Pick<Shape<64 * 2, -1>>::type*",
    "Shape<(1 > 2), 1 << 3>",
    "Shape<1, 2> const&",
    "Shape<1, 2>* const",
    "Pick<int&&>",
    "Pick<int*>* (*)(int*)",
    "void (*)(float*)",
    "Pick<int>* [4]",
    "decltype(1 + 2)",
    "unsigned long long",
]
PRELUDE = """#include <type_traits>
#include "arch.h"
constexpr int a[] = {5, 6, 7};
template <int N> struct Size { static constexpr int value = N; };
template <int N> constexpr int size = N;
template <int M, int N> struct Shape {};
template <class T> struct Pick { using type = T; };
int main() {}
"""


@pytest.fixture
def compiles(cli, write, project):
    def check(values, claims):
        macros = {f"M{index}": value for index, value in enumerate(values)}
        overlay = write("gpus.yaml", json.dumps({"macros": macros}))
        cli("render", "--out", ".", "--prefix", "P", "--data", overlay)
        flags = ["-D__CUDA_ARCH__=900", "-Wno-sign-compare", "-Wno-int-in-bool-context"]
        return run(host_program(project, PRELUDE + "\n".join(claims), *flags)) == ""

    return check


def test_an_expression_keeps_its_value_beside_any_operator(compiles):
    values = NUMBERS | NOT_FOR_THE_PREPROCESSOR
    claims = []
    for index, (text, value) in enumerate(values.items()):
        test = f"7 * P_M{index} * 3 == {21 * value} && (!P_M{index}) == {int(not value)}"
        claims.append(f'static_assert({test}, "");')
        if text in NUMBERS:
            claims.append(f"#if !({test})\n#error M{index}\n#endif")
    assert compiles(values, claims)


def test_a_type_stays_a_type(compiles):
    claims = [
        f'static_assert(std::is_same<P_M{index}, {text}>::value, "");'
        for index, text in enumerate(TYPES)
    ]
    assert compiles(TYPES, claims)


def test_a_list_stays_a_list(compiles):
    claims = ["constexpr int b[] = {P_M0};", 'static_assert(b[1] == -3 && b[2] == 1024, "");']
    assert compiles(["1 + 1, -3, 1 KiB"], claims)
