// A softmax that keeps its row in shared memory when it fits. A causal row ends one column earlier
// than the row after it.
#pragma once
#include "gpu/tunings/softmax.h"

template <class Choice, class Combine>
__device__ float across_block(float value, float* partial, Combine combine) {
  for (int lanes = 16; lanes > 0; lanes /= 2) value = combine(value, __shfl_xor_sync(~0u, value, lanes));
  __syncthreads();
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = value;
  __syncthreads();
  value = partial[0];
  for (int warp = 1; warp < Choice::warps; ++warp) value = combine(value, partial[warp]);
  return value;
}

template <class Choice>
__global__ void __launch_bounds__(Choice::threads) softmax_rows(
    [[maybe_unused]] const float* in, [[maybe_unused]] float* out, [[maybe_unused]] int columns) {
  if constexpr (Choice::compiled_here) {
    extern __shared__ float shared[];
    in += blockIdx.x * columns, out += blockIdx.x * columns;
    const int seen = Choice::skips ? columns - (gridDim.x - 1 - blockIdx.x) : columns;
    const float* row = in;
    if constexpr (Choice::cached) {
      for (int i = threadIdx.x; i < columns; i += Choice::threads) shared[Choice::warps + i] = in[i];
      row = shared + Choice::warps;
    }
    float most = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < seen; i += Choice::threads) most = fmaxf(most, row[i]);
    most = across_block<Choice>(most, shared, [](float a, float b) { return fmaxf(a, b); });
    for (int i = threadIdx.x; i < seen; i += Choice::threads) sum += expf(row[i] - most);
    sum = across_block<Choice>(sum, shared, [](float a, float b) { return a + b; });
    for (int i = threadIdx.x; i < columns; i += Choice::threads) {
      out[i] = i < seen ? expf(row[i] - most) / sum : 0;
    }
  }
}

using Mask = archgen::tunings::softmax_mask;

// Returns the choice's index.
static int softmax(Mask mask, const float* in, float* out, int rows, long long columns) {
  return archgen::dispatch(archgen::tunings::softmax_keys{mask}, {columns}, [&](auto choice) {
    archgen::launch(choice, softmax_rows<decltype(choice)>, rows, nullptr, in, out,
                    static_cast<int>(columns));
    return choice.index;
  });
}
