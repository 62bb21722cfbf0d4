"""The launch bounds of real kernels, through nvcc and ptxas."""

import math
import re
from itertools import product
from pathlib import Path

import pytest
from support.compilers import WITHOUT_RUNTIME, attempt, gencode, nvcc, ptxas, run
from support.facts import GENERATED, TARGETS, limit, targets_of

pytestmark = pytest.mark.compiler

# A kernel for each block size, with a cap that never binds.
KERNELS = '#define ARCHGEN_LAUNCH_BLOCKS_CAP 99\n#include "launch_bounds.h"\n' + "".join(
    f'extern "C" __global__ void ARCHGEN_LAUNCH_BOUNDS({threads}) k{threads}() {{}}\n'
    for threads in range(1, 1025)
)


# The bounds follow from two limits alone, so one target stands for all that have the same two.
ONE_FOR_EACH_PAIR_OF_LIMITS = {
    (limit(target, "max_threads_per_sm"), limit(target, "max_blocks_per_sm")): target
    for target in targets_of("13.5")
}.values()


@pytest.mark.parametrize("target", sorted({*ONE_FOR_EACH_PAIR_OF_LIMITS, "sm_90a"}))
def test_every_bound_is_honoured_and_one_more_block_is_not(write, project, target):
    source = write("kernels.cu", KERNELS)
    run(nvcc(), "-ptx", gencode(target, "compute"), f"-I{GENERATED}", source)
    assemble = [ptxas(), f"-arch={target}", "-O0", "kernels.ptx"]
    assert run(*assemble) == ""

    ptx = (project / "kernels.ptx").read_text()
    write("kernels.ptx", re.sub(r"(?<=\.minnctapersm )\d+", lambda n: str(int(n[0]) + 1), ptx))
    refused = re.findall(r"for entry k(\d+) is out of range", run(*assemble))
    assert set(map(int, refused)) == set(range(1, 1025))


def test_an_unknown_architecture_gets_a_message_and_builds(cli, write):
    cli("render", "--out", ".", "--data", write("gpus.yaml", "architectures: {sm_90: null}"))
    source = write(
        "k.cu", '#include "launch_bounds.h"\n__global__ void ARCHGEN_LAUNCH_BOUNDS(512) k() {}'
    )
    result = attempt(nvcc(), "-c", gencode("sm_90"), "-Werror=all-warnings", source)
    assert (result.returncode, "archgen add" in result.stdout) == (0, True), result.stdout


def bounded_kernels(macro, bounds, body=""):
    return '#include "launch_bounds.h"\n' + "".join(
        f'extern "C" __global__ void {macro}({threads}, {blocks})\n'
        f"k{threads}_{blocks}(float* data) {{ {body} }}\n"
        for threads, blocks in bounds
    )


def assembled(write, target, text, cuda="13.5"):
    """The PTX, and what ptxas said of it."""
    flags = [gencode(target, "compute"), f"-I{GENERATED}", "-Wno-deprecated-gpu-targets"]
    flags += [WITHOUT_RUNTIME, "-include", "cuda_runtime_api.h"]  # enough for empty kernels
    assert run(nvcc(cuda), "-ptx", *flags, write("k.cu", text)) == ""
    return Path("k.ptx").read_text(), run(ptxas(cuda), f"-arch={target}", "-O0", "k.ptx")


@pytest.mark.parametrize("target", TARGETS)
def test_two_arguments_change_only_the_bounds_that_ptxas_refuses(write, target):
    cuda = TARGETS[target]["last_toolkit"] or "13.5"
    bounds = list(product((1, 32, 96, 330, 512, 680, 1024), (0, 1, 2, 3, 5, 16, 17, 25, 33)))
    text = bounded_kernels("ARCHGEN_LAUNCH_BOUNDS", bounds)
    text += bounded_kernels("__launch_bounds__", bounds).replace("\nk", "\nraw_k")
    ptx, warnings = assembled(write, target, text, cuda)
    refused = set(re.findall(r"for entry (\w+) is out of range", warnings))
    assert refused
    assert all(line.count("entry raw_k") for line in warnings.splitlines())

    kernels = re.findall(r"\.entry (\w+)\([^{]*?(?:\.minnctapersm (\d+)\s*)?\{", ptx)
    asked = {name: int(blocks or 0) for name, blocks in kernels}
    for threads, blocks in bounds:
        name = f"k{threads}_{blocks}"
        if f"raw_{name}" in refused:
            by_threads = limit(target, "max_threads_per_sm") // 32 // math.ceil(threads / 32)
            assert asked[name] == min(by_threads, limit(target, "max_blocks_per_sm"))
        else:
            assert asked[name] == asked[f"raw_{name}"] == blocks


ACCUMULATORS = """float sums[40] = {};
for (int step = 0; step < data[0]; ++step) {
  _Pragma("unroll") for (int i = 0; i < 40; ++i) sums[i] += data[step * 40 + i] * threadIdx.x;
}
_Pragma("unroll") for (int i = 0; i < 40; ++i) data[i * blockDim.x + threadIdx.x] = sums[i];"""


def test_a_bound_that_fits_gives_the_same_code_and_one_argument_spills(write):
    def compiled(text):
        flags = ["-cubin", "-Xptxas=-v", gencode("sm_90"), f"-I{GENERATED}"]
        report = run(nvcc(), *flags, write("k.cu", text))
        return Path("k.cubin").read_bytes(), int(re.search(r"(\d+) bytes spill stores", report)[1])

    ours = bounded_kernels("ARCHGEN_LAUNCH_BOUNDS", [(512, 2)], ACCUMULATORS)
    cubin, spills = compiled(ours)
    assert (cubin, 0) == (
        compiled(ours.replace("ARCHGEN_LAUNCH_BOUNDS", "__launch_bounds__"))[0],
        spills,
    )
    assert compiled(ours.replace("(512, 2)", "(512)"))[1] > 0
