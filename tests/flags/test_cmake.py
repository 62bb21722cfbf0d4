"""archgen.cmake in real builds."""

import shutil
from pathlib import Path

import pytest
from support.compilers import CUDA, SCRIPTS, attempt, clang, images, nvcc, run, tool
from support.facts import GENERATED, ROOT

pytestmark = pytest.mark.compiler

CMAKE = SCRIPTS / "cmake"
KERNEL = "__global__ void kernel() {}"
START = f"""cmake_minimum_required(VERSION 3.25)
project(p LANGUAGES CUDA CXX)
include([[{GENERATED}/archgen.cmake]])
"""


def newest_cmake():
    return tool("cmake-4") / "bin/cmake"


def configure(*options, cmake=CMAKE):
    return attempt(cmake, "-B", "out", f"-DCMAKE_CUDA_COMPILER={nvcc()}", *options)


def build(*options, cmake=CMAKE):
    """The images in each object file, by target and source."""
    configured = configure(*options, cmake=cmake)
    assert configured.returncode == 0, configured.stdout
    run(cmake, "--build", "out")
    objects = Path("out").rglob("*.dir/**/*.cu.o")
    return {f"{path.parent.stem}/{path.stem}": images(path) for path in objects}


def test_the_example_builds(cli, project):
    shutil.copytree(ROOT / "examples/ragged_sums", project, dirs_exist_ok=True)
    cli("render")
    built = build("-DCMAKE_CUDA_ARCHITECTURES=75;90a-real;120-real")
    assert built == {"ragged_sums/main.cu": {"S75", "P75", "S90a", "S120"}}


def test_define_says_whether_the_sources_are_built(write):
    write("hopper.cu", KERNEL)
    write("later.cu", KERNEL.replace("kernel", "later"))
    write("main.cpp", 'static_assert(HAS_HOPPER == 1 && HAS_LATER == 0, "");')
    lines = """add_library(a STATIC main.cpp hopper.cu later.cu)
archgen_set_architectures(a SOURCES hopper.cu ARCHITECTURES 9.0 NEEDS wgmma DEFINE HAS_HOPPER)
archgen_set_architectures(a SOURCES later.cu OPTIONAL DEFINE HAS_LATER
  ARCHITECTURES 9.0 NEEDS tcgen05)
file(WRITE "${CMAKE_BINARY_DIR}/variables" "${HAS_HOPPER} ${HAS_LATER}")"""
    write("CMakeLists.txt", START + lines)
    assert build() == {"a/hopper.cu": {"S90a"}}
    assert Path("out/variables").read_text() == "1 0"


def test_lists_for_targets_and_for_sources(write):
    for name in ("all", "hopper", "none"):
        write(f"sub/{name}.cu", f"__global__ void {name}_kernel() {{}}")
    write("sub/main.cpp", "int main() {}")
    write("CMakeLists.txt", START + "add_subdirectory(sub)")
    write(
        "sub/CMakeLists.txt",
        """set(GPUS "8.0 9.0+PTX")
add_library(mixed STATIC all.cu hopper.cu none.cu main.cpp)
archgen_set_architectures(mixed SOURCES hopper.cu ARCHITECTURES 8.0 9.0 NEEDS wgmma)
archgen_set_architectures(mixed ARCHITECTURES "${GPUS}")
archgen_set_architectures(mixed SOURCES none.cu OPTIONAL ARCHITECTURES ${GPUS} SUPPORTED 10.0a)

add_library(inherits STATIC all.cu hopper.cu)
set_property(TARGET inherits PROPERTY CUDA_ARCHITECTURES 86-real)
archgen_set_architectures(inherits SOURCES hopper.cu ARCHITECTURES 12.0f)

add_executable(linked all.cu main.cpp)
set_property(TARGET linked PROPERTY CUDA_SEPARABLE_COMPILATION ON)
archgen_set_architectures(linked ARCHITECTURES "7.0;8.9" DROP_UNSUPPORTED)
""",
    )
    assert build() == {
        "mixed/all.cu": {"S80", "S90", "P90"},
        "mixed/hopper.cu": {"S90a"},
        "inherits/all.cu": {"S86"},
        "inherits/hopper.cu": {"S120f"},
        "linked/all.cu": {"S89"},
    }
    assert images("out/sub/linked") == {"S89"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ARCHITECTURES 8.0 NEEDS wgmma", "no architecture is left"),
        ("ARCHITECTURES ${UNSET}", "list is empty"),
        ("SOURCES other.cu ARCHITECTURES 8.0", "not among the sources"),
    ],
)
def test_nothing_falls_back_on_the_compilers_default(write, arguments, message):
    write("a.cu", "")
    write(
        "CMakeLists.txt", START + f"add_library(a a.cu)\narchgen_set_architectures(a {arguments})"
    )
    result = configure("-DCMAKE_CUDA_ARCHITECTURES=80")
    assert (result.returncode, message in " ".join(result.stdout.split())) == (1, True), (
        result.stdout
    )


@pytest.fixture
def separable(write):
    """A project whose kernel calls a device function in another file."""

    def project(minimum, lines):
        write(
            "caller.cu", "__device__ int f(); __global__ void k(int* x) { *x = f(); } int main() {}"
        )
        write("callee.cu", "__device__ int f() { return 1; }")
        write("hopper.cu", "__global__ void hopper() {}")
        start = START.replace("3.25", minimum) + "set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)\n"
        write("CMakeLists.txt", start + lines)

    return project


def cubins(binary):
    return {image for image in images(binary) if image.startswith("S")}


@pytest.mark.parametrize("minimum", ["3.17", "3.25"])
@pytest.mark.slow
def test_separable_compilation_under_old_and_new_policies(separable, minimum):
    separable(
        minimum,
        """add_library(parts STATIC callee.cu)
archgen_set_architectures(parts ARCHITECTURES 8.0 9.0 10.0f)
add_executable(app caller.cu)
target_link_libraries(app parts)
archgen_set_architectures(app ARCHITECTURES 8.0 9.0 10.0f)""",
    )
    build()
    assert images("out/app") == {"S80", "S90", "S100f"}


BY_SOURCE = """add_executable(app caller.cu callee.cu hopper.cu)
archgen_set_architectures(app ARCHITECTURES 8.0 9.0a)
archgen_set_architectures(app SOURCES hopper.cu ARCHITECTURES 9.0a)
"""


@pytest.mark.parametrize("policy", ["", "cmake_policy(SET CMP0105 NEW)\n"], ids=["old", "set"])
@pytest.mark.slow
def test_lists_by_source_reach_the_device_link_or_say_what_to_set(separable, policy):
    separable("3.17", policy + BY_SOURCE)
    if policy:
        assert build()["app/hopper.cu"] == {"S90a"}
        assert images("out/app") == {"S80", "S90a"}
    else:
        for cmake in (CMAKE, newest_cmake()):
            report = configure("--fresh", cmake=cmake).stdout
            assert "cmake_policy(SET CMP0105 NEW)" in " ".join(report.split())


@pytest.mark.parametrize("lines", [BY_SOURCE, BY_SOURCE.rpartition("archgen")[0]], ids=len)
@pytest.mark.slow
def test_device_lto(separable, lines):
    separable("3.25", "set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)\n" + lines)
    # The nvlink of NVIDIA's PyPI package does not find its LTO library.
    build("-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_CUDA_COMPILER={nvcc('12.9')}")
    (callee,) = Path("out").rglob("callee.cu.o")
    assert "Fatbin nvvm code" in run(CUDA / "bin/cuobjdump", "-all", "-res-usage", callee)
    assert cubins("out/app") == {"S80", "S90a"}
    # Only LTO can inline a function from another file.
    assert "_Z1fv" not in run(CUDA / "bin/cuobjdump", "-symbols", "out/app")


AS_TORCH = """set(CMAKE_CUDA_ARCHITECTURES OFF)
foreach(flag -DONNX_NAMESPACE=onnx_c2 -gencode arch=compute_80,code=sm_80
    -gencode arch=compute_90,code=sm_90 -gencode arch=compute_90,code=compute_90)
  string(APPEND CMAKE_CUDA_FLAGS " ${flag}")
endforeach()
"""


@pytest.mark.parametrize("folder", [".", "sub"])
@pytest.mark.slow
def test_a_project_set_up_as_torch_does_it(write, folder):
    write(f"{folder}/common.cu", "namespace ONNX_NAMESPACE {}\nusing namespace onnx_c2;" + KERNEL)
    write(f"{folder}/hopper.cu", '__global__ void h() { asm("wgmma.fence.sync.aligned;"); }')
    targets = """add_library(extension MODULE common.cu hopper.cu)
archgen_set_architectures(extension SOURCES hopper.cu ARCHITECTURES 8.0 9.0 NEEDS wgmma)
add_library(untouched STATIC common.cu)
add_library(narrow STATIC common.cu)
archgen_set_architectures(narrow ARCHITECTURES 8.6)
"""
    write("sub/CMakeLists.txt", targets)
    write(
        "CMakeLists.txt", START + AS_TORCH + (targets if folder == "." else "add_subdirectory(sub)")
    )
    assert build(cmake=CMAKE if folder == "." else newest_cmake()) == {
        "extension/common.cu": {"S80", "S90", "P90"},
        "extension/hopper.cu": {"S90a"},
        "untouched/common.cu": {"S80", "S90", "P90"},
        "narrow/common.cu": {"S86"},
    }


@pytest.mark.slow
def test_clang_as_the_cuda_compiler(write, project):
    write("a.cu", KERNEL)
    write("b.cu", KERNEL.replace("kernel", "other"))
    write("stubs/curand_mtgp32_kernel.h", "")
    lines = """add_library(a STATIC a.cu b.cu)
archgen_set_architectures(a ARCHITECTURES 8.0 9.0+PTX)
archgen_set_architectures(a SOURCES b.cu ARCHITECTURES 10.0 NEEDS tcgen05)"""
    write("CMakeLists.txt", START + lines)
    built = build(
        f"-DCMAKE_CUDA_COMPILER={clang()}",
        f"-DCUDAToolkit_ROOT={CUDA}",
        f"-DCMAKE_CUDA_FLAGS=-I{project / 'stubs'} -I{CUDA / 'include/cccl'}",
        "-DCMAKE_CUDA_ARCHITECTURES=80",
        cmake=newest_cmake(),  # 3.25 identifies clang by building for sm_52, which CUDA 13 lacks
    )
    assert built == {"a/a.cu": {"S80", "S90", "P90"}, "a/b.cu": {"S100a"}}
