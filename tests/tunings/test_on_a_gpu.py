"""Dispatch under a real driver. The expectations are an sm_90's."""

import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.compilers import CUDA, as_gencode, attempt, gencode, run
from support.facts import CUDA_SOURCES, GENERATED, ROOT, table
from support.two_units import SOURCES, programs

pytestmark = [pytest.mark.gpu, pytest.mark.compiler]


@pytest.fixture
def nvcc(gpu, gpu_nvcc):
    if gpu != "sm_90":
        pytest.skip("needs an sm_90 GPU")
    return [gpu_nvcc, "-std=c++17", f"-L{CUDA / 'lib'}"]


@pytest.fixture
def example(cli, project):
    """With its hand-written choices alone."""
    source, measured = ROOT / "examples" / "ragged_sums", shutil.ignore_patterns("tuned")
    shutil.copytree(source, project, ignore=measured, dirs_exist_ok=True)
    cli("render")


@pytest.mark.parametrize(
    ("images", "options", "force_jit", "choice"),
    [
        ("S90a", "", "0", 0),
        ("S90", "", "0", 0),
        ("P80", "", "0", 2),
        ("P75", "", "0", 3),
        ("S90a P80", "", "0", 0),
        ("S90a P80", "", "1", 2),
        ("S80 S90a", "-rdc=true", "0", 0),
        ("S90/80", "-rdc=true", "0", 2),
    ],
)
def test_the_example_takes_the_expected_choice(nvcc, example, images, options, force_jit, choice):
    flags = [*map(as_gencode, images.split()), *options.split()]
    environment = os.environ | {"CUDA_FORCE_PTX_JIT": force_jit}
    run(*nvcc, *flags, "main.cu")
    assert run("./a.out", env=environment) == f"choice {choice}: 0 of 576 sums are wrong\n"
    run(*nvcc, *flags, "-I.", f"-I{CUDA_SOURCES}", SOURCES / "example_modes.cu")
    for mode in ("threads", "capture"):
        assert " 0 failures" in run("./a.out", mode, choice, env=environment)


def test_the_example_through_cmake(nvcc, example):
    run(
        "cmake",
        "-B",
        "out",
        f"-DCMAKE_CUDA_COMPILER={nvcc[0]}",
        "-DCMAKE_CUDA_ARCHITECTURES=native",
    )
    run("cmake", "--build", "out")
    assert run("out/ragged_sums") == "choice 0: 0 of 576 sums are wrong\n"


def test_the_drivers_limits_decide_for_an_unknown_gpu(cli, write, nvcc, example):
    cli("render", "--data", write("older.yaml", "architectures: {sm_90: null}"))
    run(*nvcc, gencode("sm_90"), "main.cu")
    assert run("./a.out") == "choice 0: 0 of 576 sums are wrong\n"


def test_a_build_for_another_gpu_says_what_to_add(nvcc, example):
    run(*nvcc, gencode("sm_80"), "main.cu")
    result = attempt("./a.out")
    print(result.stdout)
    assert result.returncode == 1
    assert "(sm_90): this file was built for sm_80" in result.stdout
    assert "add 9.0" in result.stdout


def test_loaded_target_is_what_each_recorded_binary_ran(nvcc):
    def loaded(numbered):
        index, row = numbered
        flags = [f"-I{GENERATED}", *map(as_gencode, row["images"].split())]
        run(*nvcc, *flags, SOURCES / "print_target.cu", "-o", f"program{index}")
        return run(f"./program{index}")

    rows = table("images")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        assert list(pool.map(loaded, enumerate(rows))) == [row["loaded"] for row in rows]


def test_two_units_run_their_own_kernels(nvcc, headers):
    built = programs(nvcc[:1], gencode, nvcc[:1], headers, stand_in=False)
    assert [run(program) for program in built] == ["6 checks, 0 failures\n"] * 2


@pytest.fixture
def marks(cli):
    """The options that find marks.cuh and its rendering."""
    cli("render", "--out=gpu", "--data", SOURCES / "marks.yaml")
    return ["-I.", f"-I{SOURCES}"]


@pytest.mark.parametrize(
    ("compiled", "linked", "printed"),
    [("80", "90", "80 80"), ("89", "90a", "89 80"), ("90", "90", "90 90"), ("90a", "90a", "90 91")],
)
def test_link_time_optimisation_keeps_the_compiled_target(
    write, nvcc, marks, compiled, linked, printed
):
    source = """#include <cstdio>
#include "marks.cuh"
int main() { std::printf("%d %d", archgen::loaded_target().cc, mark<int>()); }"""
    run(*nvcc, *marks, "-dc", gencode(compiled, "lto"), write("lto.cu", source))
    run(*nvcc, "-dlto", f"-arch=sm_{linked}", "lto.o")
    assert run("./a.out") == printed


def test_a_static_launcher_runs_its_own_units_kernels(write, nvcc, marks):
    unit = write("unit.cu", '#include "marks.cuh"\nint NAME() { return mark<int>(); }')
    run(*nvcc, *marks, "-c", "-DNAME=older", gencode("80", "compute"), unit, "-o", "older.o")
    run(*nvcc, *marks, "-c", "-DNAME=hopper", gencode("90a"), unit, "-o", "hopper.o")
    source = """#include <cstdio>
int older(), hopper();
int main() { std::printf("%d %d", older(), hopper()); }"""
    for objects in (["older.o", "hopper.o"], ["hopper.o", "older.o"]):
        run(*nvcc, write("main.cpp", source), *objects)
        assert run("./a.out") == "80 91"


def test_the_shared_memory_limit_holds_across_threads_resets_and_captures(nvcc, marks):
    run(*nvcc, *marks, gencode("90"), f"-I{CUDA_SOURCES}", SOURCES / "shared_limit.cu")
    assert " 0 failures" in run("./a.out")


def test_a_softmax_on_both_sides_of_the_shared_memory_limit(cli, nvcc):
    cli("render", "--out=gpu", "--data", SOURCES / "softmax.yaml")
    run(*nvcc, "-I.", f"-I{CUDA_SOURCES}", gencode("90"), SOURCES / "softmax_on_a_gpu.cu")
    assert run("./a.out") == "34 checks, 0 failures\n"
