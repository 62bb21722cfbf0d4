"""Searches and measured tables in overlays, and for_each_choice."""

import re
from pathlib import Path

import pytest
from support.compilers import CUDA, gencode, nvrtc, run, strict_nvcc
from support.two_units import SOURCES, STAND_IN

import archgen

TUNING = """tunings:
  work:
    sizes: [m]
    threads: 128
    shared_memory: tile * 1024
    defaults: {way: plain}
    choices:
      - {when: {device: H20}, tile: 1}
      - {when: {needs: wgmma, m: {min: 5000}}, tile: 2}
      - {tile: 3}
    search:
      - {when: {needs: tma}, tile: [10, 11], way: [plain, bulk]}
      - {tile: [20, 21, 22, 200]}
    constraint: tile != 22
"""
H100 = """measured:
  work:
    NVIDIA H100:
      gpu: sm_90
      choices:
        - {when: {m: {min: 1, max: 9}}, tile: 20}
        - {when: {needs: tma, m: {min: 10, max: 99}}, tile: 10}
        - {when: {m: {min: 100, max: 999}}, tile: 20}
"""
H200 = "measured: {work: {NVIDIA H200: {gpu: sm_90, choices: [{when: {m: 5}, tile: 21}]}}}"


@pytest.fixture(autouse=True)
def overlays(write):
    write("archgen.toml", 'data = ["gpus.yaml", "tuned/*.yaml"]\n[[output]]\ndir = "gpu"\n')
    return [write("gpus.yaml", TUNING), write("tuned/a.yaml", H100), write("tuned/b.yaml", H200)]


@pytest.mark.parametrize(
    ("gpu", "options", "m", "index", "tile"),
    [
        ("sm_90", {"device": "NVIDIA H100"}, 5, 3, 20),
        ("sm_90", {"device": "NVIDIA H100"}, 50, 4, 10),
        ("sm_90", {"device": "NVIDIA H100"}, 500, 3, 20),
        ("sm_90", {"device": "NVIDIA H100"}, 1000, 2, 3),
        ("sm_90", {"device": "NVIDIA H100"}, 0, 2, 3),
        ("sm_90", {"device": "NVIDIA H100", "image": "sm_80"}, 50, 2, 3),
        ("sm_90", {"device": "NVIDIA H200"}, 5, 6, 21),
        ("sm_90", {"device": "NVIDIA H200"}, 50, 2, 3),
        ("sm_90", {"device": "NVIDIA H200 NVL"}, 5, 3, 20),
        ("sm_90", {}, 5, 3, 20),
        ("sm_90", {"device": "NVIDIA H20"}, 5, 0, 1),
        ("sm_80", {}, 5, 2, 3),
    ],
)
def test_who_gets_a_measured_choice(overlays, gpu, options, m, index, tile):
    choice = archgen.choose(
        "work", gpu, sizes={"m": m}, database=archgen.load(*overlays), **options
    )
    assert (choice["index"], choice["tile"]) == (index, tile)


def test_the_command_says_where_a_choice_was_measured(cli):
    out = cli("tunings", "--targets=9.0a").out
    assert re.search(r"m 10 to 99 +4 +tile 10, way plain \(measured on NVIDIA H100\)", out)


def test_globs_are_sorted_and_bring_each_file_once(cli, write):
    Path("tuned/b.yaml").rename("tuned/0.yaml")
    write("tuned/.#a.yaml", "an editor's [")
    write("[late].yaml", "tunings: {work: {threads: 64}}")
    write("archgen.toml", 'data = ["gpus.yaml", "[late].yaml", "**/*.yaml", "none/*.yaml"]')
    assert "measured on NVIDIA H200" in cli("tunings", "--targets=9.0").out
    assert (
        'archgen.toml:1: data: note: "none/*.yaml" matches no file' in cli("render", "--out=.").err
    )
    assert "row_.threads = 64" in Path("tunings/work.h").read_text()


def test_the_header_has_the_searchs_names_and_none_of_its_rows(cli):
    assert "warning" not in cli("render").err
    header = Path("gpu/tunings/work.h").read_text()
    assert "enum class work_way { plain, bulk };" in header
    assert "choices_[7]" in header and "::bulk" not in header


@pytest.mark.parametrize(
    ("old", "new", "lines", "problem"),
    [
        ("[20, 21,", "[21,", [6, 8], "is no longer among the candidates"),
        ("!= 22", "!= 10", [7], "is no longer among the candidates"),
        ("{needs: tma}", "{needs: wgmma}", [7], "is no longer among the candidates"),
        ("{needs: tma}", "{needs: tma, m: {max: 64}}", [7], "is no longer among the candidates"),
        ("* 1024", "* 16384", [6, 8], "no longer fits sm_90"),
    ],
)
def test_a_table_that_the_tuning_has_moved_away_from(cli, write, old, new, lines, problem):
    write("gpus.yaml", TUNING.replace(old, new))
    found = re.findall(
        rf"a.yaml:(\d+):.* warning: this measured choice {problem}", cli("render").err
    )
    assert list(map(int, found)) == lines


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("gpus.yaml", "tile: [20", "tiel: [20", r'gpus.yaml:13.*did you mean "tile"'),
        ("gpus.yaml", "[20, 21", "[20, big", "gpus.yaml:13.*tile is a name here"),
        ("gpus.yaml", "[10, 11]", "[]", "gpus.yaml:12.*the list is empty"),
        ("gpus.yaml", "tile != 22", "tiel != 22", 'gpus.yaml:14.*did you mean "tile"'),
        ("gpus.yaml", "tile != 22", "tile < m", "gpus.yaml:14.*known at compile time"),
        ("tuned/a.yaml", "  work:", "  wrok:", 'a.yaml:2.*did you mean "work"'),
        ("tuned/a.yaml", "      gpu: sm_90\n", "", 'a.yaml:3.*"gpu" is missing'),
        ("tuned/a.yaml", "sm_90", "hooper", "a.yaml:4.*hooper"),
        ("tuned/a.yaml", "needs: tma", "gpus: sm_80", "a.yaml:7.*rules out sm_90"),
        ("tuned/a.yaml", "tile: 10", "tile: [10]", "a.yaml:7.*expected one value"),
    ],
)
def test_bad_searches_and_tables(cli, write, file, old, new, message):
    write(file, Path(file).read_text().replace(old, new))
    assert re.search(message, cli("render", status=2).err)


PROGRAM = """#include <cstdio>
#include "gpu/tunings/work.h"
#include "stand_in.h"

template <class Choice>
__global__ void kernel(int* out) {
  if constexpr (Choice::compiled_here) *out = 7000 + Choice::tile;
}

int main(int, char** arguments) {
  current = std::atoi(arguments[1]);
  const int m = std::atoi(arguments[2]);
  const auto print = [](auto choice) {
    archgen::launch(choice, kernel<decltype(choice)>, 1, nullptr, nullptr);
    std::printf("%d ", choice.tile);
  };
  std::printf("(%d) ", archgen::for_each_choice<archgen::tunings::work>({m}, print));
  archgen::dispatch<archgen::tunings::work>({m}, print);
}
"""


@pytest.mark.compiler
def test_for_each_choice_and_one_kernel_for_equal_rows(cli, write):
    choices = "      - {when: {m: 7}, tile: 150}\n      - {tile: 3}\n      - {tile: 4}\n"
    write("gpus.yaml", TUNING.replace("      - {tile: 3}\n", choices))
    cli("render")
    nvcc = [*strict_nvcc("13.5"), "-std=c++17", f"-I{SOURCES}", write("main.cu", PROGRAM)]
    run(*nvcc, gencode("90a"), gencode("80"), "-keep", f"-L{CUDA / 'lib'}", *STAND_IN)
    ptx = Path("main.compute_90a.ptx").read_text()
    tiles = sorted(int(each) for each in re.findall(r"\b7(\d{3});", ptx))
    assert tiles == [1, 2, 3, 10, 20, 21, 150]  # 4 is hidden by 3
    assert run("./a.out", 0, 5) == "1 3 20 21 (4) 20 "
    assert run("./a.out", 0, 7) == "1 150 3 20 (4) 20 "
    assert run("./a.out", 0, 5000) == "1 2 3 (3) 2 "
    # An A10 has neither TMA nor 150 KiB.
    assert run("./a.out", 1, 7) == "1 3 20 (3) 3 "
    assert run("./a.out", 1, 50) == "1 3 (2) 3 "


@pytest.mark.compiler
def test_nvrtc_takes_a_measured_table(write, overlays):
    for name, text in archgen.render_headers(database=archgen.load(*overlays)).items():
        write(name, text)
    source = """#include "tunings.h"
using namespace archgen;
static_assert(choice_index<tunings::work>(arch(90), Target{90}, {5}, {"NVIDIA H200"}) == 6);"""
    assert nvrtc(source, "-std=c++17", "-I.", "-arch=sm_90") == (0, "")
