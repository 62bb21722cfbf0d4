"""Rules that several parts obey: each gives the recorded answer, and follows the YAML."""

import pytest
from support.compilers import host_program, run
from support.facts import ARCHITECTURES, TARGETS, number

import archgen

ANYWHERE = "tunings: {anywhere: {threads: 32, choices: [{tile: 1}]}}"
NEW_GPUS = [109, 129, 130]  # which the database lacks
GPUS = sorted([*map(number, ARCHITECTURES), *NEW_GPUS])
# From the PTX manual. sm_101 was renamed sm_110, and a new GPU may join any family of its major.
LOADED_BY = {
    "sm_100f": [100, 103, 107, 109],
    "sm_101f": [101, 109, 110],
    "sm_101a": [101, 110],
    "sm_103f": [103, 107, 109],
    "sm_107f": [107, 109],
    "sm_110f": [110],
    "sm_120f": [120, 121, 129],
    "sm_121f": [121, 129],
}


def gpus_that_load(target):
    if target in LOADED_BY:
        return LOADED_BY[target]
    return [number(target)] if target.endswith("a") else [x for x in GPUS if x >= number(target)]


def test_which_gpus_load_an_image_in_python(write):
    database = archgen.load(write("gpus.yaml", ANYWHERE))
    for target in TARGETS:
        served = [x for x in GPUS if archgen.choose("anywhere", x, image=target, database=database)]
        assert (target, served) == (target, gpus_that_load(target))


@pytest.mark.compiler
def test_which_gpus_load_an_image_in_cpp(cli, write, project):
    cli("render", "--out=.", "--data", write("gpus.yaml", ANYWHERE))
    lines = ['#include "tunings.h"', "using namespace archgen;", "int main() {}"]
    for target in TARGETS:
        variant = target[-1] if target[-1] in "af" else "plain"
        image = f"{{{number(target)}, Variant::{variant}}}"
        for gpu in GPUS:
            index = 0 if gpu in gpus_that_load(target) else -1
            call = f"choice_index<tunings::anywhere>(arch({gpu}), {image})"
            lines.append(f"static_assert({call} == {index});")
    assert run(host_program(project, "\n".join(lines), "-std=c++17")) == ""


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("overlay", "fits"), [("", True), ("common: {large_static_shared_on: []}", False)]
)
def test_large_static_shared_memory_follows_the_yaml(cli, write, project, overlay, fits):
    data = ("--data", write("gpus.yaml", overlay))
    occupancy = cli("occupancy", "9.0a", "--registers=32", "--static-shared=64KiB", "--json", *data)
    assert (occupancy.json()["blocks_per_sm"] > 0) == fits

    write("a.cu", "__global__ void k() { __shared__ char tile[65536]; }")
    cli("audit", "a.cu", "--targets=9.0a", *data, status=0 if fits else 1)

    cli("render", "--out=gpu", *data)
    source = """#include "gpu/occupancy.h"
#include <cstdio>
using namespace archgen;
int main() { std::printf("%d", active_blocks_per_sm(arch(90), {32, 65536, 128, 0}, 128)); }"""
    assert run(host_program(project, source)) == ("3" if fits else "0")
