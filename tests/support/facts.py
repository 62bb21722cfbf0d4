"""The literal tables in tests/data. Nothing here reads archgen's own YAML.

architectures.csv, targets.csv, features.csv
    Limits, targets and features by toolkit, measured with ptxas and nvcc 11.7 to 13.5 and clang 22.
    What a compiler cannot tell is from the CUDA programming guide, CCCL and cuda_occupancy.h.
occupancy.csv, best_block_size.csv, barriers.csv, tensor_map*.csv
    The answers of an H100's driver (580, CUDA 13.0), a call to a row.
images.csv
    Which image that driver loaded from each of 98 binaries.
timings/gemm.csv, timings/norm.csv
    Each candidate's time at each size on that H100, from ten launches in a graph.
timings/multiply.csv
    What `archgen tune --timings` saved for docs/tasks/tuning.md, on an H100 and an H200.
amd.csv
    Measured with clang 22; `builtins` is what __has_builtin says.
gemm_ptx.csv
    A digest of the PTX that nvcc 13.5 and g++ 12 make of gemm.cu with CUTLASS's own headers.
flags.csv
    Lists and their images: S86 is a cubin, and P86 is PTX.
versions.csv
    A digest of generated/ for each version.
"""

import csv
from pathlib import Path

ROOT = Path(__file__).parents[2]
GENERATED = ROOT / "generated"
PRESETS = GENERATED / "presets"
DATA = ROOT / "tests" / "data"
CUDA_SOURCES = ROOT / "tests" / "headers" / "cuda"

SM_130 = """\
macros: {TILE_M: 64}
architectures:
  sm_130:
    name: Example
    like: sm_120
    family: sm_130
    cuda: {since: "14.0"}
    max_threads_per_sm: 1280
    max_blocks_per_sm: 20
    variants:
      f: {features: [setmaxnreg]}
      a: {features: [tcgen05]}
    macros: {TILE_M: 192}
  sm_90:
    macros: {TILE_M: 128}
  sm_50: null
"""


def table(name):
    with (DATA / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def version(text):
    return (0, 0) if text.startswith("<=") else tuple(map(int, text.split(".")))


ARCHITECTURES = {row["arch"]: row for row in table("architectures")}
TARGETS = {row["target"]: row for row in table("targets")}
AMD = {row["target"]: row for row in table("amd")}
# Each generic target's GPUs, from HIP's source. The first has the least shared memory.
GENERIC = {
    "gfx9-generic": ["gfx900", "gfx906"],
    "gfx9-4-generic": ["gfx942", "gfx950"],
    "gfx10-1-generic": ["gfx1010", "gfx1011", "gfx1012"],
    "gfx10-3-generic": [f"gfx103{digit}" for digit in range(7)],
    "gfx11-generic": [f"gfx11{minor}{digit}" for minor in "05" for digit in range(4)],
    "gfx12-generic": ["gfx1200", "gfx1201"],
}
FEATURES = {row["feature"]: row for row in table("features")}


def number(target):
    return int(target.removeprefix("sm_").rstrip("af"))


def limit(target, name):
    return int(ARCHITECTURES[f"sm_{number(target)}"][name])


def targets_of(cuda):
    return [
        name
        for name, row in TARGETS.items()
        if version(row["first_toolkit"]) <= version(cuda) <= version(row["last_toolkit"] or cuda)
    ]


def features_of(target, cuda=None):
    """By default under the newest toolkit that has the target."""
    bare = target.removeprefix("sm_")
    names = {name for name, row in FEATURES.items() if bare in row["targets"].split()}
    if cuda and version(cuda) <= (13, 0) and number(target) >= 70:
        names.add("fence_acquire")  # later toolkits refuse it below sm_90
    return names


def macros_of(target, compiler="nvcc"):
    return dict(pair.split("=") for pair in TARGETS[target][f"{compiler}_macros"].split())


def toolkit_macros(cuda):
    return dict(zip(("__CUDACC_VER_MAJOR__", "__CUDACC_VER_MINOR__"), version(cuda), strict=True))


def amd_features_of(target):
    """The table holds what `__has_builtin` says, which is too much where the back end refuses."""
    names = {
        "sdot4": "sdot4",
        "sudot4": "sudot4",
        "mfma": "mfma_f32_16x16x16f16",
        "mfma_bf16": "mfma_f32_16x16x16bf16_1k",
        "mfma_fp8": "mfma_f32_16x16x32_fp8_fp8",
        "mfma_scale": "mfma_scale_f32_16x16x128_f8f6f4",
        "wmma": "wmma_f32_16x16x16_f16_w32",
        "wmma_gfx12": "wmma_f32_16x16x16_f16_w32_gfx12",
        "cvt_pk_fp8": "cvt_pk_fp8_f32",
        "global_load_lds": "global_load_lds",
    }
    refused = {("gfx908", "mfma_bf16"), ("gfx1250", "wmma_gfx12")}
    builtins = AMD[target]["builtins"].split()
    return {name: x in builtins and (target, name) not in refused for name, x in names.items()}
