"""Prints each of archgen's costs beside a peer's, measured in one run.

Usage: python benchmarks/run.py [check] [includes] [choices] [growth] [verify] [audit] [inspect]
                                [gpu] [tune]
"""

import compileall
import contextlib
import csv
import os
import random
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

from measure import (
    ARCHGEN,
    CUDA,
    CUTLASS,
    ROOT,
    SCRIPTS,
    in_turns,
    once,
    report,
    report_growth,
    report_time,
)
from tuning import tune

TUNINGS = """tunings:
  by_size:
    sizes: [rows]
    threads: 128
    shared_memory: 64 KiB
    choices:
      - {when: {needs: tcgen05}, tile: 256}
      - {when: {needs: wgmma}, tile: 192}
      - {when: {rows: {max: 16}}, tile: 16}
      - {when: {rows: {max: 128}}, tile: 64}
      - {tile: 128}
  by_key:
    keys: {head_dim: [64, 96, 128, 256], causal: [false, true]}
    sizes: [columns]
    threads: 128
    shared_memory: columns * head_dim * 4 if cached else 0
    choices:
      - {when: {device: H20}, cached: false}
      - {when: {sms: {min: 2}}, cached: true}
      - {cached: false}
"""
CONFIGURED_KERNEL = """#include "config.h"
__global__ void __launch_bounds__(BLOCK) scale(float* x) { x[threadIdx.x] *= 2; }
"""
CUBLAS = "nvidia-cublas==13.11.0.59"
BITSANDBYTES = "bitsandbytes==0.51.0"
CURAND = ROOT / ".tools" / "curand"
OWN_MEMORY = """import resource, archgen.cli
archgen.cli.main()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
UNCACHED = {"ARCHGEN_CACHE_DIR": ""}


def table(name: str) -> list[dict[str, str]]:
    with (ROOT / "tests" / "data" / f"{name}.csv").open() as file:
        return list(csv.DictReader(file))


def write(name: str, text: str) -> str:
    Path(name).write_text(text)
    return name


def check() -> None:
    compileall.compile_dir(ROOT / "archgen", quiet=1)  # as installing it would
    once([ARCHGEN, "render", "--out", "gpu"])
    ours = [ARCHGEN, "check", "--out", "gpu"]
    peer = [SCRIPTS / "jinja2", write("one.j2", "#define A {{ a }}"), write("one.yaml", "a: 1")]
    files = len(list(Path("gpu").iterdir()))

    def on_a_fresh_machine():
        return once(ours, ARCHGEN_CACHE_DIR=tempfile.mkdtemp(dir="."))

    warm, cold, theirs, each_file = in_turns(
        31,
        partial(once, ours),
        on_a_fresh_machine,
        partial(once, peer),
        partial(once, *[peer] * files),
    )
    report_time("check, templates cached", warm, theirs, "jinja2-cli, one line", None)
    report_time("check, nothing cached", cold, theirs, "jinja2-cli, one line", 2.5)
    report_time("check, nothing cached", cold, each_file, f"jinja2-cli, {files} runs", None)
    report("check, memory with nothing cached", cold.megabytes, 50, "MB", "the goal", 1)


def includes() -> None:
    def compiling(*headers: str):
        text = "".join(f"#include <{header}>\n" for header in headers)
        paths = [
            f"-I{each}" for each in (ROOT / "generated", CUDA / "include", CUDA / "include/cccl")
        ]
        source = write(f"unit{abs(hash(headers))}.cpp", text)
        return partial(once, ["g++", "-std=c++17", "-c", *paths, source])

    def with_table(rows: int):
        choices = "".join(
            f"    - {{when: {{dim: {n % 50}, needs: tma, m: {{max: {n}}}}}, a: {n}, b: 64, c: 32, "
            f"d: 2, e: 4, f: true}}\n"
            for n in range(rows)
        )
        table = f"  t:\n    keys: {{dim: {list(range(50))}}}\n    sizes: [m]\n    threads: c * e\n"
        overlay = write(f"t{rows}.yaml", f"tunings:\n{table}    choices:\n{choices}")
        once([ARCHGEN, "render", "--out", f"t{rows}", "--data", overlay])
        # A table is a template, so the compiler reads most of it only once it is used.
        use = "int index = archgen::choice_index<archgen::tunings::t<0>>({}, {}, {0});"
        header = write(f"t{rows}/use.h", f'#include "tunings.h"\n{use}\n')
        return compiling(str(Path(header).resolve()))

    one_row, many_rows, empty, *costs = in_turns(
        31,
        with_table(1),
        with_table(400),
        compiling(),
        compiling("arch.h", "launch_bounds.h", "macros.h", "tma_constants.h"),
        compiling("occupancy.h"),
        compiling("cuda/__device/arch_traits.h"),
    )
    four, occupancy, theirs = (1000 * (cost.seconds - empty.seconds) for cost in costs)
    report("including the first four headers", four, theirs, "ms", "CCCL's arch_traits.h", 1 / 20)
    report("including occupancy.h", occupancy, theirs, "ms", "CCCL's arch_traits.h", 1 / 10)
    table = 1000 * (many_rows.seconds - one_row.seconds)
    report(
        "a tuning of 400 rows, less one of 1", table, theirs, "ms", "CCCL's arch_traits.h", 1 / 10
    )


def choices() -> None:
    tiles = list(enumerate(product(range(1, 6), range(1, 6), range(2, 18, 2))))
    write("cases.h", "".join(f"CASE({n}, {', '.join(map(str, tile))})\n" for n, tile in tiles))
    listed = "".join(
        f"    - {{when: {{shape: {n}}}, rows: {rows}, columns: {columns}, depth: {depth}}}\n"
        for n, (rows, columns, depth) in tiles
    )
    shapes = {"size": "sizes: [shape]", "key": f"keys: {{shape: {list(range(len(tiles)))}}}"}
    for kind, shape in shapes.items():
        text = f"tunings:\n  gemm:\n    {shape}\n    threads: 256\n    choices:\n{listed}"
        once([ARCHGEN, "render", "--out", kind, "--data", write(f"{kind}.yaml", text)])
    source = ROOT / "benchmarks" / "many_choices.cu"
    nvcc = [CUDA / "bin" / "nvcc", "-O2", "-std=c++17", "-arch=sm_80", "-c", source]
    by_size, by_key, by_hand = in_turns(
        5,
        partial(once, [*nvcc, "-Isize"]),
        partial(once, [*nvcc, "-Ikey", "-DBY_KEY"]),
        partial(once, [*nvcc, "-I.", "-DBY_HAND"]),
    )
    peer = "the same kernels and a switch"
    report_time(f"compiling {len(tiles)} choices, by size", by_size, by_hand, peer, 1.1)
    report_time(f"compiling {len(tiles)} choices, by key", by_key, by_hand, peer, 1.1)


def many_architectures(count: int) -> str:
    entries = "".join(
        f"  sm_{n}: {{like: sm_120, family: sm_{n // 10 * 10}, max_threads_per_sm: 1536, "
        f"max_blocks_per_sm: {n % 24 + 1}, cuda: {{since: '13.5'}}, macros: {{TILE: {n}}}, "
        f"variants: {{f: {{features: [setmaxnreg]}}, a: {{features: [tcgen05]}}}}}}\n"
        for n in range(130, 130 + count)
    )
    return write(f"a{count}.yaml", f"architectures:\n{entries}" if entries else "")


def growth() -> None:
    def rendering(architectures: int, outputs: int):
        name = f"a{architectures}o{outputs}"
        tables = "".join(
            f'[[output]]\ndir = "{name}/{n}"\nprefix = "P{n}"\n' for n in range(outputs)
        )
        config = write(f"{name}.toml", f'data = ["{many_architectures(architectures)}"]\n{tables}')
        once([ARCHGEN, "render", "--config", config], **UNCACHED)
        return partial(once, [ARCHGEN, "check", "--config", config], **UNCACHED)

    def covering(architectures: int):
        options = ["--cuda=13.5", "--needs=tcgen05", "--coverage"]
        data = many_architectures(architectures)
        return partial(once, [ARCHGEN, "flags", "all", *options, "--data", data])

    def failing(macros: int):
        def overlay(name: str, modulus: int) -> str:
            lines = "".join(f"  M{n}: {n % modulus}\n" for n in range(macros))
            return write(f"{name}{macros}.yaml", f"macros:\n{lines}")

        out = ["--out", f"m{macros}", "--data"]
        once([ARCHGEN, "render", *out, overlay("old", 2)])
        return partial(once, [ARCHGEN, "check", *out, overlay("new", 3)], statuses=(1,))

    def requiring(count: int):
        draw = random.Random(1).randrange

        def within() -> str:
            least = draw(4096)
            return f"{{min: {least}, max: {least + draw(4096)}}}"

        listed = "".join(
            f"    - {{when: {{m: {within()}, n: {within()}, k: {within()}}}, tile: {n}}}\n"
            for n in range(count)
        )
        table = f"  t:\n    sizes: [m, n, k]\n    threads: 32\n    choices:\n{listed}"
        data = write(f"r{count}.yaml", f"tunings:\n{table}    - {{tile: 0}}\n")
        return partial(once, [ARCHGEN, "tunings", "--targets=9.0", "--require=9.0", "--data", data])

    report_growth("2,000 architectures", *in_turns(3, rendering(2000, 1), rendering(200, 1)))
    report_growth("200 outputs", *in_turns(3, rendering(0, 200), rendering(0, 20)))
    report_growth("coverage of 2,000", *in_turns(3, covering(2000), covering(200)))
    report_growth("failing check, 10,000 macros", *in_turns(3, failing(10000), failing(1000)))
    report_growth("--require, 1,000 choices", *in_turns(3, requiring(1000), requiring(100)))


def verify() -> None:
    ptxas = CUDA / "bin" / "ptxas"
    architectures = {row["arch"]: row for row in table("architectures")}
    registers = (
        ".reg .b64 g, d<4>; .reg .b32 s, bar, r<8>; .reg .f32 f<8>; .reg .b16 h; .reg .b8 q;"
    )
    calls = []
    for target in (row["target"] for row in table("targets") if not row["last_toolkit"]):
        limits = architectures[target.rstrip("af")]
        kernels = [
            f"{row['entry_directives']} {{ {registers} .reg .pred p; {row['ptx']} ret; }}"
            for row in table("features")
        ]
        kernels.append(f".maxntid {limits['max_threads_per_sm']} .minnctapersm 1 {{ ret; }}")
        kernels.append(f".maxntid 32 .minnctapersm {limits['max_blocks_per_sm']} {{ ret; }}")
        for kernel in kernels:
            text = f".version 9.5\n.target {target}\n.address_size 64\n.entry k() {kernel}\n"
            calls.append([ptxas, f"-arch={target}", write(f"{len(calls)}.ptx", text)])
    ours, theirs = in_turns(
        3,
        partial(once, [ARCHGEN, "verify", "--ptxas", ptxas]),
        partial(once, *calls, statuses=(0, 255)),
    )
    report_time("verify", ours, theirs, f"{len(calls)} ptxas calls, one per fact", 1 / 3)


def audit() -> None:
    for copy in range(10):
        shutil.copytree(CUTLASS, f"trees/{copy}")
    gemm = ROOT / "tests" / "headers" / "cuda" / "gemm.cu"
    nvcc = [CUDA / "bin" / "nvcc", "-std=c++17", "-E", f"-I{CUTLASS / 'include'}", gemm]
    targets = [row["target"] for row in table("targets") if not row["last_toolkit"]]
    small, theirs = in_turns(
        3,
        partial(once, [ARCHGEN, "audit", "trees/0"], statuses=(0, 1)),
        partial(once, *([*nvcc, f"-arch={target}"] for target in targets)),
    )
    peer = f"nvcc -E of one GEMM, {len(targets)} times"
    report_time("audit of CUTLASS", small, theirs, peer, 1 / 2)
    report("audit of CUTLASS, memory", small.megabytes, 500, "MB", "the goal", 1)
    large = once([ARCHGEN, "audit", "trees"], statuses=(0, 1))  # minutes long, so steady enough
    report_growth("audit of 10 trees", large, small)

    def auditing(folders: int):
        # A header that is not beside its includer has to be told from all of the same name.
        for n in range(folders):
            Path(f"f{folders}/{n}/include").mkdir(parents=True)
            write(f"f{folders}/{n}/include/config.h", f"#define BLOCK {32 * (n % 8 + 1)}\n")
            write(f"f{folders}/{n}/kernel.cu", CONFIGURED_KERNEL)
        return partial(once, [ARCHGEN, "audit", f"f{folders}"])

    report_growth("audit of 1,000 folders", *in_turns(3, auditing(1000), auditing(100)))


def inspect() -> None:
    cuobjdump = CUDA / "bin" / "cuobjdump"
    once([sys.executable, "-m", "pip", "install", "--no-deps", "--target=.", CUBLAS])
    large = next(Path().glob("nvidia/*/lib/libcublasLt.so*"))
    for library, rounds in ((next(CURAND.glob("libcurand.so*")), 15), (large, 5)):
        arguments = ["inspect", library, "--cuobjdump", cuobjdump]
        ours, theirs = in_turns(
            rounds,
            partial(once, [ARCHGEN, *arguments]),
            partial(once, [cuobjdump, "-all", "-res-usage", library]),
        )
        name = f"inspect, {library.name.partition('.')[0]}"
        goal = 1.3 if library == large else None  # start-up outweighs the work on a small file
        report_time(name, ours, theirs, "cuobjdump -all -res-usage", goal)
        said = subprocess.check_output([sys.executable, "-c", OWN_MEMORY, *arguments], text=True)
        report(f"{name}, own memory", int(said.split()[-1]) / 1024, 300, "MB", "the goal", 1)
        report(f"{name}, all memory", ours.megabytes, theirs.megabytes, "MB", "cuobjdump", None)
    inspect_both_vendors(cuobjdump)


def inspect_both_vendors(cuobjdump: Path) -> None:
    once([sys.executable, "-m", "pip", "install", "--no-deps", "--target=.", BITSANDBYTES])
    rocm, cuda = (
        [ARCHGEN, "inspect", "--cuobjdump", cuobjdump, *Path("bitsandbytes").glob(f"*_{name}*.so")]
        for name in ("rocm", "cuda")
    )
    ours, theirs = in_turns(15, partial(once, rocm), partial(once, cuda))
    name = "inspect, ROCm libraries"
    report_time(name, ours, theirs, "the same wheel's CUDA libraries", 2)
    report(f"{name}, memory", ours.megabytes, 300, "MB", "the goal", 1)


def gpu() -> None:
    if not shutil.which("nvidia-smi"):
        print("gpu: not measured; there is no GPU here")
        return
    nvcc = shutil.which("nvcc") or CUDA / "bin" / "nvcc"
    source = ROOT / "benchmarks" / "runtime_calls.cu"
    once([sys.executable, "-m", "archgen", "render", "--out=.", "--data", write("t.yaml", TUNINGS)])
    once([nvcc, "-O2", "-std=c++17", "-arch=native", "-I.", source, "-o", "calls"])
    goals = {
        "active_blocks_per_sm": 1 / 10,
        "best_block_size": 1 / 20,
        "runtime_blocks_per_sm": 0.65,
        "dispatch": 1.25,
        "dispatch_and_launch": 1.05,
    }
    for line in subprocess.check_output(["./calls"], text=True).splitlines():
        name, ours, theirs = line.split()
        report(
            name,
            float(ours),
            float(theirs),
            "ns",
            "the CUDA runtime",
            goals.get(name.split(":")[0]),
        )


if __name__ == "__main__":
    benchmarks = {
        each.__name__: each
        for each in (check, includes, choices, growth, verify, audit, inspect, gpu, tune)
    }
    if not benchmarks.keys() >= set(sys.argv[1:]):
        sys.exit(__doc__)
    print(f"{'':38} {'archgen':>12} {'peer':>12}  {'':32} {'ratio':>7}")
    for chosen in sys.argv[1:] or benchmarks:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            os.environ["ARCHGEN_CACHE_DIR"] = str(Path(scratch, "cache"))
            benchmarks[chosen]()
