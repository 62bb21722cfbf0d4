// Times the sums for short and long batches, and fails if one is wrong. `archgen tune` runs it.
#include <chrono>
#include <cstdio>

#include "problem.cuh"

constexpr int kBatches = 1024, kRepeats = 20;

int main() try {
  int wrong = 0;
  for (int average : {4, 16, 64, 256, 512}) {
    std::vector<int> lengths;
    for (int i = 0; i < kBatches / 2; ++i) {
      const int spread = i * 37 % average;
      lengths.insert(lengths.end(), {average - spread, average + spread});
    }
    const Problem problem(lengths);
    const int choice = sum_batches(problem.batches, problem.sums, nullptr);
    wrong += problem.wrong_sums();

    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < kRepeats; ++i) sum_batches(problem.batches, problem.sums, nullptr);
    DEMO_CUDA_CHECK(cudaDeviceSynchronize());
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    std::printf("%3d rows: choice %d, %.1f us\n", average, choice, time.count() / kRepeats);
  }
  std::printf("%d sums are wrong\n", wrong);
  return wrong != 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
