// A launcher that is a template in a header. Its kernel writes nothing for a choice that was not
// compiled, so a wrong choice shows as 0.
#pragma once
#include "gpu/tunings.h"

template <class Choice, class T>
__global__ void write_mark([[maybe_unused]] T* out) {
  if constexpr (Choice::compiled_here) *out = Choice::mark;
}

template <class T>
static T mark() {
  T* out = nullptr;
  T written = 0;
  ARCHGEN_CUDA_CHECK(cudaMalloc(&out, sizeof(T)));
  ARCHGEN_CUDA_CHECK(cudaMemset(out, 0, sizeof(T)));
  archgen::dispatch<archgen::tunings::marks>([&](auto choice) {
    archgen::launch(choice, write_mark<decltype(choice), T>, 1, nullptr, out);
  });
  ARCHGEN_CUDA_CHECK(cudaMemcpy(&written, out, sizeof(T), cudaMemcpyDefault));
  return written;
}
