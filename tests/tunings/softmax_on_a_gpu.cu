// The softmax on an H100 or H200, whose blocks may have 232,448 bytes: 58,112 floats.
#include <cmath>

#include "expect.h"
#include "softmax.cuh"

void check(Mask mask, int columns, int choice) {
  constexpr int kRows = 3;
  float *in = nullptr, *out = nullptr;
  ARCHGEN_CUDA_CHECK(cudaMallocManaged(&in, kRows * columns * sizeof(float)));
  ARCHGEN_CUDA_CHECK(cudaMallocManaged(&out, kRows * columns * sizeof(float)));
  for (int i = 0; i < kRows * columns; ++i) in[i] = 4 * std::sin(0.37f * i), out[i] = -1;
  EXPECT_EQ(softmax(mask, in, out, kRows, columns), choice);
  ARCHGEN_CUDA_CHECK(cudaDeviceSynchronize());

  int wrong = 0;
  for (int row = 0; row < kRows; ++row) {
    const int seen = mask == Mask::causal ? columns - (kRows - 1 - row) : columns;
    const float* x = in + row * columns;
    double sum = 0;
    for (int i = 0; i < seen; ++i) sum += std::exp(double{x[i]});
    for (int i = 0; i < columns; ++i) {
      const double wanted = i < seen ? std::exp(double{x[i]}) / sum : 0;
      wrong += !(std::abs(out[row * columns + i] - wanted) <= 1e-4 * wanted);
    }
  }
  EXPECT_EQ(wrong, 0);
  ARCHGEN_CUDA_CHECK(cudaFree(in));
  ARCHGEN_CUDA_CHECK(cudaFree(out));
}

int main() {
  for (int columns : {5, 12000, 13000, 58096}) {
    check(Mask::none, columns, 3);
    check(Mask::causal, columns, 1);
  }
  check(Mask::causal, 58097, 3);
  for (Mask mask : {Mask::none, Mask::causal}) {
    check(mask, 58104, 3);
    check(mask, 58105, 4);
    check(mask, 1000000, 4);
    check(mask, 100, mask == Mask::none ? 3 : 1);
  }
  return report();
}
