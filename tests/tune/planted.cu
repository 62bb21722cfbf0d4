// Doubles an array in place through <<<>>> and CUB, with a flaw planted in some candidates.
#include <cstdio>
#include <cub/device/device_reduce.cuh>
#include <string>

#include "gpu/tunings/twice.h"

using Flaw = archgen::tunings::twice_flaw;
constexpr int kRepeats = 8, kCount = 1 << 22;
constexpr long long kHang = 40'000'000'000;  // cycles: past tune's limit, but the GPU comes back

__global__ void fill(int* values) { values[blockIdx.x * blockDim.x + threadIdx.x] = 1; }

template <class Choice>
__global__ void twice(int* values) {
  if constexpr (Choice::compiled_here) {
    if constexpr (Choice::flaw == Flaw::faults) values = nullptr;
    if constexpr (Choice::flaw == Flaw::hangs) {
      const long long start = clock64();
      while (blockIdx.x == 0 && clock64() - start < kHang) {}
    }
    values[blockIdx.x * blockDim.x + threadIdx.x] *= 2;
  }
}

int main(int, char** arguments) {
  const std::string mode = arguments[1];
  cudaStream_t stream, other;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking);
  int *values, *sum, *scratch;
  size_t scratch_bytes = 1 << 20;
  cudaMalloc(&values, kCount * sizeof(int));
  cudaMalloc(&sum, sizeof(int));
  cudaMalloc(&scratch, scratch_bytes);
  fill<<<kCount / 256, 256, 0, stream>>>(values);

  if (mode == "capture") cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    archgen::dispatch<archgen::tunings::twice>([&](auto choice) {
      using Choice = decltype(choice);
      archgen::measure_on(mode == "elsewhere" ? other : stream);
      const int blocks = kCount / Choice::threads / (Choice::flaw == Flaw::wrong ? 16 : 1);
      const int shared = Choice::flaw == Flaw::refused ? 1 << 20 : 0;
      twice<Choice><<<blocks, Choice::threads, shared, stream>>>(values);
      cub::DeviceReduce::Sum(scratch, scratch_bytes, values, sum, kCount, stream);
    });
  }
  if (mode == "capture") {
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph);
    cudaGraphLaunch(ready, stream);
  }
  int found = 0;
  cudaStreamSynchronize(stream);
  cudaMemcpy(&found, sum, sizeof found, cudaMemcpyDefault);
  std::printf("the sum is %d\n", found);
  return found != kCount << kRepeats;  // so also if a kernel ran once too often
}
