// device.h and the presets against a stand-in CUDA runtime, with several devices and with errors.
#include <cuda_runtime_api.h>

#include <thread>
#include <vector>

#include "device.h"
#include "expect.h"
#include "presets/comfy/utils.cuh"
#include "presets/thrust/thrust/experimental/arch.h"
#include "presets/vllm/launch_bounds_utils.h"

namespace old = thrust::experimental::arch;

struct Gpu {
  int major, minor, threads, blocks, shared, multiprocessors;
};
// An H100, an RTX 2080 Ti, and a GPU that no database has; device 70 is past the cache.
const Gpu kGpus[] = {{9, 0, 2048, 32, 233472, 132}, {7, 5, 1024, 16, 65536, 68}, {19, 9, 1280, 3, 131072, 7}};
const int kDevices[] = {0, 1, 2, 70};

thread_local int current = 0;
std::atomic<int> queries;
cudaError_t device_status = cudaSuccess, query_status = cudaSuccess;
float symbols[3][2];

extern "C" {
const char* cudaGetErrorString(cudaError_t) { return "stand-in failure"; }

cudaError_t cudaGetDevice(int* device) {
  *device = current;
  return device_status;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const Gpu& gpu = kGpus[device % 3];
  ++queries;
  if (query_status != cudaSuccess) return query_status;
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: *value = gpu.major; break;
    case cudaDevAttrComputeCapabilityMinor: *value = gpu.minor; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = gpu.threads; break;
    case cudaDevAttrMaxBlocksPerMultiprocessor: *value = gpu.blocks; break;
    case cudaDevAttrMaxRegistersPerMultiprocessor:
    case cudaDevAttrMaxRegistersPerBlock: *value = 65536; break;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: *value = gpu.shared; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = gpu.shared - 2048; break;
    case cudaDevAttrReservedSharedMemoryPerBlock: *value = 2048; break;
    case cudaDevAttrWarpSize: *value = 32; break;
    case cudaDevAttrMultiProcessorCount: *value = gpu.multiprocessors; break;
    default: return cudaErrorInvalidValue;
  }
  return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* props, int device) {
  const Gpu& gpu = kGpus[device % 3];
  props->major = gpu.major;
  props->minor = gpu.minor;
  props->multiProcessorCount = gpu.multiprocessors;
  props->maxThreadsPerMultiProcessor = gpu.threads;
  props->maxBlocksPerMultiProcessor = gpu.blocks;
  props->maxThreadsPerBlock = 1024;
  props->regsPerMultiprocessor = props->regsPerBlock = 65536;
  props->sharedMemPerMultiprocessor = props->sharedMemPerBlockOptin = gpu.shared;
  return query_status;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attrs, const void*) {
  attrs->numRegs = 16;
  attrs->maxThreadsPerBlock = 1024;
  attrs->maxDynamicSharedSizeBytes = 49152;
  attrs->preferredShmemCarveout = -1;
  return query_status;
}

cudaError_t cudaGetSymbolAddress(void** address, const void* symbol) {
  *address = &symbols[current % 3][*static_cast<const float*>(symbol) == 1.0f];
  return query_status;
}
}

void kernel() {}

void expect_every_call_to_throw() {
  EXPECT_THROWS(archgen::current_arch());
  EXPECT_THROWS(archgen::runtime_warp_size());
  EXPECT_THROWS(archgen::sm_count());
  EXPECT_THROWS(archgen::runtime_blocks_per_sm(32));
  EXPECT_THROWS(vllm_runtime_blocks_per_sm(32));
  EXPECT_THROWS(old::num_multiprocessors());
  EXPECT_THROWS(old::max_blocksize(kernel));
}

void check_device(int device) {
  const int blocks_of_448[] = {4, 2, 2}, blocks_of_32[] = {4, 4, 3}, best[] = {1024, 1024, 640};
  const Gpu& gpu = kGpus[device % 3];
  current = device;
  const archgen::Arch arch = archgen::current_arch();
  EXPECT_EQ(arch.cc, gpu.major * 10 + gpu.minor);
  EXPECT_EQ(arch.known, device != 2);
  EXPECT_EQ(arch.shared_memory_per_sm, gpu.shared);
  EXPECT_EQ(archgen::best_block_size(arch, {16}), best[device % 3]);
  EXPECT_EQ(archgen::runtime_warp_size(), 32);
  EXPECT_EQ(archgen::sm_count(), gpu.multiprocessors);
  EXPECT_EQ(archgen::runtime_blocks_per_sm(448), blocks_of_448[device % 3]);
  EXPECT_EQ(vllm_runtime_blocks_per_sm(32), blocks_of_32[device % 3]);
  EXPECT_EQ(old::max_active_threads(), gpu.threads * gpu.multiprocessors);
  EXPECT_EQ(old::max_blocksize_with_highest_occupancy(kernel), best[device % 3]);
  EXPECT_EQ(old::max_blocksize(kernel, 100), 491);
  EXPECT_EQ(old::max_blocksize_with_highest_occupancy(kernel, 4096), 12);
  EXPECT_EQ(old::max_blocksize(kernel, ~size_t{0}), 0);
  EXPECT_EQ(comfy::GetScalarOne() == &symbols[device % 3][1], true);
  EXPECT_EQ(comfy::GetScalarZero() == &symbols[device % 3][0], true);
}

int main() {
  query_status = cudaErrorInvalidDevice;
  expect_every_call_to_throw();
  EXPECT_THROWS(comfy::GetScalarOne());
  query_status = cudaSuccess;  // the failures must not have been remembered

  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([i] {
      for (int round = 0; round < 40; ++round) check_device(kDevices[(i + round) % 4]);
    });
  }
  for (std::thread& thread : threads) thread.join();

  const int queries_so_far = queries;
  for (int device : {0, 1, 2}) check_device(device);
  EXPECT_EQ(queries, queries_so_far);
  // 64 KiB and the driver's reserve of 2 KiB leave room for one block in 128 KiB.
  EXPECT_EQ(archgen::active_blocks_per_sm(archgen::current_arch(), {16, 0, 1024, 65536}, 32, 64000), 1);
  for (int size : {0, -1, -2147483647 - 1, 2147483647}) EXPECT_EQ(vllm_runtime_blocks_per_sm(size), 1);

  device_status = cudaErrorNoDevice;
  expect_every_call_to_throw();
  const cudaError_t err = cudaErrorUnknown, status = cudaErrorUnknown;
  EXPECT_THROWS(CUDA_CHECK(err));
  EXPECT_THROWS(ARCHGEN_CUDA_CHECK(status));
  return report();
}
