"""tunings.h under real compilers, with a stand-in for the runtime."""

import re
import shutil
from pathlib import Path

import pytest
from support.compilers import CUDA, attempt, cuda_clang, gencode, nvcc, nvrtc, run, strict_nvcc
from support.facts import CUDA_SOURCES, ROOT
from support.marks import slow
from support.two_units import SOURCES, STAND_IN, programs

import archgen

pytestmark = pytest.mark.compiler

DISPATCHING = """#include "attend.cuh"
void call(int queries) {
  archgen::dispatch<archgen::tunings::attention<128>>({queries}, [](auto choice) {
    archgen::launch(choice, attend<decltype(choice)>, 1, nullptr, nullptr);
  });
}"""


def test_several_gpus_in_one_process(headers):
    flags = ["-std=c++17", gencode("sm_80"), gencode("sm_90a"), headers, f"-I{CUDA_SOURCES}"]
    source = SOURCES / "several_gpus.cu"
    assert run(*strict_nvcc("13.5"), *flags, *STAND_IN, f"-L{CUDA / 'lib'}", source) == ""
    assert run("./a.out").endswith(" checks, 0 failures\n")


@pytest.mark.parametrize("compiler", ["13.5", *slow("12.9", "clang")])
def test_run_time_keys_devices_and_growing_shared_memory(cli, overlay, compiler):
    cli("render", "--out=gpu", "--data", overlay, "--data", SOURCES / "softmax.yaml")
    if compiler == "clang":
        command, linker = [*cuda_clang(), "--cuda-gpu-arch=sm_80", "-fPIC"], nvcc()
    else:
        command, linker = [*strict_nvcc(compiler), gencode("sm_80")], nvcc(compiler)
    flags = ["-std=c++17", "-c", "-I.", f"-I{CUDA_SOURCES}", "-o", "unit.o"]
    assert run(*command, *flags, SOURCES / "run_time_keys.cu") == ""
    run(linker, *STAND_IN, f"-L{CUDA / 'lib'}", "unit.o")
    assert run("./a.out") == "27 checks, 0 failures\n"


@pytest.mark.parametrize(
    ("keys", "kernels"),
    [("dtype, causal", 3), ("dtype, fixed<false>", 2), ("fixed<gemm_dtype::fp8>, causal", 1)],
)
def test_only_combinations_with_a_choice_are_instantiated(write, headers, keys, kernels):
    source = """#include "tunings/gemm.h"
using namespace archgen;
using tunings::gemm_dtype;
template <class Choice> __global__ void multiply() {}
void call([[maybe_unused]] gemm_dtype dtype, [[maybe_unused]] bool causal) {
  dispatch(tunings::gemm_keys{KEYS}, {1, 1}, [](auto choice) {
    launch(choice, multiply<decltype(choice)>, 1, nullptr);
  });
}""".replace("KEYS", keys)
    assert run(*strict_nvcc("13.5"), "-std=c++17", "-ptx", headers, write("k.cu", source)) == ""
    assert len(re.findall(r"\.entry \w*multiply", Path("k.ptx").read_text())) == kernels


@pytest.mark.parametrize(
    ("target", "compiled"),
    [
        ("sm_75", {3, 4}),
        ("sm_80", {1, 3, 4}),
        ("sm_90", {1, 3, 4}),
        ("sm_90a", {0}),
        ("sm_100f", {1, 3, 4}),  # the family may gain a member with less shared memory
        ("sm_100a", {1}),
        ("sm_120a", {3, 4}),
    ],
)
def test_a_pass_has_only_the_choices_that_it_can_be_given(write, headers, target, compiled):
    flags = ["-std=c++17", gencode(target), headers, f"-I{SOURCES}", "--keep", "-cubin"]
    assert run(*strict_nvcc("13.5"), *flags, write("k.cu", DISPATCHING)) == ""
    (ptx,) = Path().glob("k*.ptx")
    kernels = re.findall(r"(?s)\.entry \w*attend\w*?Li128EEELi(\d)E.*?\n}", ptx.read_text())
    bodies = re.findall(r"(?s)\.entry \w*attend.*?\n}", ptx.read_text())
    assert sorted(kernels) == ["0", "1", "3", "4"]  # the names show the choices' own indices
    working = {int(x) for x, body in zip(kernels, bodies, strict=True) if "trap" not in body}
    assert working == compiled
    bound = re.search(r"(?s)image_probe.*?\.maxntid (\d+)", ptx.read_text())[1]
    number, variant = divmod(int(bound) - 1, 3)
    assert f"sm_{number}{['', 'f', 'a'][variant]}" == target


def test_inspect_shows_kernels_under_their_choices_numbers(cli, write, headers):
    flags = ["-std=c++17", gencode("sm_80"), headers, f"-I{SOURCES}", "-c"]
    run(nvcc(), *flags, write("k.cu", DISPATCHING))
    shown = cli("inspect", "k.o", "--kernels=attend", "--cuobjdump", CUDA / "bin/cuobjdump").out
    assert sorted(re.findall(r"attend<choice (\d) of attention<128>>\n", shown)) == list("0134")


def test_a_unit_that_does_not_ask_gains_no_kernel(write, headers):
    source = '#include "tunings.h"\nint x = archgen::choice_index<archgen::tunings::copy>({}, {});'
    assert run(*strict_nvcc("13.5"), "-std=c++17", "-ptx", headers, write("k.cu", source)) == ""
    assert ".entry" not in Path("k.ptx").read_text()


@pytest.mark.parametrize("version", ["12.9", "13.5"])
def test_choice_index_takes_run_time_arguments_under_nvcc(write, headers, version):
    source = """#include "tunings.h"
using namespace archgen;
using Attention = tunings::attention<128>;
__global__ void kernel(int* cc) { *cc = choice_index<Attention>(arch(*cc), {80}, {100}); }
int main(int count, char**) { return choice_index<Attention>(arch(85 + count), {80}, {100}); }"""
    flags = ["-std=c++17", headers]
    assert run(*strict_nvcc(version), *flags, write("k.cu", source)) == ""
    assert attempt("./a.out").returncode == 4


@pytest.mark.parametrize("options", ["12.9", "13.5 -rdc=true"])
def test_a_function_template_on_a_choice_may_hold_a_device_lambda(write, headers, options):
    source = """#include "tunings.h"
template <class Function> __global__ void apply(Function function) { function(); }
template <class Choice> static void fill(int* out) {
  apply<<<1, Choice::threads>>>([=] __device__() { *out = Choice::tile_m; });
}
void call(int* out) {
  using Attention = archgen::tunings::attention<64>;
  archgen::dispatch<Attention>({1}, [&](auto choice) { fill<decltype(choice)>(out); });
}"""
    version, *flags = options.split()
    flags += ["-std=c++17", "--extended-lambda", "-c", headers]
    assert run(*strict_nvcc(version), *flags, write("k.cu", source)) == ""


@pytest.mark.parametrize("in_one_file", [False, True])
def test_nvrtc_reads_the_tables(write, overlay, headers, in_one_file):
    if in_one_file:
        rendered = archgen.render_headers(database=archgen.load(overlay))
        assert not any("/" in name for name in rendered)
        for name, text in rendered.items():
            headers = f"-I{write(name, text).parent.resolve()}"
    source = """#include "tunings.h"
using namespace archgen;
static_assert(choice_index<tunings::attention<128>>(arch(86), Target{80}, {100}) == 4);"""
    assert nvrtc(source, "-std=c++17", headers) == (0, "")


@pytest.mark.parametrize("compiler", ["13.5", *slow("12.9", "13.5 -rdc=true", "clang")])
def test_two_units_keep_two_kernels_in_either_order(headers, compiler):
    version, *options = compiler.split()
    if version == "clang":
        built = programs(
            cuda_clang(), "--cuda-gpu-arch={}".format, [nvcc()], headers, stand_in=True
        )
    else:
        linker = [nvcc(version), gencode("sm_90a"), *options]
        built = programs([*strict_nvcc(version), *options], gencode, linker, headers, stand_in=True)
    assert [run(program) for program in built] == ["3 checks, 0 failures\n"] * 2


@pytest.fixture
def example(cli, project):
    shutil.copytree(ROOT / "examples/ragged_sums", project, dirs_exist_ok=True)
    cli("render")


@pytest.mark.parametrize("compiler", ["13.5", *slow("12.9", "clang")])
def test_the_example_compiles_without_a_warning(example, compiler):
    targets = ["sm_75", "sm_80", "sm_90a", "sm_120"]
    if compiler == "clang":
        command = [*cuda_clang(), "-O1", *(f"--cuda-gpu-arch={target}" for target in targets)]
    else:
        command = [*strict_nvcc(compiler), *map(gencode, targets)]
    assert run(*command, "-std=c++17", "-c", "main.cu") == ""


def test_ptxas_refuses_the_example_without_its_needs(cli, example):
    overlay = Path("gpus.yaml")
    overlay.write_text(overlay.read_text().replace("needs: tma", "needs: cp_async"))
    cli("render")
    result = attempt(nvcc(), "-std=c++17", "-cubin", gencode("sm_80"), "main.cu")
    assert "requires .target sm_90" in result.stdout


@pytest.mark.parametrize(
    ("use", "message"),
    [
        ("attention<96>>(arch(80), {80}, {1})", "does not declare this head_dim"),
        ("attention<64>>(arch(80), {80})", "give the tuning's sizes"),
    ],
)
def test_a_wrong_use_says_why(write, headers, use, message):
    source = f'#include "tunings.h"\nusing namespace archgen;\nint x = choice_index<tunings::{use};'
    assert message in attempt("g++", "-std=c++17", "-c", headers, write("k.cpp", source)).stdout
