"""What only a GPU can show."""

import pytest
from support.compilers import CUDA, run
from support.facts import CUDA_SOURCES, features_of, number

pytestmark = [pytest.mark.gpu, pytest.mark.compiler]


def build_and_run(gpu_nvcc, gpu, source, *flags):
    options = ["-std=c++17", "--extended-lambda", f"-arch={gpu}", "-Igpu", f"-L{CUDA / 'lib'}"]
    run(gpu_nvcc, *options, *flags, CUDA_SOURCES / source, "-o", "program")
    output = run("./program")
    print(output)
    return output


@pytest.mark.parametrize("known", [True, False], ids=["known", "removed from the database"])
def test_device_helpers_and_presets_agree_with_the_driver(cli, write, gpu, gpu_nvcc, known):
    write("gpus.yaml", "" if known else f"architectures: {{{gpu}: null}}")
    for preset in ("default", "vllm", "thrust", "comfy"):
        cli("render", "--out", "gpu", "--preset", preset, "--data", "gpus.yaml")
    flags = [f"-DEXPECT_KNOWN={int(known)}", "-DARCHGEN_LAUNCH_BLOCKS_CAP=64"]
    assert " 0 failures" in build_and_run(gpu_nvcc, gpu, "against_driver.cu", *flags)


def test_tensor_map_errors_agree_with_the_driver(cli, gpu, gpu_nvcc):
    if "tma" not in features_of(gpu):
        pytest.skip("this GPU has no tensor maps")
    cli("render", "--out", "gpu")
    assert " 0 failures" in build_and_run(gpu_nvcc, gpu, "tensor_maps_against_driver.cu")


def test_a_thread_keeps_its_context(cli, gpu, gpu_nvcc):
    if "tma" not in features_of(gpu):
        pytest.skip("this GPU has no tensor maps")
    cli("render", "--out", "gpu")
    run(gpu_nvcc, "-std=c++17", f"-arch={gpu}", "-Igpu", CUDA_SOURCES / "contexts.cu", "-lcuda")
    for kind in ("none", "own", "green"):
        assert " 0 failures" in run("./a.out", kind)


def test_native_is_what_nvcc_calls_native(cli, write, gpu, gpu_nvcc):
    steps = run(gpu_nvcc, "-arch=native", "-dryrun", "-c", write("empty.cu", ""))
    assert f"kind=elf,sm={number(gpu)}" in steps
    assert f"{number(gpu)}-real" in cli("flags", "native", "--format", "cmake").out
