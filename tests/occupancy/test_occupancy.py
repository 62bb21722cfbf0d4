"""The C++ and the Python, against an H100's recorded answers and NVIDIA's calculator."""

import json
import random
import sys
from typing import NamedTuple

import pytest
from support.compilers import CUDA_HEADERS, attempt, host_program, ptxas, run
from support.facts import ARCHITECTURES, CUDA_SOURCES, GENERATED, limit, number, table

import archgen
from archgen.model.occupancy import Kernel
from archgen.vendors.nvidia.occupancy import CudaCalculator

PROPERTIES = """max_threads_per_sm registers_per_sm registers_per_block shared_memory_per_sm
    max_shared_memory_per_block reserved_shared_memory"""
# In the order of archgen::Limit, with cuda_occupancy.h's bit for each.
LIMITS = {
    "invalid": 0,
    "blocks": 8,
    "threads": 1,
    "registers": 2,
    "shared_memory": 4,
    "barriers": 16,
}
DATABASE = archgen.load()


class Query(NamedTuple):
    registers: int
    static_smem: int
    kernel_max_threads: int
    max_dynamic_smem: int
    carveout: int
    block_threads: int
    dynamic_smem: int
    barriers: int


class Answer(NamedTuple):
    blocks: int
    best: int
    limit: int
    max_shared_is_right: int
    nvidia_blocks: int
    nvidia_best: int
    nvidia_limits: int


@pytest.fixture(scope="module")
def in_cpp(tmp_path_factory):
    flags = [f"-I{GENERATED}", *CUDA_HEADERS, "-fsanitize=undefined"]
    directory = tmp_path_factory.mktemp("occupancy")
    program = host_program(directory, CUDA_SOURCES / "occupancy_answers.cpp", *flags)

    def answer(arch, queries):
        properties = [limit(arch, name) for name in PROPERTIES.split()]
        lines = (" ".join(map(str, (number(arch), *query, *properties))) for query in queries)
        output = run(program, input="\n".join(lines))
        return [Answer(*map(int, line.split())) for line in output.splitlines()]

    return answer


def in_python(arch, query):
    kernel = Kernel(*query[:4], None if query.carveout < 0 else query.carveout, query.barriers)
    calculator = CudaCalculator(DATABASE.common, DATABASE.lookup(arch), kernel)
    best = calculator.best(query.dynamic_smem)
    at = calculator.at(query.block_threads, query.dynamic_smem)
    return at, best.threads if best.blocks_per_sm else 0


def recorded(row, **changes):
    return Query(*(int(({"barriers": 1} | row | changes)[name]) for name in Query._fields))


@pytest.mark.compiler
def test_every_recorded_occupancy(in_cpp):
    rows = table("occupancy")
    queries, expected = list(map(recorded, rows)), [int(row["blocks_per_sm"]) for row in rows]
    assert [answer.blocks for answer in in_cpp("sm_90", queries)] == expected
    assert [in_python("sm_90", query)[0].blocks_per_sm for query in queries] == expected


@pytest.mark.compiler
def test_every_recorded_best_block_size(in_cpp):
    rows = table("best_block_size")
    queries = [recorded(row, carveout=-1, block_threads=32) for row in rows]
    expected = [int(row["block_threads"]) for row in rows]
    assert [answer.best for answer in in_cpp("sm_90", queries)] == expected
    assert [in_python("sm_90", query)[1] for query in queries] == expected


@pytest.mark.compiler
def test_every_recorded_count_of_barriers(in_cpp):
    rows = table("barriers")
    queries = [Query(16, 0, 1024, 0, -1, int(r["threads"]), 0, int(r["barriers"])) for r in rows]
    expected = [int(row["blocks_per_sm"]) for row in rows]
    assert [answer.blocks for answer in in_cpp("sm_90", queries)] == expected
    assert [in_python("sm_90", query)[0].blocks_per_sm for query in queries] == expected


def test_an_overlay_need_not_state_barriers(cli, write):
    limits = {name: ARCHITECTURES["sm_90"][name] for name in list(ARCHITECTURES["sm_90"])[4:-1]}
    entry = json.dumps(limits | {"carveouts_kib": []})
    write("gpus.yaml", f"architectures: {{sm_130: {entry}, sm_131: {{<<: {entry}, like: sm_120}}}}")
    for target in ("sm_130", "sm_131"):
        asked = ("occupancy", target, "--registers=16", "--threads=32", "--data=gpus.yaml")
        assert cli(*asked, "--json").json()["blocks_per_sm"] == 32


@pytest.mark.compiler
@pytest.mark.parametrize("target", ["sm_75", "sm_90", "sm_90a", "sm_100f", "sm_120a"])
@pytest.mark.parametrize("size", [49152, 49156, 101376, 101380])
def test_static_shared_memory_fits_where_ptxas_takes_it(write, target, size):
    kernel = f""".version 9.0\n.target {target}\n.address_size 64
.visible .entry k() {{
  .reg .b32 r; .shared .align 4 .b8 tile[{size}];
  mov.u32 r, %tid.x; st.volatile.shared.u32 [tile], r; ret;
}}"""
    verdict = attempt(ptxas(), f"-arch={target}", write("k.ptx", kernel))
    assert verdict.returncode == 0 or "too much shared data" in verdict.stdout
    answer = archgen.kernel_occupancy(target, registers=32, threads=128, static_shared=size)
    assert (answer.blocks_per_sm > 0) == (answer.problem is None) == (verdict.returncode == 0)


@pytest.mark.compiler
@pytest.mark.parametrize("arch", ARCHITECTURES)
def test_a_seeded_sweep_against_nvidias_calculator(in_cpp, arch):
    pick = random.Random(arch)
    queries = []
    for _ in range(1000):
        static = pick.choice([0, 0, pick.randrange(49153)])
        allowed = pick.choice([49152, limit(arch, "max_shared_memory_per_block")]) - static
        queries.append(
            Query(
                pick.choice([pick.randrange(256), pick.randrange(65)]),
                static,
                pick.choice([1024, pick.randint(1, 1024)]),
                allowed,
                pick.choice([-1, pick.randint(0, 100)]),
                pick.choice([pick.randint(1, 1024), pick.randint(1, 128)]),
                pick.choice([0, pick.randrange(9000), pick.randrange(allowed + 999), allowed]),
                pick.choice([1, pick.randint(0, 16)]),
            )
        )
    for query, answer in zip(queries, in_cpp(arch, queries), strict=True):
        at, best = in_python(arch, query)
        assert answer.blocks == at.blocks_per_sm == answer.nvidia_blocks, query
        assert answer.best == best == answer.nvidia_best, query
        assert list(LIMITS)[answer.limit] == at.limited_by, query
        assert LIMITS[at.limited_by] & answer.nvidia_limits, query
        assert answer.max_shared_is_right, query


@pytest.mark.compiler
def test_nonsense_has_a_defined_result_at_compile_time(project):
    invalid = [
        "arch(95), {32}, 128",
        "arch(900), {32}, 128",
        "Arch{}, {32}, 128",
        "arch(90), {32}, 0",
        "arch(90), {32}, 2147483647",
        "arch(90), {32}, 128, -1",
        "arch(90), {-1}, 128",
        "arch(90), {256}, 128",
        "arch(90), {32, -1}, 128",
        "arch(90), {32, 0, 0}, 128",
        "arch(90), {32, 0, 1024, -2}, 128",
        "arch(90), {32, 0, 1024, 0, 101}, 128",
        "arch(90), {32, 0, 1024, 0, -1, 17}, 128",
    ]
    claims = [f"occupancy({each}).limited_by == Limit::invalid" for each in invalid]
    claims += [f"active_blocks_per_sm({each}) == 0" for each in invalid]
    claims += [
        "!arch(95).known && best_block_size(arch(95), {32}) == 0",
        "active_blocks_per_sm(arch(90), {32}, 128, 1LL << 62) == 0",
        "active_blocks_per_sm(arch(90), {32, 2147483647}, 128) == 0",
        "max_dynamic_shared(arch(90), {32, 2147483647}, 128, 1 << 20) == -1",
        "active_blocks_per_sm(arch(75), {32, 50176, 1024, kOptInShared}, 128) == 0",
        # As the driver of an H200 describes, and answers for, a kernel built for sm_90a.
        "active_blocks_per_sm(arch(90), {10, 100000, 1024, 0}, 128) == 2",
        "max_dynamic_shared(arch(90), {32}, 128, 0) == -1",
        "max_dynamic_shared(arch(90), {32}, 1024, 3) == -1",
        "max_dynamic_shared(arch(90), {32, 100}, 128, 1) == 49052",
        "max_dynamic_shared(arch(89), {32, 0, 1024, kOptInShared}, 128, 1) == 101376",
    ]
    source = '#include "occupancy.h"\nusing namespace archgen;\nint main() {}\n'
    source += "".join(f'static_assert({claim}, "");\n' for claim in claims)
    assert run(host_program(project, source, f"-I{GENERATED}")) == ""


@pytest.mark.parametrize(
    ("arguments", "blocks", "phrase"),
    [
        ("sm_80 --registers 92 --threads 224", 2, "limited by registers"),
        ("sm_89 --registers 32 --threads 128 --shared 51200", 1, "limited by shared memory"),
        ("sm_89 --registers 32 --threads 128 --shared 147456", 0, "the limit of 101,376"),
        ("sm_89 --registers 32 --threads 128 --shared 50KiB", 1, "limited by shared memory"),
        ("sm_89 --registers 32 --shared 147456", 0, "the limit of 101,376"),
        ("sm_90 --registers 16 --threads 32 --barriers 16", 4, "limited by barriers"),
        ("9.0a --registers 255 --threads 1024", 0, "does not fit"),
        ("sm_120 --registers 32", 2, "best on sm_120: 2 blocks per SM of 768 threads"),
    ],
)
def test_the_command(cli, arguments, blocks, phrase):
    assert phrase in cli("occupancy", *arguments.split()).out
    assert cli("occupancy", *arguments.split(), "--json").json()["blocks_per_sm"] == blocks


@pytest.mark.parametrize(
    "option", ["--registers=256", "--threads=0", "--threads=1025", "--shared=-1", "--carveout=101"]
)
def test_the_command_refuses_nonsense(cli, option):
    assert "must be" in cli("occupancy", "90", "--registers=32", option, status=2).err


def test_the_plot(cli, project, monkeypatch):
    plot = ("occupancy", "90", "--registers=64", "--plot")
    cli(*plot, "plot.svg")
    for label in ("threads per block", "registers per thread", "dynamic shared memory"):
        assert label in (project / "plot.svg").read_text()
    assert ".png" in cli(*plot, "plot.doc", status=2).err
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert "needs matplotlib" in cli(*plot, "plot.png", status=2).err
