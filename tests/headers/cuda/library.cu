// One library of a process. It is built once for each rendering, with NAME as its entry point.
#include <cstdio>

#include "launch_bounds_utils.h"
#include "tensor_map.h"
#include "thrust/experimental/arch.h"
#include "tunings.h"
#include "utils.cuh"

using namespace archgen;
using namespace archgen::tunings;

namespace {

template <class Choice>
__global__ void kernel() {}

const int& by_reference(const int& value) { return value; }

int thrust_blocks() {
  cudaDeviceProp props{};
  props.major = 9;
  props.maxThreadsPerMultiProcessor = 2048;
  props.maxBlocksPerMultiProcessor = 32;
  props.regsPerMultiprocessor = props.regsPerBlock = 65536;
  props.sharedMemPerMultiprocessor = props.sharedMemPerBlockOptin = 65536;
  cudaFuncAttributes attrs{};
  attrs.maxThreadsPerBlock = 1024;
  attrs.maxDynamicSharedSizeBytes = 49152;
  attrs.preferredShmemCarveout = -1;
  return static_cast<int>(
      thrust::experimental::arch::max_active_blocks_per_multiprocessor(props, attrs, 32, 2100));
}

}  // namespace

extern "C" void NAME(int cc) {
  std::printf("blocks %d %d %d, ", arch(cc).max_blocks_per_sm, current_arch().max_blocks_per_sm,
              active_blocks_per_sm(arch(cc), Kernel{}, 32));
  std::printf("thrust %d, ", thrust_blocks());
  std::printf("tma %d %d, ", has(Target{cc}, Feature::tma),
              !tensor_map_error(ragged_tensor_map(0, 0, 16, 8), cc));
  std::printf("index %d, ", choice_index<gemm<64>>(arch(cc), loaded_target(), {100}));
  dispatch<gemm<64>>({100}, [](auto choice) {
    launch(choice, kernel<decltype(choice)>, 1, nullptr);
    std::printf("tile %d, ", by_reference(choice.tile));
  });
  try {
    dispatch<gemm<64>>({5000}, [](auto) {});
  } catch (const NoChoice& error) {
    const std::string message = error.what();
    std::puts(message.substr(0, message.find(" suits")).c_str());
  }
}

// Never called. It makes the compiler emit the rest, for the test of the symbols.
[[gnu::used]] static int the_rest(const TensorMapSpec& spec) {
  namespace old = thrust::experimental::arch;
  encode_tensor_map(spec, tensor_map_allocation_bytes(1));
  return runtime_warp_size() + sm_count() +
         runtime_blocks_per_sm(32) + vllm_runtime_blocks_per_sm(32) +
         best_block_size(current_arch(), {}) + max_dynamic_shared(current_arch(), {}, 32, 1) +
         !tensor_map_advice(spec, 90) + ragged_coordinates(0, 1, 8).w + !comfy::GetScalarOne() +
         static_cast<int>(old::max_active_threads() + old::max_grid_dimensions().x +
                          old::max_active_blocks(kernel<int>, 32, 0) +
                          old::max_blocksize_with_highest_occupancy(kernel<int>));
}
