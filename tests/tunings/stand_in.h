// A stand-in for the CUDA runtime's devices, linked with --wrap. Include it in one unit.
#pragma once
#include <cuda_runtime_api.h>

#include <cstring>

struct Gpu {
  const char* name;
  int cc, shared;
  int image, suffix;  // of the image that it loads: 0 for plain, 2 for "a"; no image if 0
};
Gpu gpus[] = {{"NVIDIA H100", 90, 232448, 90, 2},
               {"NVIDIA A10", 86, 101376, 80, 0},
               {"Next Year's", 199, 140000, 80, 0},
               {"Tesla T4", 75, 65536, 0, 0}};

thread_local int current = 0;
thread_local cudaError_t last_error = cudaSuccess;
thread_local int opted_in = 0;
thread_local cudaLaunchConfig_t launched;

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

cudaError_t __wrap_cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void*) {
  if (gpus[current].image == 0) return last_error = cudaErrorNoKernelImageForDevice;
  attributes->ptxVersion = gpus[current].cc;  // as after link-time optimisation for this GPU
  attributes->maxThreadsPerBlock = 1 + 3 * gpus[current].image + gpus[current].suffix;
  return cudaSuccess;
}

cudaError_t __wrap_cudaFuncSetAttribute(const void*, cudaFuncAttribute, int value) {
  opted_in = value;
  return cudaSuccess;
}

cudaError_t __wrap_cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void*, void**) {
  launched = *config;
  return cudaSuccess;
}
}
