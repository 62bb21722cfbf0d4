// Some batches on the device, and the check of their sums.
#pragma once

#include <vector>

#include "sums.cuh"

class Problem {
 public:
  Problem() : Problem({1, 0, 31, 128, 129, 77, 1500, 64, 3}) {}

  explicit Problem(const std::vector<int>& lengths) {
    for (int length : lengths) starts_.push_back(starts_.back() + length);
    // Small whole numbers, so that the sums are exact in any order.
    rows_.resize(starts_.back() * kColumns);
    for (size_t i = 0; i < rows_.size(); ++i) rows_[i] = static_cast<float>(i * 7 % 13 + 1);

    const int count = static_cast<int>(starts_.size()) - 1;
    const auto bytes = demo::tensor_map_allocation_bytes(rows_.size() * sizeof(float));
    batches = {on_device(rows_, bytes), bytes, on_device(starts_), count, starts_.back()};
    sums = on_device(std::vector<float>(size()));
    DEMO_CUDA_CHECK(cudaStreamSynchronize(nullptr));
  }

  int size() const { return batches.count * kColumns; }

  int wrong_sums() const {
    std::vector<float> found(size());
    DEMO_CUDA_CHECK(cudaMemcpy(found.data(), sums, size() * sizeof(float), cudaMemcpyDefault));
    int wrong = 0;
    for (int batch = 0; batch < batches.count; ++batch) {
      float expected[kColumns] = {};
      for (int row = starts_[batch]; row < starts_[batch + 1]; ++row) {
        for (int i = 0; i < kColumns; ++i) expected[i] += rows_[row * kColumns + i];
      }
      for (int i = 0; i < kColumns; ++i) wrong += found[batch * kColumns + i] != expected[i];
    }
    return wrong;
  }

  Batches batches;
  float* sums;

 private:
  template <class T>
  static T* on_device(const std::vector<T>& values, size_t allocation = 0) {
    const size_t bytes = values.size() * sizeof(T);
    T* copy = nullptr;
    DEMO_CUDA_CHECK(cudaMalloc(&copy, allocation ? allocation : bytes));
    DEMO_CUDA_CHECK(cudaMemcpy(copy, values.data(), bytes, cudaMemcpyDefault));
    return copy;
  }

  std::vector<int> starts_ = {0};
  std::vector<float> rows_;
};
