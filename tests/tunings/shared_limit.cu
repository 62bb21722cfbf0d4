// One kernel under two choices of different shared memory, on a real driver.
#include <thread>
#include <vector>

#include "expect.h"
#include "gpu/tunings.h"

__device__ int launches;

__global__ void count(int bytes) {
  __shared__ volatile char fixed[4096];
  extern __shared__ volatile char tile[];
  fixed[bytes % 4096] = tile[bytes - 1] = 1;
  if (threadIdx.x == 0) atomicAdd(&launches, tile[bytes - 1] * fixed[bytes % 4096]);
}

static void run(int rows, cudaStream_t stream = nullptr) {
  archgen::dispatch<archgen::tunings::sized>({rows}, [&](auto choice) {
    archgen::launch(choice, count, 1, stream, choice.shared_memory);
  });
}

static void run_by_config(int rows) {
  archgen::dispatch<archgen::tunings::sized>({rows}, [&](auto choice) {
    const cudaLaunchConfig_t config = archgen::launch_config(choice, count, 1, nullptr);
    ARCHGEN_CUDA_CHECK(cudaLaunchKernelEx(&config, count, choice.shared_memory));
  });
}

void expect_launches(int expected) {
  int counted = 0;
  ARCHGEN_CUDA_CHECK(cudaDeviceSynchronize());
  ARCHGEN_CUDA_CHECK(cudaMemcpyFromSymbol(&counted, launches, sizeof counted));
  EXPECT_EQ(counted, expected);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

void lower_the_limit() {
  ARCHGEN_CUDA_CHECK(cudaFuncSetAttribute(count, cudaFuncAttributeMaxDynamicSharedMemorySize, 1));
}

void run_in_a_graph(int rows) {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  ARCHGEN_CUDA_CHECK(cudaStreamCreate(&stream));
  ARCHGEN_CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  run(rows, stream);
  ARCHGEN_CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
  ARCHGEN_CUDA_CHECK(cudaGraphInstantiate(&ready, graph));
  ARCHGEN_CUDA_CHECK(cudaGraphLaunch(ready, stream));
}

int main() {
  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([i] {
      for (int round = 0; round < 2000; ++round) i < 4 ? run(i % 2) : run_by_config(i % 2);
    });
  }
  for (std::thread& thread : threads) thread.join();
  run(1);
  expect_launches(16001);

  for (auto again : {+[](int rows) { run(rows); }, run_by_config, run_in_a_graph}) {
    ARCHGEN_CUDA_CHECK(cudaDeviceReset());
    again(1);
    expect_launches(1);
    lower_the_limit();
    again(1);
    expect_launches(2);
  }
  return report();
}
