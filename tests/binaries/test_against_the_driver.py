from pathlib import Path

import pytest
from support.compilers import CUDA, gencode, run

import archgen

pytestmark = [pytest.mark.gpu, pytest.mark.compiler]

SIZES = [32, 96, 256, 640, 1024]


@pytest.mark.parametrize("options", [[], ["-rdc=true"], ["-maxrregcount=32"]], ids=str)
def test_kernels_have_the_drivers_figures(gpu, gpu_nvcc, options):
    source = Path(__file__).with_name("shapes.cu")
    run(gpu_nvcc, "-std=c++17", f"-L{CUDA / 'lib'}", gencode(gpu), *options, source)
    rows = [line.split(";") for line in run("./a.out", *SIZES).splitlines()]
    assert len(rows) == 46
    for column, threads in enumerate(SIZES, 4):
        found = archgen.inspect("a.out", threads=threads, require="native")
        assert bool(found.failures) == any(row[column] == "0" for row in rows)
        assert {
            each.name: [each.registers, each.static_shared, each.stack, each.blocks_per_sm]
            for each in found.binaries[0].kernels
        } == {row[0]: [*map(int, row[1:4]), int(row[column])] for row in rows}
