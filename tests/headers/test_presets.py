"""The faults of the hand-written originals that the other tests do not cover."""

import pytest
from support.compilers import CUDA_HEADERS, host_program, run
from support.facts import CUDA_SOURCES, GENERATED, PRESETS, SM_130

pytestmark = pytest.mark.compiler

COMFY = ["-std=c++17", f"-I{PRESETS / 'comfy'}", *CUDA_HEADERS]


@pytest.mark.parametrize("sanitizer", ["undefined", "thread"])
def test_several_devices_and_errors_on_a_stand_in_runtime(project, sanitizer):
    flags = ["-std=c++17", f"-I{GENERATED}", *CUDA_HEADERS, "-pthread", f"-fsanitize={sanitizer}"]
    program = host_program(project, CUDA_SOURCES / "stand_in_runtime.cpp", *flags)
    # ThreadSanitizer cannot start under the address randomisation of recent kernels.
    output = run("setarch", "--addr-no-randomize", program)
    assert output.endswith(" checks, 0 failures\n")
    assert output.count("\n") == 1


def test_trtllm_constants_go_beside_uint64_and_the_namespace_is_settable(cli, project):
    cli("render", "--out", ".", "--preset", "trtllm", "--namespace", "gemm")
    source = f"""#include <algorithm>
#include <cstdint>
#include "trtllm/gen/CommonUtils.h"
#include "{PRESETS}/trtllm/trtllm/gen/CommonUtils.h"
int main() {{
  return std::max(gemm::trtllm::gen::XLargeN, uint64_t{{1}}) != batchedGemm::trtllm::gen::XLargeN;
}}"""
    assert run(host_program(project, source)) == ""


def test_changed_tma_constants_reach_both_headers(cli, write, project):
    overlay = write("gpus.yaml", "tma: {large_n: 2^29, xlarge_n: 2^36}")
    for preset in ("default", "trtllm"):
        cli("render", "--out", preset, "--preset", preset, "--data", overlay)
    source = """#include "default/tma_constants.h"
#include "trtllm/trtllm/gen/CommonUtils.h"
int main() {
  return archgen::LargeN != 536870912 || batchedGemm::trtllm::gen::XLargeN != 68719476736;
}"""
    assert run(host_program(project, source)) == ""


def test_a_new_architecture_reaches_thrust(cli, write, project):
    cli("render", "--out", ".", "--preset", "thrust", "--data", write("gpus.yaml", SM_130))
    source = """#include "thrust/experimental/arch.h"
int main() { return thrust::experimental::arch::detail::arch(130).max_threads_per_sm != 1280; }"""
    assert run(host_program(project, source, *CUDA_HEADERS)) == ""


def test_comfy_keeps_an_existing_cuda_check(project):
    source = (
        '#define CUDA_CHECK(call) 0\n#include "utils.cuh"\nint main() { return CUDA_CHECK(1); }'
    )
    assert run(host_program(project, source, *COMFY)) == ""


def test_comfy_shims_for_msvc(project):
    source = """#include "utils.cuh"
#undef COMFY_GENERATED_UTILS_CUH
static int expected(unsigned value) { return __builtin_clz(value); }
#define _MSC_VER 1940
#define __assume(condition) (void)0
#define comfy as_msvc
#include "utils.cuh"
#if !defined(__builtin_clz) || !defined(__builtin_assume)
#error "no shims"
#endif
int main() {
  int wrong = 0;
  for (unsigned bit = 1; bit; bit *= 2) {
    __builtin_assume(bit > 0);
    wrong += __builtin_clz(bit) != expected(bit) || __builtin_clz(bit * 2 - 1) != expected(bit);
  }
  return wrong;
}"""
    assert run(host_program(project, source, *COMFY)) == ""


def test_comfy_rows_and_alignment(project):
    source = """#include "utils.cuh"
int main() {
  using comfy::modulation_row;
  alignas(16) static char bytes[32];
  const bool rows = modulation_row(7, 1, 12) == 7 && modulation_row(7, 12, 12) == 0 &&
                    modulation_row(7, 4, 12) == 1 && modulation_row(11, 3, 12) == 3;
  using comfy::optimized::aligned_to;
  return !(rows && aligned_to(bytes + 16, 16) && !aligned_to(bytes + 8, 16));
}"""
    assert run(host_program(project, source, *COMFY)) == ""
