"""AMD's occupancy in Python and in C++, against what clang states for seeded kernels."""

import random
import re
from typing import NamedTuple

import pytest
from support.compilers import hip_clang, host_program, run
from support.facts import AMD, GENERATED, GENERIC

import archgen

KERNELS = 60
MODES = [
    *((target, "") for target in (*AMD, *GENERIC)),
    *((x, "-mwavefrontsize64") for x in ("gfx1010", "gfx1030", "gfx1100", "gfx1201")),
    *((x, "-mcumode") for x in ("gfx942", "gfx1010", "gfx1102", "gfx1201", "gfx1250")),
]
# The hardware rounds shared memory up, and clang does not. This is a multiple of every unit.
SHARED_UNIT = 5120


class Compiled(NamedTuple):
    threads: int
    shared: int
    registers: int
    sgprs: int
    wave: int
    waves_per_simd: int


def compiled(target, option, count=KERNELS):
    rng = random.Random(f"{target}{option}")
    most_shared = int(AMD[GENERIC.get(target, [target])[0]]["lds_per_block"])
    has_agprs = target in ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx9-4-generic")
    shapes, text = [], ""
    for at in range(count):
        threads = rng.choice([32, 64, 96, 128, 192, 256, 320, 512, 1024, rng.randint(1, 1024)])
        shared = rng.choice([0, 0, 1, 2, rng.randint(1, most_shared // SHARED_UNIT)]) * SHARED_UNIT
        most = min(255, 14000 // threads * 4) // (2 if has_agprs else 1)
        used = [f"v{rng.randint(3, most)}", f"s{rng.choice([10, rng.randint(70, 101)])}"]
        used += [f"a{rng.randint(0, most)}"] * (has_agprs and rng.random() < 0.5)
        array = f"__attribute__((shared)) volatile char s[{shared}]; s[i] = 1;" if shared else ""
        clobbers = ", ".join(f'"{each}"' for each in used)
        text += (
            f"__attribute__((global, amdgpu_flat_work_group_size({threads}, {threads}))) "
            f'void k{at}(int i) {{ {array} asm volatile("" ::: {clobbers}); }}\n'
        )
        shapes.append((threads, shared))
    command = [*hip_clang(target), "--cuda-device-only", "-O1", "-S", "-w", option, "-o-", "-"]
    code = run(*filter(None, command), input=text)
    patterns = (r"\.vgpr_count:", r"\.sgpr_count:", r"\.wavefront_size:", "; Occupancy:")
    columns = [map(int, re.findall(rf"{each} +(\d+)", code)) for each in patterns]
    return [Compiled(*shape, *rest) for shape, *rest in zip(shapes, *columns, strict=True)]


def blocks_within(kernel, option, target):
    """The least and the most whole blocks that agree with clang's waves on the fullest SIMD."""
    simds = 2 if option == "-mcumode" and target not in ("gfx942", "gfx1250") else 4
    waves = -(-kernel.threads // kernel.wave)
    most = kernel.waves_per_simd * simds // waves
    return min(most, (kernel.waves_per_simd - 1) * simds // waves + 1), most


@pytest.mark.compiler
@pytest.mark.parametrize(("target", "option"), MODES)
def test_python_and_cpp_agree_with_clang(write, target, option):
    kernels, cu_mode = compiled(target, option), option == "-mcumode"
    assertions = ['#include "occupancy.h"', "using namespace archgen;"]
    for each in kernels:
        found = archgen.kernel_occupancy(
            target,
            registers=each.registers,
            threads=each.threads,
            static_shared=each.shared,
            sgprs=each.sgprs,
            warp_size=each.wave,
            cu_mode=cu_mode,
        )
        least, most = blocks_within(each, option, target)
        assert found.waves_per_simd == each.waves_per_simd, each
        assert least <= found.blocks_per_sm <= most, each
        if target not in GENERIC:
            gpu = f"amd_arch(0x{target[3:]}, {each.wave}, {cu_mode:d})"
            kernel = f"{{{each.registers}, {each.shared}}}"
            call = f"occupancy({gpu}, {kernel}, {each.threads}, 0, {each.sgprs})"
            assertions.append(f'static_assert({call}.blocks_per_sm == {found.blocks_per_sm}, "");')
            assertions.append(f'static_assert({call}.limited_by == Limit::{found.limited_by}, "");')
    assert len({each.waves_per_simd for each in kernels}) > 4
    source = write("a.cpp", "\n".join(assertions))
    run("g++", "-std=c++14", "-fsyntax-only", f"-I{GENERATED}", source)


@pytest.mark.parametrize(
    ("target", "size", "blocks"),
    [
        ("gfx942", 21504, 3),
        ("gfx942", 21505, 2),  # 22,016 once rounded up to 512
        ("gfx950", 53760, 3),
        ("gfx950", 53761, 2),  # 55,040 once rounded up to 1,280
        ("gfx1100", 43008, 3),
        ("gfx1100", 43009, 2),  # 44,032 once rounded up to 1,024
        ("gfx1100", 65537, 0),
    ],
)
def test_shared_memory_is_rounded_as_the_hardware_does(target, size, blocks):
    found = archgen.kernel_occupancy(target, registers=8, threads=64, shared=size)
    assert (found.blocks_per_sm, found.limited_by) == (blocks, "shared_memory")


@pytest.mark.compiler
def test_the_other_functions_in_cpp_against_a_search(project):
    source = """#include "occupancy.h"
    using namespace archgen;
    static_assert(occupancy(amd_arch(0x1300), {}, 64).limited_by == Limit::invalid, "");
    static_assert(best_block_size(amd_arch(0x1300), {}) == 0 && !amd_arch(0x1300).known, "");
    int main() {
      for (int gfx : {0x906, 0x942, 0x950, 0x1030, 0x1100, 0x1250}) {
        for (int registers : {0, 40, 97, 256}) {
          const AmdArch gpu = amd_arch(gfx);
          const Kernel kernel{registers, 1000};
          const int best = best_block_size(gpu, kernel, 9000);
          for (int threads = 1; threads <= 1024; ++threads) {
            const int resident = threads * active_blocks_per_sm(gpu, kernel, threads, 9000);
            if (resident > best * active_blocks_per_sm(gpu, kernel, best, 9000)) return 1;
          }
          for (int blocks = 1; blocks < 20; ++blocks) {
            const int most = max_dynamic_shared(gpu, kernel, 128, blocks);
            if (most >= 0 && active_blocks_per_sm(gpu, kernel, 128, most) < blocks) return 2;
            if (active_blocks_per_sm(gpu, kernel, 128, most + 1) >= blocks) return 3;
          }
        }
      }
    }"""
    run(host_program(project, f"#include <initializer_list>\n{source}", f"-I{GENERATED}"))


def test_the_command(cli):
    assert cli("occupancy", "MI300X", "--registers=128", "--threads=256").out == (
        "gfx942: 4 blocks per SM of 256 threads (50% occupancy), limited by registers\n"
    )
    arguments = ["gfx1100", "--registers=96", "--warp-size=64", "--json"]
    table = cli("occupancy", *arguments).json()
    assert [row["threads"] for row in table["block_sizes"]] == list(range(64, 1025, 64))
    assert table["waves_per_simd"] == 8
    cli("occupancy", "gfx90a", "--registers=300", "--plot=a.svg")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("gfx1100 --registers=257", "from 0 to 256"),
        ("gfx942 --registers=8 --warp-size=32", "has 64 threads"),
        ("gfx942 --registers=8 --carveout=50", "for NVIDIA's GPUs"),
        ("sm_90 --registers=8 --sgprs=50", "for AMD's GPUs"),
        ("amdgcnspirv --registers=8", "no warp size"),
    ],
)
def test_what_makes_no_sense_is_refused(cli, arguments, message):
    assert message in cli("occupancy", *arguments.split(), status=2).err
