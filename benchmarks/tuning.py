"""`archgen tune` on a GPU: how good its tables are, and its time beside Kernel Tuner's."""

import csv
import shlex
import shutil
import subprocess
import sys
import time
from importlib.util import find_spec
from numbers import Real
from pathlib import Path
from statistics import geometric_mean

from measure import CUDA, ROOT, once, report

TIMINGS = ROOT / "tests" / "data" / "timings"
ARCHGEN = [sys.executable, "-m", "archgen"]
SIZES = {
    "gemm": [str(1 << power) for power in range(13)],
    "norm": [
        f"{rows}x{columns}"
        for rows in (1, 8, 64, 512, 4096)
        for columns in (64, 256, 1024, 2048, 4096, 16384)
    ],
}
PEERS_SIZES = (16, 1024)
PEERS_KERNEL = """
struct C {
  static constexpr int tile_m = TILE_M, tile_n = TILE_N, tile_k = TILE_K;
  static constexpr int thread_m = THREAD_M, thread_n = THREAD_N, threads = block_size_x;
};
extern "C" __global__ void __launch_bounds__(C::threads)
gemm(const float* a, const float* b, float* out, int m) { gemm_body<C>(a, b, out, m); }
"""


def candidates_of(name: str) -> list[tuple[int, ...]]:
    """From the recordings, and so not from archgen."""
    heading, *rows = csv.reader((TIMINGS / f"{name}.csv").read_text().splitlines())
    first = heading.index("tile_m" if name == "gemm" else "threads")
    return sorted({tuple(map(int, row[first:-1])) for row in rows})


def compiler(name: str, program: str, *options: str) -> list[str]:
    nvcc = shutil.which("nvcc") or CUDA / "bin" / "nvcc"
    flags = ["-O2", "-std=c++17", "-arch=native", f"-D{name.upper()}", "-I.", f"-I{TIMINGS}"]
    return [str(nvcc), *flags, *options, str(ROOT / "benchmarks" / "tunable.cu"), "-o", program]


def times_of(program: str, name: str) -> list[float]:
    printed = subprocess.check_output([f"./{program}", "time", *SIZES[name]], text=True)
    return list(map(float, printed.split()))


def tune_and_rebuild(name: str, program: str) -> float:
    """Returns the seconds that tune took."""
    options = ["--out=gpu", f"--data={TIMINGS / 'gpus.yaml'}"]
    build = compiler(name, program)
    files = [f"--write={program}.yaml", f"--timings={program}.csv"]
    own = [*ARCHGEN, "tune", name, *options, *files, "--build", shlex.join(build)]
    start = time.perf_counter()
    subprocess.run([*own, "--", f"./{program}", "run", *SIZES[name]], check=True)
    seconds = time.perf_counter() - start
    once([*ARCHGEN, "render", *options, f"--data={program}.yaml"], build)
    return seconds


def kernel_tuners_seconds(m: int) -> float:
    import kernel_tuner
    import numpy

    candidates = candidates_of("gemm")
    names = ["TILE_M", "TILE_N", "TILE_K", "THREAD_M", "THREAD_N"]
    options = {name: sorted({each[at] for each in candidates}) for at, name in enumerate(names)}
    random = numpy.random.default_rng(0)
    a, b = (random.random((rows, 2048), dtype=numpy.float32) for rows in (m, 2048))
    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        "gemm",
        (TIMINGS / "kernels.cuh").read_text().replace("#pragma once", "") + PEERS_KERNEL,
        (2048, m),
        [a, b, numpy.zeros_like(a), numpy.int32(m)],
        options | {"block_size_x": [64, 128, 256]},
        grid_div_x=["TILE_N"],
        grid_div_y=["TILE_M"],
        restrictions=[
            "THREAD_M <= TILE_M",
            "TILE_M * TILE_N == block_size_x * THREAD_M * THREAD_N",
        ],
        compiler_options=["--std=c++17"],
        lang="cupy",
        quiet=True,
    )
    seconds = time.perf_counter() - start
    assert sum(isinstance(each.get("time"), Real) for each in results) == len(candidates)
    return seconds


def quality(name: str) -> float:
    """Tunes twice, and times both tables and all candidates. Returns tune's first time."""
    programs = [f"{name}_first", f"{name}_second"]
    seconds = [tune_and_rebuild(name, program) for program in programs]
    types = (f"Candidate<{', '.join(map(str, each))}>" for each in candidates_of(name))
    Path("candidates.inc").write_text(",\n".join(types))
    once(compiler(name, f"{name}_all", '-DCANDIDATES="candidates.inc"'))
    first, second, best = (geometric_mean(times_of(x, name)) for x in (*programs, f"{name}_all"))
    report(f"tune {name}, the rebuilt program", first, best, "us", "the best candidate", 1.05)
    slower, faster = max(first, second), min(first, second)
    report(f"tune {name} twice, the slower", slower, faster, "us", "the faster", 1.03)
    return seconds[0]


def speed(seconds: float) -> None:
    if not find_spec("kernel_tuner"):
        print(f"tune gemm took {seconds:.0f} s; for its peer, install kernel_tuner and cupy")
        return
    scale = len(SIZES["gemm"]) / len(PEERS_SIZES)
    theirs = sum(map(kernel_tuners_seconds, PEERS_SIZES)) * scale
    report("tune gemm, with its builds", seconds, theirs, "s", "Kernel Tuner, scaled from 2", 0.3)


def tune() -> None:
    if not shutil.which("nvidia-smi"):
        print("tune: not measured; there is no GPU here")
        return
    speed(quality("gemm"))
    quality("norm")
