"""A wrong tuning gets one message with its line, and nothing is written."""

import re

import pytest
from support.compilers import host_program, run

GOOD = """tunings:
  t:
    keys: {dim: [64, 128]}
    sizes: [rows]
    threads: warps * 32
    shared_memory: tile * dim + 0 * threads
    choices:
      - {when: {needs: tma}, tile: 128, warps: 8}
      - {when: {gpus: sm_120}, tile: 64, warps: 4}
"""


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("tile: 64", "tile: 1744", 9, "111,616 bytes of shared memory exceed the limit of 101,376"),
        ("warps: 8", "warps: 33", 8, "1056 threads exceed"),
        ("    choices", "    blocks: 13\n    choices", 9, "holds 8 of its blocks, not 13"),
        ("gpus: sm_120", "gpus: sm_120, needs: wgmma", 9, "none of its gpus has wgmma"),
        ("tile: 64, ", "", 9, "lacks tile"),
        ("tile: 64", "tile: 64, tyle: 1", 9, 'did you mean "tile"'),
        ("tile: 64", "tile: wide", 9, "a name here, but a number on line 8"),
        ("tile: 64", "tile: 6.4", 9, "not a whole number"),
        ("tile: 64", "tile: on", 9, "ambiguous"),
        ("tile: 64", "tile: 064", 9, "octal"),
        ("needs: tma", "needs: tmaa", 8, 'did you mean "tma"'),
        ("needs: tma", "need: tma", 8, 'did you mean "needs"'),
        ("needs: tma", "needs: []", 8, "empty"),
        ("sm_120", "sm_95", 9, "not in the database"),
        ("sm_120", "sm_120a", 9, "no suffix"),
        ("sm_120", "sm_120-sm_80", 9, "older first"),
        ("gpus: sm_120", "dim: 96", 9, "dim is never 96"),
        ("gpus: sm_120", "rows: {min: 9, max: 8}", 9, "swap them"),
        ("gpus: sm_120", "rows: {most: 8}", 9, "unknown key"),
        ("gpus: sm_120", "rows: [1, 2]", 9, "one number"),
        ("warps * 32", "warp * 32", 5, 'did you mean "warps"'),
        ("warps * 32", "rows * 32", 5, "known at compile time, and rows is not"),
        (
            "warps * 32",
            "warps * 32 / 3",
            5,
            "for the choice on line 8, which is not a whole number",
        ),
        ("warps * 32", "warps > 4", 5, "not a whole number"),
        ("warps * 32", "warps // 0", 5, "it fails for the choice on line 8"),
        ("warps * 32", "warps * (32", 5, "not an expression"),
        ("warps * 32", "warps ** 40", 8, "comes to"),
        ("warps * 32", "warps ** 999999999", 5, "exponent"),
        ("warps * 32", "warps - 8", 8, "threads comes to 0"),
        ("    threads: warps * 32\n", "", 2, '"threads" is missing'),
        ("tile", "class", 8, 'C++ reserves "class"'),
        ("tile", "unix", 8, 'C++ reserves "unix"'),
        ("tile", "ti__le", 8, "not allowed"),
        ("tile", "index", 8, "a meaning of its own"),
        ("tile", "dim", 8, "a key already"),
        ("[64, 128]", "[half, float]", 3, 'C++ reserves "float"'),
        ("  t:", "  switch:", 2, 'C++ reserves "switch"'),
    ],
)
def test_bad_tuning(cli, write, project, old, new, line, message):
    write("gpus.yaml", GOOD.replace(old, new))
    error = cli("render", "--out", "out", "--data", "gpus.yaml", status=2).err
    assert re.match(rf"gpus\.yaml:{line}\b", error), error
    assert message in error
    assert not (project / "out").exists()


def test_only_an_output_with_tunings_gets_the_header_and_the_projects_own_wins(cli, write, project):
    cli("render", "--out", "plain")
    assert not (project / "plain/tunings.h").exists()
    write("archgen.toml", 'data = ["gpus.yaml"]\ntemplates = ["t"]\n[[output]]\ndir = "o"')
    write("gpus.yaml", GOOD)
    write("t/tunings.h.j2", "int mine;")
    cli("render")
    assert (project / "o/tunings.h").read_text().endswith("int mine;\n")


@pytest.mark.compiler
def test_names_that_the_generated_code_uses_too(cli, write, project):
    overlay = """tunings:
  arch:
    keys: {threads: [32, 64], row: [1]}
    sizes: count
    shared_memory: max(rows, 2) * 1 KiB + round_up(first, 16) + ceil_div(2^4, 3)
    choices: [{rows: 1, first: 1, name: tunings, sizes: 2, has: true, Choice: 3}]
"""
    cli("render", "--out", ".", "--data", write("gpus.yaml", overlay))
    source = """#include "tunings.h"
using Tuning = archgen::tunings::arch<64, 1>;
static_assert(archgen::choice_index<Tuning>(archgen::arch(80), {80}, {1}) == 0);
static_assert(Tuning::Keys_::row(0).shared_memory == 2048 + 16 + 6);
int main() {}"""
    assert run(host_program(project, source, "-std=c++17")) == ""
