// One kernel and one launcher for both vendors. Each path has an instruction that others lack.
#ifdef __HIP__
#  include <hip/hip_runtime.h>
#endif

#include "gpu/tunings/product.h"

using Path = archgen::tunings::product_path;

// Becomes whatever type a builtin takes.
struct Any {
  void* at;
  template <class T>
  __device__ operator T() const {
    return *static_cast<T*>(at);
  }
  template <class T>
  __device__ void operator=(T value) {
    *static_cast<T*>(at) = value;
  }
};

template <class Choice, class Operand = Any>
__global__ void ARCHGEN_LAUNCH_BOUNDS(Choice::threads, Choice::blocks) multiply(float* out) {
  if constexpr (Choice::compiled_here) {
    static_assert(Choice::lanes == ARCHGEN_WARP_SIZE || !(ARCHGEN_AMD || ARCHGEN_ARCH));
    __shared__ volatile float seen;
    seen = Choice::half;
    [[maybe_unused]] Operand x{out};
#ifdef __HIP__
    if constexpr (Choice::path == Path::mfma_fp8) {
      x = __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(x, x, x, 0, 0, 0);
    } else if constexpr (Choice::path == Path::mfma) {
      x = __builtin_amdgcn_mfma_f32_16x16x16f16(x, x, x, 0, 0, 0);
    } else if constexpr (Choice::path == Path::wmma12 && Choice::lanes == 32) {
      x = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(x, x, x);
    } else if constexpr (Choice::path == Path::wmma11 && Choice::lanes == 32) {
      x = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(x, x, x);
    } else if constexpr (Choice::path == Path::wmma11) {
      x = __builtin_amdgcn_wmma_f32_16x16x16_f16_w64(x, x, x);
    }
    static_assert(Choice::path != Path::wgmma);
#else
    static_assert(Choice::path == Path::wgmma || Choice::path == Path::plain);
    if constexpr (Choice::path == Path::wgmma) asm volatile("wgmma.fence.sync.aligned;");
#endif
    *out += seen;
  }
}

int multiply_rows(int depth, int rows, float* out) {
  return archgen::dispatch(archgen::tunings::product_keys{depth}, {rows}, [&](auto choice) {
    archgen::launch(choice, multiply<decltype(choice)>, 1, nullptr, out);
    return choice.index;
  });
}

bool has_mfma() { return archgen::has(archgen::loaded_target(), archgen::Feature::mfma); }

int choices_that_run() {
  return archgen::for_each_choice<archgen::tunings::product<32>>({1}, [](auto) {});
}
