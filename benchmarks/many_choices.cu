// A small tiled GEMM, compiled once for each choice of a tuning. With BY_HAND, the same kernels are
// chosen and launched by a switch.
#ifdef BY_HAND
#  define COMPILED_HERE true
#else
#  include "tunings/gemm.h"
#  define COMPILED_HERE Choice::compiled_here
#endif

template <class Choice>
__global__ void __launch_bounds__(256) multiply(const float* a, const float* b, float* c, int size) {
  if constexpr (COMPILED_HERE) {
    constexpr int kRows = Choice::rows, kColumns = Choice::columns, kDepth = Choice::depth;
    __shared__ float tile_a[16 * kRows][kDepth + 1], tile_b[kDepth][16 * kColumns];
    const int x = threadIdx.x % 16, y = threadIdx.x / 16;
    const int top = blockIdx.y * 16 * kRows, left = blockIdx.x * 16 * kColumns;
    float sums[kRows][kColumns] = {};
    for (int start = 0; start < size; start += kDepth) {
      for (int i = threadIdx.x; i < 16 * kRows * kDepth; i += 256) {
        tile_a[i / kDepth][i % kDepth] = a[(top + i / kDepth) * size + start + i % kDepth];
      }
      for (int i = threadIdx.x; i < 16 * kColumns * kDepth; i += 256) {
        tile_b[i % kDepth][i / kDepth] = b[(left + i / kDepth) * size + start + i % kDepth];
      }
      __syncthreads();
      for (int k = 0; k < kDepth; ++k) {
        for (int i = 0; i < kRows; ++i) {
          for (int j = 0; j < kColumns; ++j) sums[i][j] += tile_a[y + 16 * i][k] * tile_b[k][x + 16 * j];
        }
      }
      __syncthreads();
    }
    for (int i = 0; i < kRows; ++i) {
      for (int j = 0; j < kColumns; ++j) c[(top + y + 16 * i) * size + left + x + 16 * j] = sums[i][j];
    }
  }
}

#ifdef BY_HAND
template <int rows_, int columns_, int depth_>
struct Tile {
  static constexpr int rows = rows_, columns = columns_, depth = depth_;
};

void gemm(const float* a, const float* b, float* c, int size, int shape) {
  switch (shape) {
#  define CASE(number, ...) case number: multiply<Tile<__VA_ARGS__>><<<1, 256>>>(a, b, c, size); break;
#  include "cases.h"
  }
}
#else
void gemm(const float* a, const float* b, float* c, int size, int shape) {
  const auto launch = [&](auto choice) {
    archgen::launch(choice, multiply<decltype(choice)>, 1, nullptr, a, b, c, size);
  };
#  ifdef BY_KEY
  archgen::dispatch(archgen::tunings::gemm_keys{shape}, launch);
#  else
  archgen::dispatch<archgen::tunings::gemm>({shape}, launch);
#  endif
}
#endif
