"""tma.h against an H100's recorded answers and the manual."""

import pytest
from support.compilers import host_program, run
from support.facts import CUDA_SOURCES, GENERATED, table

pytestmark = pytest.mark.compiler

LENGTHS = {"global_dim": 5, "global_strides": 4, "box_dim": 5, "element_strides": 5}
VALID = {
    "cc": 90,
    "data_type": 6,
    "rank": 3,
    "address_mod_256": 0,
    "global_dim": "1024 1024 4",
    "global_strides": "2048 2097152",
    "box_dim": "16 8 1",
    "element_strides": "1 1 1",
    "interleave": 0,
    "swizzle": 0,
    "oob_fill": 0,
}
PACKED = {"cc": 100, "box_dim": "128 8 1"}


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    source = CUDA_SOURCES / "tensor_map_answers.cpp"
    flags = [f"-I{GENERATED}", "-fsanitize=undefined"]
    program = host_program(tmp_path_factory.mktemp("tma"), source, *flags)

    def line(row):
        fields = ((str((VALID | row)[name]).split(), LENGTHS.get(name, 1)) for name in VALID)
        return " ".join(word for words, size in fields for word in (words + ["0"] * 5)[:size])

    return lambda rows: [
        answer.split("|") for answer in run(program, input="\n".join(map(line, rows))).splitlines()
    ]


@pytest.mark.parametrize("name", ["tensor_map", "tensor_map_edges"])
def test_every_recorded_map(judge, name):
    rows = table(name)
    assert [not error for error, _ in judge(rows)] == [row["accepted"] == "1" for row in rows]


@pytest.mark.parametrize(
    ("changes", "error", "advice"),
    [
        ({}, "", ""),
        ({"global_strides": "2002 2097152"}, "stride is not a multiple of 16", ""),
        ({"box_dim": "48 8 1", "swizzle": 1}, "wider than the swizzle span", ""),
        ({"rank": 6}, "rank must be 1 to 5", ""),
        ({"swizzle": -1}, "not a CUtensorMapSwizzle", ""),
        ({"data_type": 3, "oob_fill": 1}, "floating-point", ""),
        ({"cc": 89}, "no tensor maps", ""),
        ({"cc": 95}, "not in the database", ""),
        ({"interleave": 2}, "", "swizzle with this interleave"),
        ({"interleave": 2, "swizzle": 1}, "", ""),
        ({"global_dim": "1024 4294967296 4"}, "", "2^31"),
        ({"global_strides": "16 2097152"}, "", "whole row"),
        ({"global_strides": "2048 2097136"}, "", "whole dimension before it"),
        ({"global_strides": "2048 2097168"}, "", ""),
        ({"global_dim": "8 2147483648 4", "global_strides": "8589934592 16"}, "", "dimension"),
        # These are known from the manual alone.
        ({"global_strides": "16 2097152", "cc": 100}, "", "128 KiB"),
        ({"global_strides": "2048 2048", "cc": 120}, "", "128 KiB"),
        ({"swizzle": 4}, "later architecture", ""),
        ({"swizzle": 4, "cc": 100}, "", ""),
        (PACKED | {"data_type": 15, "swizzle": 6}, "", ""),
        (PACKED | {"data_type": 14, "swizzle": 6}, "does not allow this swizzle", ""),
        (PACKED | {"data_type": 14, "address_mod_256": 16}, "wider alignment", ""),
        (PACKED | {"data_type": 14, "box_dim": "64 8 1"}, "box_dim[0]", ""),
        (PACKED | {"data_type": 13, "global_dim": "1023 8 8"}, "packed groups", ""),
        (PACKED | {"data_type": 15, "interleave": 1}, "cannot be interleaved", ""),
    ],
)
def test_the_broken_rule_is_named(judge, changes, error, advice):
    for answer, phrase in zip(judge([changes])[0], (error, advice), strict=True):
        assert phrase in answer if phrase else not answer


def test_ragged_coordinates_address_the_rows_that_were_asked_for(project):
    source = """#include <initializer_list>
#include "tma.h"
using namespace archgen;
static_assert(tensor_map_error(ragged_tensor_map(15, 0, 128, 8), 100), "6 bits do not wrap");
static_assert(tensor_map_allocation_bytes(1) == 131072, "");
static_assert(tensor_map_allocation_bytes(131073) == 131073, "");
int main() {
  const unsigned long long row_bytes[][2] = {{0, 64}, {6, 128}, {8, 512}, {13, 32}};
  int wrong = 0;
  for (const auto& type : row_bytes) {
    const TensorMapSpec map = ragged_tensor_map(int(type[0]), 0, 64, 16);
    wrong += tensor_map_error(map, 100) || tensor_map_advice(map, 100, 131072);
    wrong += !tensor_map_advice(map, 100) || !tensor_map_advice(map, 120, 131071);
    wrong += tensor_map_advice(map, 90) != nullptr;
    for (int first : {0, 3, (1 << 30) - 1}) {
      for (int count : {-2, 0, 1, 15, 16, 99}) {
        const RaggedCoordinates at = ragged_coordinates(first, count, 16);
        const auto* strides = map.global_strides;
        wrong += at.y * strides[0] + at.z * strides[1] + at.w * strides[2] != first * type[1];
        wrong += int(map.global_dim[1]) - at.y != (count < 0 ? 0 : count > 16 ? 16 : count);
      }
    }
  }
  return wrong;
}"""
    assert run(host_program(project, source, f"-I{GENERATED}", "-fsanitize=undefined")) == ""
