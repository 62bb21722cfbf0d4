"""Where the headers' errors go, with and without exceptions."""

import signal

import pytest
from support.compilers import CUDA_HEADERS, attempt, host_program, nvcc, run, strict_nvcc
from support.facts import CUDA_SOURCES
from support.two_units import SOURCES, STAND_IN

pytestmark = pytest.mark.compiler

MESSAGES = {
    "check": "CUDA error: invalid argument in cudaErrorInvalidValue",
    "image": "no kernel image for Tesla T4 (sm_75)",
    "choice": "no choice of marks: no kernel image",
    "map": "cannot encode the tensor map: this architecture has no tensor maps",
    "comfy": "CUDA error: invalid argument in cudaErrorInvalidValue",
    "thrust": "CUDA error: no kernel image is available for execution on the device in cudaFunc",
    "vllm": "CUDA error: no CUDA-capable device is detected in cudaGetDevice",
}
NO_EXCEPTIONS = "-Xcompiler=-fno-exceptions"


@pytest.mark.parametrize(
    ("options", "status", "start"),
    [
        ([NO_EXCEPTIONS], -signal.SIGABRT, ""),
        ([NO_EXCEPTIONS, "-DHOOK"], 7, "handled: "),
        (["-DHOOK"], 7, "handled: "),
    ],
    ids=["no exceptions", "a handler and no exceptions", "a handler"],
)
def test_every_error_is_reported_without_a_throw(cli, options, status, start):
    for preset in ("default", "vllm", "thrust", "comfy"):
        cli("render", "--out=gpu", "--preset", preset, "--data", SOURCES / "marks.yaml")
    flags = ["-std=c++17", "-c", "-Igpu", f"-I{SOURCES}", *options]
    assert run(*strict_nvcc("13.5"), *flags, CUDA_SOURCES / "failing.cu") == ""
    run(nvcc(), *STAND_IN, "failing.o")
    for error, message in MESSAGES.items():
        result = attempt("./a.out", error)
        assert result.returncode == status
        assert result.stdout.startswith(start + message)


CHECKING = """#include "gpu/device.h"
extern "C" const char* cudaGetErrorString(cudaError_t) { return "failure"; }
int main() try {
  ARCHGEN_CUDA_CHECK(cudaErrorUnknown);
} catch (const std::runtime_error&) {
  return 3;
}"""


def test_a_handler_that_returns_does_not_let_the_program_go_on(cli, project):
    cli("render", "--out=gpu")
    program = host_program(project, CHECKING, *CUDA_HEADERS, "-DARCHGEN_ON_ERROR(message)=")
    assert attempt(program).returncode == -signal.SIGABRT


def test_an_overlays_own_on_error_keeps_its_meaning(cli, write, project):
    cli("render", "--out=gpu", "--data", write("gpus.yaml", "macros: {ON_ERROR: 2}"))
    source = CHECKING + '\nstatic_assert(ARCHGEN_ON_ERROR == 2, "");'
    assert attempt(host_program(project, source, *CUDA_HEADERS)).returncode == 3
