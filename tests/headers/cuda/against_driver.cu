// Holds device.h and the vllm, thrust and comfy presets against the driver of a real GPU.
#include <thread>
#include <vector>

#include "device.h"
#include "expect.h"
#include "launch_bounds_utils.h"
#include "thrust/experimental/arch.h"
#include "utils.cuh"

namespace old = thrust::experimental::arch;

template <int kLive, int kShared>
__device__ void work(float* data) {
  __shared__ float tile[kShared + 1];
  float live[kLive];
  ARCHGEN_PRAGMA_UNROLL for (int i = 0; i < kLive; ++i) live[i] = data[i * blockDim.x + threadIdx.x];
  if (kShared) tile[threadIdx.x % (kShared + 1)] = live[0];
  __syncthreads();
  ARCHGEN_PRAGMA_UNROLL for (int i = 0; i < kLive; ++i) {
    data[i] = live[i] * live[kLive - 1 - i] + (kShared ? tile[i % (kShared + 1)] : 0);
  }
}
template <int kLive, int kShared>
__global__ void unbounded(float* data) { work<kLive, kShared>(data); }
__global__ void __launch_bounds__(200) bounded(float* data) { work<4, 0>(data); }
__global__ void idle(float*) {}
__global__ void read_scalars(const float* one, const float* zero, float* out) {
  *out = *one * 8 + *zero + comfy::one_device * 2 + comfy::zero_device;
}

using Function = void (*)(float*);
const Function kKernels[] = {idle, bounded, unbounded<2, 0>, unbounded<60, 3000>, unbounded<170, 9000>};

cudaDeviceProp properties() {
  cudaDeviceProp props{};
  CUDA_CHECK(cudaGetDeviceProperties(&props, 0));
  return props;
}

int driver_blocks(Function kernel, int threads, size_t shared) {
  int blocks = 0;
  CUDA_CHECK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared));
  return blocks;
}

void check_limits() {
  const cudaDeviceProp props = properties();
  const archgen::Arch gpu = archgen::current_arch();
  EXPECT_EQ(gpu.cc, props.major * 10 + props.minor);
  EXPECT_EQ(gpu.known, EXPECT_KNOWN);
  EXPECT_EQ(gpu.max_threads_per_sm, props.maxThreadsPerMultiProcessor);
  EXPECT_EQ(gpu.max_blocks_per_sm, props.maxBlocksPerMultiProcessor);
  EXPECT_EQ(gpu.registers_per_sm, props.regsPerMultiprocessor);
  EXPECT_EQ(gpu.registers_per_block, props.regsPerBlock);
  EXPECT_EQ(gpu.shared_memory_per_sm, props.sharedMemPerMultiprocessor);
  EXPECT_EQ(gpu.max_shared_memory_per_block, props.sharedMemPerBlockOptin);
  EXPECT_EQ(gpu.reserved_shared_memory, props.reservedSharedMemPerBlock);
  for (int threads = 1; threads <= 1024; ++threads) {
    const int resident = driver_blocks(idle, threads, 0);
    EXPECT_EQ(archgen::runtime_blocks_per_sm(threads), std::min(resident, ARCHGEN_LAUNCH_BLOCKS_CAP));
    EXPECT_EQ(vllm_runtime_blocks_per_sm(threads), std::min(resident, 4));
  }
  EXPECT_EQ(archgen::sm_count(), props.multiProcessorCount);
  EXPECT_EQ(old::num_multiprocessors(), props.multiProcessorCount);
  EXPECT_EQ(old::max_active_threads(), props.multiProcessorCount * props.maxThreadsPerMultiProcessor);
  EXPECT_EQ(old::max_grid_dimensions().y, props.maxGridSize[1]);
}

void check_occupancy(Function kernel) {
  const cudaDeviceProp props = properties();
  cudaFuncAttributes attrs{};
  CUDA_CHECK(cudaFuncGetAttributes(&attrs, kernel));
  const archgen::Arch gpu = archgen::current_arch();
  const archgen::Kernel facts{attrs.numRegs, int(attrs.sharedSizeBytes), attrs.maxThreadsPerBlock,
                              attrs.maxDynamicSharedSizeBytes, attrs.preferredShmemCarveout};
  for (int shared : {0, 1, 5000, 30000, 49152, 100000, 230000}) {
    for (int threads = 1; threads <= 1024; threads += 31) {
      const int blocks = driver_blocks(kernel, threads, shared);
      EXPECT_EQ(archgen::active_blocks_per_sm(gpu, facts, threads, shared), blocks);
      EXPECT_EQ(old::max_active_blocks(kernel, threads, shared), blocks * props.multiProcessorCount);
    }
    int grid = 0, best = 0;
    CUDA_CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &best, kernel, shared));
    EXPECT_EQ(archgen::best_block_size(gpu, facts, shared), best);
  }
  for (int blocks = 1; blocks <= driver_blocks(kernel, 64, 0); ++blocks) {
    const int most = archgen::max_dynamic_shared(gpu, facts, 64, blocks);
    EXPECT_EQ(driver_blocks(kernel, 64, most) >= blocks, true);
    EXPECT_EQ(driver_blocks(kernel, 64, most + 1) < blocks, true);
  }
  for (size_t each : {0, 4, 48, 100, 300}) {
    int grid = 0, best = 0;
    CUDA_CHECK(cudaOccupancyMaxPotentialBlockSizeVariableSMem(
        &grid, &best, kernel, [each] __host__ __device__(int threads) { return each * threads; }));
    if (best) EXPECT_EQ(old::max_blocksize_with_highest_occupancy(kernel, each), best);
  }
}

void check_largest_block_launches(Function kernel, float* data) {
  for (size_t each : {0, 100, 333, 3000}) {
    const size_t most = old::max_blocksize(kernel, each);
    for (size_t threads : {most, most + 1}) {
      kernel<<<1, threads, threads * each>>>(data);
      EXPECT_EQ(cudaGetLastError() == cudaSuccess, threads == most && most > 0);
    }
  }
}

void check_scalars() {
  float* out = nullptr;
  float sum = 0;
  CUDA_CHECK(cudaMalloc(&out, sizeof sum));
  read_scalars<<<1, 1>>>(comfy::GetScalarOne(), comfy::GetScalarZero(), out);
  CUDA_CHECK(cudaMemcpy(&sum, out, sizeof sum, cudaMemcpyDefault));
  EXPECT_EQ(sum == 10.0f, true);
}

void check_from_threads() {
  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([] {
      check_limits();
      check_scalars();
      for (Function kernel : kKernels) check_occupancy(kernel);
    });
  }
  for (std::thread& thread : threads) thread.join();
}

int main() {
  check_from_threads();
  CUDA_CHECK(cudaDeviceReset());
  check_from_threads();

  float* data = nullptr;
  CUDA_CHECK(cudaMalloc(&data, 1 << 20));
  for (Function kernel : kKernels) {
    check_largest_block_launches(kernel, data);
    cudaFuncAttributes attrs{};
    CUDA_CHECK(cudaFuncGetAttributes(&attrs, kernel));
    const int most = int(properties().sharedMemPerBlockOptin - attrs.sharedSizeBytes);
    CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, most));
    check_largest_block_launches(kernel, data);
    // The driver does not report carve-out sizes, so an unknown GPU has none to check.
    for (int carveout : {-1, 0, 10, 45, 100}) {
      CUDA_CHECK(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, carveout));
      if (EXPECT_KNOWN || carveout < 0) check_occupancy(kernel);
    }
  }
  CUDA_CHECK(cudaDeviceSynchronize());
  EXPECT_THROWS(ARCHGEN_CUDA_CHECK(cudaSetDevice(999)));
  return report();
}
