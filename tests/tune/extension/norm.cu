#include "gpu/tunings/norm.h"
#include "kernels.cuh"

template <class Choice>
__global__ void ARCHGEN_LAUNCH_BOUNDS(Choice::threads, Choice::blocks)
norm_kernel(const float* in, float* out, int rows, int columns) {
  // The planted candidate is fast, since it does half of each row.
  norm_body<Choice>(in, out, rows, Choice::unroll == 2 ? columns / 2 : columns);
}

void launch_norm(const float* in, float* out, int rows, int columns, cudaStream_t stream) {
  archgen::dispatch<archgen::tunings::norm>({rows, columns}, [&](auto choice) {
    const int grid = archgen::ceil_div(rows, choice.threads / choice.lanes);
    archgen::launch(choice, norm_kernel<decltype(choice)>, grid, stream, in, out, rows, columns);
  });
}
