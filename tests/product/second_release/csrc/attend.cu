namespace acme {
struct Arch;
namespace detail {
inline int own() { return 1; }
}
}

#include <cstdio>

#include "gpu/tensor_map.h"
#include "gpu/tunings.h"

using Mask = acme::tunings::attention_mask;

template <class Choice>
__global__ void ACME_LAUNCH_BOUNDS(Choice::threads, Choice::blocks) attend(float* out) {
  if constexpr (Choice::compiled_here) {
#if ACME_HAS_CP_ASYNC
    asm volatile("cp.async.wait_all;");
#endif
    *out = Choice::tile * Choice::head_dim;
  } else {
    __trap();
  }
}

// Not static, as that release's manual had it.
template <Mask mask>
int run(float* out, int queries, cudaStream_t stream) {
  return acme::dispatch<acme::tunings::attention<128, mask>>({queries, 132}, [&](auto choice) {
    acme::launch(choice, attend<decltype(choice)>, 1, stream, out);
    const cudaLaunchConfig_t config = acme::launch_config(choice, attend<decltype(choice)>, 2, stream);
    ACME_CUDA_CHECK(cudaLaunchKernelEx(&config, attend<decltype(choice)>, out));
    return choice.index;
  });
}

bool uses_the_rest(float* out) {
  acme::encode_tensor_map(acme::ragged_tensor_map(7, 0, 64, 64), 1 << 20);
  return run<Mask::causal>(out, acme::runtime_warp_size(), nullptr) &&
         acme::has(acme::loaded_target(), acme::Feature::tma) &&
         acme::try_dispatch<acme::tunings::copy>([](auto) {});
}

int main() {
  std::printf("%d %d %d %d\n", acme::sm_count(), acme::detail::own(), ACME_HAS, ACME_ON_ERROR);
  try {
    ACME_CUDA_CHECK(cudaErrorInvalidValue);
  } catch (const acme::NoChoice&) {
  } catch (const std::runtime_error& error) {
    std::puts(error.what());
  }
}
