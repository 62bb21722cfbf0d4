// A stand-in for HIP's runtime, after the behaviour of its source (ROCm's clr). It reads the fat
// binary that clang really embeds, and runs nothing. Include it in one unit.
#pragma once
#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <cstring>
#include <map>
#include <string>
#include <string_view>

struct Gpu {
  const char *name, *target, *settings, *generic;
  int warp_size, shared, sms;
};
const Gpu gpus[] = {
    {"AMD Instinct MI300X", "gfx942", ":sramecc+:xnack-", "gfx9-4-generic", 64, 65536, 304},
    {"AMD Radeon RX 7900 XTX", "gfx1100", "", "gfx11-generic", 32, 65536, 48},
    {"AMD Instinct MI355X", "gfx950", ":sramecc+:xnack-", "gfx9-4-generic", 64, 163840, 256},
    {"AMD Radeon RX 9070 XT", "gfx1201", "", "gfx12-generic", 32, 65536, 32},
    {"AMD Instinct MI100", "gfx908", ":sramecc+:xnack-", "", 64, 65536, 120},
    {"Next Year's", "gfx1209", "", "gfx12-generic", 32, 131072, 80},
    {"AMD Radeon Graphics", "gfx90c", ":xnack-", "gfx9-generic", 64, 65536, 8},
};

struct Launch {
  int threads, shared;
  bool has_body;  // a kernel shows that by having static shared memory
};

inline int current = 0;
inline hipError_t last_error = hipSuccess;
inline Launch launched;
inline double clock_microseconds = 0;

struct Registered {
  const char* bundle;
  std::string symbol;
};
inline std::map<const void*, Registered>& kernels() {
  static std::map<const void*, Registered> all;
  return all;
}

// The entry for a target, in a bundle that is not compressed.
inline std::string_view entry_for(const char* bundle, const std::string& target) {
  const auto number = [](const char* at) {
    std::uint64_t value;
    return std::memcpy(&value, at, sizeof value), value;
  };
  const char* next = bundle + 32;
  for (auto count = number(bundle + 24); count > 0; --count) {
    const std::string name(next + 24, number(next + 16));
    if (name == "hipv4-amdgcn-amd-amdhsa--" + target) return {bundle + number(next), number(next + 8)};
    next += 24 + name.size();
  }
  return {};
}

// A number from a kernel's entry in MessagePack. Its keys are sorted, and these precede ".name".
inline int metadata(std::string_view before_name, std::string_view key) {
  const auto* at = reinterpret_cast<const unsigned char*>(&before_name[before_name.rfind(key) + key.size()]);
  return *at == 0xcc ? at[1] : *at == 0xcd ? at[1] << 8 | at[2] : *at;
}

inline hipError_t find_kernel(const void* kernel, hipFuncAttributes* attributes) {
  const auto& [bundle, symbol] = kernels().at(kernel);
  std::string_view code = entry_for(bundle, gpus[current].target);
  if (code.empty()) code = entry_for(bundle, gpus[current].generic);
  if (code.empty()) return last_error = hipErrorInvalidKernelFile;
  // The runtime aborts on a kernel that the code lacks, as substr does here.
  const std::string_view before = code.substr(0, code.substr(code.find(symbol)).data() - code.data());
  attributes->maxThreadsPerBlock = metadata(before, ".max_flat_workgroup_size");
  attributes->sharedSizeBytes = metadata(before, ".group_segment_fixed_size");
  attributes->ptxVersion = attributes->binaryVersion = 94;  // they tell nothing of the code
  return hipSuccess;
}

struct ihipEvent_t {
  double microseconds;
};

extern "C" {
void** __hipRegisterFatBinary(const void* wrapper) {
  return static_cast<void** const*>(wrapper)[1];
}

void __hipRegisterFunction(void** bundle, const void* kernel, char*, const char* symbol) {
  kernels()[kernel] = {reinterpret_cast<const char*>(bundle), symbol};
}

void __hipUnregisterFatBinary(void**) {}
hipError_t __hipPopCallConfiguration(dim3*, dim3*, size_t*, hipStream_t*) { return hipErrorUnknown; }

const char* hipGetErrorString(hipError_t) { return "stand-in failure"; }
hipError_t hipPeekAtLastError() { return last_error; }

hipError_t hipGetLastError() {
  const hipError_t error = last_error;
  last_error = hipSuccess;
  return error;
}

hipError_t hipGetDevice(int* device) {
  *device = current;
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  switch (attribute) {
    case hipDeviceAttributeWarpSize: *value = gpus[device].warp_size; break;
    case hipDeviceAttributeMultiprocessorCount: *value = gpus[device].sms; break;
    default: return last_error = hipErrorInvalidValue;
  }
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  const Gpu& gpu = gpus[device];
  std::strcpy(properties->name, gpu.name);
  std::strcat(std::strcpy(properties->gcnArchName, gpu.target), gpu.settings);
  properties->warpSize = gpu.warp_size;
  properties->sharedMemPerBlock = properties->maxSharedMemoryPerMultiProcessor = gpu.shared;
  properties->maxThreadsPerMultiProcessor = 2048;
  return hipSuccess;
}

hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* kernel) {
  return find_kernel(kernel, attributes);
}

hipError_t hipLaunchKernel(const void* kernel, dim3 grid, dim3 block, void**, size_t shared, hipStream_t) {
  hipFuncAttributes attributes{};
  if (find_kernel(kernel, &attributes) != hipSuccess) return last_error = hipErrorInvalidDeviceFunction;
  if (grid.x == 0 || shared > static_cast<size_t>(gpus[current].shared)) {
    return last_error = hipErrorInvalidValue;
  }
  const int threads = static_cast<int>(block.x);
  if (threads > attributes.maxThreadsPerBlock) return last_error = hipErrorLaunchFailure;
  launched = {threads, static_cast<int>(shared), attributes.sharedSizeBytes > 0};
  return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t, hipStreamCaptureStatus* status) {
  *status = hipStreamCaptureStatusNone;
  return hipSuccess;
}

hipError_t hipEventCreate(hipEvent_t* event) {
  *event = new ihipEvent_t{};
  return hipSuccess;
}

hipError_t hipEventDestroy(hipEvent_t event) {
  delete event;
  return hipSuccess;
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t) {
  event->microseconds = clock_microseconds += 2;
  return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned) { return hipSuccess; }
hipError_t hipEventSynchronize(hipEvent_t) { return hipSuccess; }

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t from, hipEvent_t to) {
  *milliseconds = static_cast<float>((to->microseconds - from->microseconds) / 1000);
  return hipSuccess;
}
}
