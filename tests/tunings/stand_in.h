// A stand-in for the CUDA runtime's devices, linked with --wrap. Include it in one unit.
#pragma once
#include <cuda_runtime_api.h>

#include <atomic>
#include <cstring>
#include <map>
#include <mutex>

struct Gpu {
  const char* name;
  int cc, shared, sms;
  int image, suffix;  // of the image that it loads: 0 for plain, 2 for "a"; no image if 0
};
Gpu gpus[] = {{"NVIDIA H100", 90, 232448, 132, 90, 2},
               {"NVIDIA A10", 86, 101376, 72, 80, 0},
               {"Next Year's", 199, 140000, 200, 80, 0},
               {"Tesla T4", 75, 65536, 40, 0, 0}};

thread_local int current = 0;
thread_local cudaError_t last_error = cudaSuccess;
thread_local cudaLaunchConfig_t launched;
thread_local bool is_capturing = false;

// Every kernel has this much static shared memory, and a limit on the dynamic for each device.
constexpr int kStaticShared = 512;
std::map<std::pair<const void*, int>, int> limits;
std::mutex limits_lock;
std::atomic<int> limits_lowered, limits_asked, launches_failed;

int& limit_of(const void* kernel) {
  return limits.insert({{kernel, current}, 49152 - kStaticShared}).first->second;
}

extern "C" {
cudaError_t __wrap_cudaGetDevice(int* device) {
  *device = current;
  return current < 0 ? cudaErrorNoDevice : cudaSuccess;
}

cudaError_t __wrap_cudaGetLastError() {
  const cudaError_t error = last_error;
  last_error = cudaSuccess;
  return error;
}

cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  const Gpu& gpu = gpus[device];
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor: *value = gpu.cc / 10; break;
    case cudaDevAttrComputeCapabilityMinor: *value = gpu.cc % 10; break;
    case cudaDevAttrMaxThreadsPerMultiProcessor: *value = 2048; break;
    case cudaDevAttrMaxBlocksPerMultiprocessor: *value = 32; break;
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor: *value = gpu.shared + 2048; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = gpu.shared; break;
    case cudaDevAttrReservedSharedMemoryPerBlock: *value = 1024; break;
    case cudaDevAttrMultiProcessorCount: *value = gpu.sms; break;
    default: *value = 65536;  // registers
  }
  return cudaSuccess;
}

cudaError_t __wrap_cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  std::strcpy(properties->name, gpus[device].name);
  return cudaSuccess;
}

// Its name in CUDA 12.
cudaError_t __wrap_cudaGetDeviceProperties_v2(cudaDeviceProp* properties, int device) {
  return __wrap_cudaGetDeviceProperties(properties, device);
}

cudaError_t __wrap_cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  const std::lock_guard<std::mutex> held(limits_lock);
  ++limits_asked;
  attributes->sharedSizeBytes = kStaticShared;
  attributes->maxDynamicSharedSizeBytes = limit_of(kernel);
  if (gpus[current].image == 0) return last_error = cudaErrorNoKernelImageForDevice;
  attributes->ptxVersion = gpus[current].cc;  // as after link-time optimisation for this GPU
  attributes->maxThreadsPerBlock = 1 + 3 * gpus[current].image + gpus[current].suffix;
  return cudaSuccess;
}

cudaError_t __wrap_cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute, int value) {
  const std::lock_guard<std::mutex> held(limits_lock);
  if (value + kStaticShared > gpus[current].shared) return last_error = cudaErrorInvalidValue;
  limits_lowered += value < limit_of(kernel);
  limit_of(kernel) = value;
  return cudaSuccess;
}

cudaError_t __wrap_cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus* status) {
  *status = is_capturing ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel, void**) {
  const std::lock_guard<std::mutex> held(limits_lock);
  if (config->gridDim.x == 0 || config->dynamicSmemBytes > static_cast<size_t>(limit_of(kernel))) {
    ++launches_failed;
    return last_error = cudaErrorInvalidValue;
  }
  launched = *config;
  return cudaSuccess;
}
}
