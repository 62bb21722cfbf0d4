"""archgen.cmake with AMD's lists, and in real builds of CMake's HIP language."""

import random
import re
from pathlib import Path

import pytest
from support.compilers import SCRIPTS, attempt, clang, lld, run, tool
from support.facts import GENERATED

import archgen

pytestmark = pytest.mark.compiler

CMAKE = SCRIPTS / "cmake"
INCLUDE = f"include([[{GENERATED}/archgen.cmake]])\n"
# What CMake looks for in a ROCm installation.
RUNTIME = (
    "if(NOT TARGET hip-lang::device)\nadd_library(hip-lang::device INTERFACE IMPORTED)\nendif()"
)
KERNEL = """struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
__attribute__((global)) void kernel() {}
"""


@pytest.fixture
def configure(write):
    def configure_project(text, *options, cmake=CMAKE):
        lld()
        write("rocm/lib/cmake/hip-lang/hip-lang-config.cmake", RUNTIME)
        for name in ("common", "matrix", "hopper"):
            write(f"{name}.hip", KERNEL)
        start = "cmake_minimum_required(VERSION 3.25)\nproject(p LANGUAGES HIP)\n"
        write("CMakeLists.txt", start + INCLUDE + text)
        settings = {
            "HIP_COMPILER": clang(),
            "HIP_COMPILER_ROCM_ROOT": Path("rocm").absolute(),
            "HIP_PLATFORM": "amd",
            "HIP_FLAGS": "-nogpulib -nogpuinc",
            "HIP_ARCHITECTURES": "gfx908",
            "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        }
        definitions = [f"-DCMAKE_{name}={value}" for name, value in settings.items()]
        return attempt(cmake, "-B", "out", *definitions, *options)

    return configure_project


def targets_of_objects(configured, cmake=CMAKE):
    assert configured.returncode == 0, configured.stdout
    run(cmake, "--build", "out")
    found = {}
    for path in Path("out").rglob("*.dir/**/*.hip.o"):
        listed = re.findall(r"hipv4-amdgcn-amd-amdhsa--(gfx[\w:+-]+)", path.read_text("latin-1"))
        found[f"{path.parent.stem}/{path.stem}"] = " ".join(sorted(listed))
    return found


@pytest.mark.parametrize("newest", [False, True])
def test_each_source_gets_its_part_of_the_list(configure, newest):
    cmake = tool("cmake-4") / "bin/cmake" if newest else CMAKE
    text = """
    add_library(whole common.hip)
    archgen_set_architectures(whole ARCHITECTURES gfx90a:xnack- RDNA4)
    add_library(parts common.hip matrix.hip hopper.hip)
    archgen_set_architectures(parts SOURCES matrix.hip ARCHITECTURES ${GPUS} NEEDS mfma)
    archgen_set_architectures(parts SOURCES hopper.hip OPTIONAL DEFINE HAVE_HOPPER
                              ARCHITECTURES ${GPUS} NEEDS wgmma)
    archgen_set_architectures(parts ARCHITECTURES ${GPUS})
    add_library(inherits common.hip matrix.hip)
    archgen_set_architectures(inherits SOURCES matrix.hip ARCHITECTURES ${GPUS} NEEDS wmma)
    message("hopper ${HAVE_HOPPER}")
    """
    configured = configure(text, "-DGPUS=gfx942;gfx11-generic", cmake=cmake)
    assert targets_of_objects(configured, cmake) == {
        "whole/common.hip": "gfx1200 gfx1201 gfx90a:xnack-",
        "parts/common.hip": "gfx11-generic gfx942",
        "parts/matrix.hip": "gfx942",
        "inherits/common.hip": "gfx908",
        "inherits/matrix.hip": "gfx11-generic",
    }
    assert "hopper 0" in configured.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("ARCHITECTURES MI300X", "`archgen flags LIST --format cmake`"),
        ("ARCHITECTURES gfx1100 NEEDS mfma", "no architecture is left for a"),
        ("ARCHITECTURES 9.0 CUDA 13.0", "both vendors' architectures"),
    ],
)
def test_what_cannot_be_built_stops_cmake(configure, arguments, message):
    calls = [f"archgen_set_architectures(a {each})" for each in ("ARCHITECTURES gfx942", arguments)]
    result = configure("\n".join(["add_library(a common.hip)", *calls]))
    assert result.returncode and message in " ".join(result.stdout.split())


def test_cmake_and_python_agree(write):
    rng = random.Random(0)
    good = """gfx90a gfx90a:xnack- gfx90a:xnack+ gfx942:xnack-:sramecc+ GFX950 CDNA3 rdna2 RDNA3.5
        GFX12.5 gfx1036 gfx9-4-generic gfx12-generic amdgcnspirv gfx803 gfx1300
        --offload-arch=gfx1201"""
    words = good.split() * 6 + ["gfx94", "gfx1100:xnack-", "gfx942:xnack", "9.0"]
    outcomes = set()
    for _ in range(150):
        on_nvidia = rng.random() < 0.1
        listed = ["8.0", "9.0"] if on_nvidia else ["gfx908", *rng.sample(words, rng.randint(0, 4))]
        options = {
            "needs": rng.choice(["", "", "", "mfma", "sdot4", "wmma", "mfma sdot4", "cp_async"]),
            "supported": rng.choice(
                [None, None, "CDNA2 gfx942 gfx1300", "9.0 gfx908", "8.0", "CDN2"]
            ),
            "format": rng.choice([None, "cmake", "torch", "clang"]),
        }
        drops = rng.random() < 0.2
        arguments = " ".join(f"{key.upper()} {value}" for key, value in options.items() if value)
        arguments += " DROP_UNSUPPORTED" * drops
        call = f"archgen_flags(out ARCHITECTURES {' '.join(listed)} CUDA 13.0 {arguments})"
        result = attempt(CMAKE, "-P", write("a.cmake", f'{INCLUDE}{call}\nmessage("=${{out}}")'))
        try:
            flags = archgen.arch_flags(listed, cuda="13.0", drop_unsupported=drops, **options)
        except archgen.ArchgenError:
            assert result.returncode or options["supported"] != "CDN2", call
            # CMake does not read a list of which nothing could be built.
            assert result.returncode or result.stdout.endswith("=\n"), call
            outcomes.add(None)
        else:
            assert result.stdout.endswith(f"={';'.join(flags.items)}\n"), (call, result.stdout)
            outcomes.add(flags.items)
    assert None in outcomes and () in outcomes and len(outcomes) > 30
