"""A wrong tuning gets one message with its line, and nothing is written."""

import json
import re
from pathlib import Path

import pytest
from support.compilers import host_program, nvcc, run
from support.two_units import SOURCES

import archgen
from archgen.database.tuning_schema import name_problem
from archgen.model.tuning import DEMANDS
from archgen.tunings.macro_names import system_macros

OF_A_CHOICE = {"index", "compiled_here", "needs", "gpus", "detail", *DEMANDS}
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
        ("tile", "M_E", 8, '"M_E" is a macro'),
        ("tile", "ARCHGEN_ARCH", 8, '"ARCHGEN_ARCH" is a macro'),
        ("{dim:", "{order: [BIG_ENDIAN], dim:", 3, '"BIG_ENDIAN" is a macro'),
        ("    choices", "    derived: {a: \"'EIO'\"}\n    choices", 7, '"EIO" is a macro'),
        ("    choices", "    derived: {a: b, b: a}\n    choices", 7, "depends on itself"),
        ("    choices", "    derived: {a: rows}\n    choices", 7, "known at compile time"),
        ("    choices", "    derived: {tile: 1}\n    choices", 7, "a value already"),
        ("    choices", "    derived: {a: max(dim, 1)}\n    choices", 7, "quotes"),
        ("    choices", "    defaults: {tile: wide}\n    choices", 9, "one kind"),
        ("0 * threads", "9000 - rows", 6, "it falls from 17192 to 17191 as rows goes from 0 to 1"),
        ("0 * threads", "rows % 512", 6, "as rows goes from 511 to 512"),
        ("0 * threads", "(rows if rows < 70000 else 0)", 6, "from 69999 to 70000"),
        ("0 * threads", "rows / 2", 6, "C++ must work it out"),
        ("0 * threads", "rows // (dim - 64)", 6, "zero"),
        ("gpus: sm_120", "device: '--'", 9, "names no device"),
        ("gpus: sm_120", "sms: 0", 9, "at least 1 SM"),
        ("gpus: sm_120", "sms: [40, 60]", 9, "one number"),
        ("gpus: sm_120", "gpus: sm_120, needs: mfma", 9, "two vendors"),
    ],
)
def test_bad_tuning(cli, write, project, old, new, line, message):
    write("gpus.yaml", GOOD.replace(old, new))
    error = cli("render", "--out", "out", "--data", "gpus.yaml", status=2).err
    assert re.match(rf"gpus\.yaml:{line}\b", error), error
    assert message in error
    assert not (project / "out").exists()


def test_an_expression_over_too_many_keys(cli, write):
    names = [f"k{at}" for at in range(17)]
    keys = ", ".join(f"{name}: [1, 2]" for name in names)
    overlay = "tunings:\n  t:\n    keys: {{{}}}\n    threads: {}\n    choices: [{{tile: 1}}]"
    write("gpus.yaml", overlay.format(keys, " + ".join(names)))
    assert "more than 100,000 cases" in cli("render", "--out=o", "--data=gpus.yaml", status=2).err
    write("gpus.yaml", overlay.format(keys, " + ".join(names[:3])))
    cli("render", "--out=o", "--data=gpus.yaml")


def test_a_macros_name_matters_only_where_the_tuning_is_rendered(write):
    database = archgen.load(write("gpus.yaml", GOOD.replace("tile", "M_E")))
    assert "arch.h" in archgen.render_headers(files=["arch.h"], database=database)
    assert archgen.choose("t", 90, keys={"dim": 64}, sizes={"rows": 1}, database=database)["M_E"]


@pytest.mark.compiler
def test_the_listed_macros_are_the_compilers(write, headers):
    source = write("k.cu", '#include "tunings.h"')
    listing = run(nvcc(), "-std=c++17", "-E", "-Xcompiler", "-dM", headers, source)
    defined = set(re.findall(r"(?m)^#define (?!ARCHGEN_)([A-Za-z]\w*) ", listing))
    # Each version of the C library has a few of its own.
    assert len(defined ^ system_macros()) < len(defined) / 10
    assert {"M_E", "EIO", "CHAR_BIT", "cudaStreamLegacy"} <= defined & system_macros()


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


@pytest.mark.compiler
def test_every_name_in_a_header_may_be_a_projects_too(cli, write, overlay):
    cli("render", "--out=ours", "--data", overlay, "--data", SOURCES / "softmax.yaml")
    code = re.sub("//.*", "", "".join(x.read_text() for x in Path("ours/tunings").rglob("*.h")))
    names = sorted(
        name
        for name in set(re.findall(r"\b[A-Za-z]\w*", code)) - system_macros() - OF_A_CHOICE
        if not name_problem(name) and not name.startswith("ARCHGEN_")
    )
    assert {"Feature", "Range", "kAny", "archgen", "std", "fixed", "floor_div"} <= set(names)
    table = {
        "keys": {"k0": names},
        "sizes": ["s0"],
        "threads": "32",
        "shared_memory": "(s0 + v0) // 3",
        "choices": [{"when": {"needs": "tma", "sms": 1}, "v0": 1} | dict.fromkeys(names, 2)],
    }
    cli("render", "--out=.", "--data", write("gpus.json", json.dumps({"tunings": {"t0": table}})))
    source = """#include "tunings.h"
int call() {
  using Tuning = archgen::tunings::t0<archgen::tunings::t0_k0::Feature>;
  return archgen::dispatch<Tuning>({1}, [](auto choice) { return choice.Feature; });
}"""
    run(nvcc(), "-std=c++17", "-c", write("k.cu", source))
