"""Two libraries in one process, rendered under the same names from different overlays."""

import re

import pytest
from support.compilers import (
    CUDA_HEADERS,
    cuda_clang,
    gencode,
    host_program,
    nvcc,
    run,
    strict_nvcc,
)
from support.facts import CUDA_SOURCES
from support.marks import slow
from support.two_units import SOURCES, STAND_IN

OVERLAYS = {
    "first": """
tunings:
  gemm:
    keys: {depth: [64]}
    sizes: [rows]
    threads: 128
    shared_memory: 1024
    choices:
      - {when: {rows: {max: 1000}}, tile: 16}
""",
    "second": """
architectures:
  sm_90:
    max_blocks_per_sm: 8
    shared_memory_unit: 1024
    carveouts_kib: [0, 8, 16, 24, 32, 48, 64, 100, 132, 164, 196, 228]
    exceptions: {tma: false}
tunings:
  gemm:
    keys: {width: [32, 64]}
    sizes: [columns]
    threads: 256
    choices:
      - {when: {columns: {max: 10}}, stages: 2, tile: 32}
      - {when: {columns: {max: 2000}}, stages: 3, tile: 48}
""",
}
# 2,100 bytes a block come to 2,176 in units of 128, and to 3,072 in units of 1,024.
PRINTED = """\
blocks 32 32 32, thrust 30, tma 1 1, index 0, tile 16, no choice of gemm, depth 64, rows 5000
blocks 8 8 8, thrust 21, tma 0 0, index 1, tile 48, no choice of gemm, width 64, columns 5000
"""
MAIN = """#include "stand_in.h"
extern "C" void first(int), second(int);
int main() { first(90); second(90); }
"""
OURS = re.compile(r"archgen::|thrust::|comfy::|vllm_\w+::|vllm_runtime")
THE_SAME_IN_EVERY_RENDERING = re.compile(r"archgen::(NoChoice|operator[=!]=|detail::Sizes<)")


@pytest.mark.compiler
@pytest.mark.parametrize("compiler", ["13.5", *slow("12.9", "clang")])
def test_each_library_answers_for_itself(cli, write, compiler):
    if compiler == "clang":
        command = [*cuda_clang(), "--cuda-gpu-arch=sm_90a", "-fPIC"]
        driver = nvcc()
    else:
        command = [*strict_nvcc(compiler), gencode("sm_90a"), "-Xcompiler=-fPIC"]
        driver = nvcc(compiler)
    linker = [driver, *STAND_IN]
    for name, overlay in OVERLAYS.items():
        data = write(f"{name}.yaml", overlay)
        for preset in ("default", "vllm", "thrust", "comfy"):
            cli("render", "--out", name, "--preset", preset, "--data", data)
        options = ["-std=c++17", "-O0", f"-I{name}", f"-DNAME={name}", "-c"]
        assert run(*command, *options, CUDA_SOURCES / "library.cu", "-o", f"{name}.o") == ""
        run(*linker, "-shared", f"{name}.o", "-o", f"{name}.so")

    run(driver, "-c", f"-I{SOURCES}", write("main.cpp", MAIN))
    for suffix in (".o", ".so"):
        for order in (["first", "second"], ["second", "first"]):
            run(*linker, "main.o", *(f"./{name}{suffix}" for name in order))
            assert run("./a.out") == PRINTED

    # No symbol may rely on an unnamed namespace: two builds of one source file give it one name.
    symbols = run("nm", "--demangle", "--extern-only", "--defined-only", "first.o").splitlines()
    ours = list(filter(OURS.search, symbols))
    assert ours
    assert [each for each in ours if not THE_SAME_IN_EVERY_RENDERING.search(each)] == []


def test_editing_a_tuning_changes_no_other_header(cli, write):
    cli("render", "--out=gpu", "--data", write("gpus.yaml", OVERLAYS["first"]))
    write("gpus.yaml", OVERLAYS["first"].replace("tile: 16", "tile: 17"))
    assert cli("render", "--out=gpu", "--data=gpus.yaml").err == "wrote gpu/tunings/gemm.h\n"


@pytest.mark.compiler
def test_a_project_can_declare_our_types_and_have_its_own_detail(cli, write, project):
    cli("render", "--out=gpu", "--data", write("gpus.yaml", OVERLAYS["first"]))
    source = """
namespace archgen {
struct Arch;
struct Target;
enum class Feature;
namespace detail { int own() { return 0; } }
namespace tunings { template <int> struct gemm; }
}
#include "gpu/tunings.h"
int main() {
  using namespace archgen;
  return detail::own() + choice_index<tunings::gemm<64>>(arch(90), {90}, {1});
}"""
    run(host_program(project, source, "-std=c++17"))


@pytest.mark.compiler
def test_removing_gpus_does_not_change_the_size_of_arch(cli, write, project):
    newest = ", ".join(f"sm_{number}: null" for number in (90, 100, 101, 103, 107, 110))
    overlay = write("gpus.yaml", f"architectures: {{{newest}}}")
    cli("render", "--out=all")
    cli("render", "--out=few", "--prefix=FEW", "--namespace=few", "--data", overlay)
    source = """#include "all/occupancy.h"
#include "few/occupancy.h"
int main() { return sizeof(archgen::Arch) != sizeof(few::Arch); }"""
    run(host_program(project, source))


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("function", "header"), [("sm_count", "device.h"), ("has_image", "loaded_target.h")]
)
def test_a_projects_own_function_wins(cli, project, function, header):
    cli("render", "--out=gpu", "--namespace=acme")
    source = f"""namespace acme {{ inline int {function}() {{ return 0; }} }}
#include "gpu/{header}"
int main() {{ return acme::{function}(); }}"""
    run(host_program(project, source, *CUDA_HEADERS))
