// device.h against a stand-in for HIP's runtime. The real header checks these signatures; the
// errors are those that it documents.
#include <hip/hip_runtime_api.h>

#include "device.h"
#include "expect.h"

int current = 0, queries = 0;
hipError_t device_status = hipSuccess;

extern "C" {
const char* hipGetErrorString(hipError_t) { return "stand-in failure"; }

hipError_t hipGetDevice(int* device) {
  *device = current;
  return device_status;
}

hipError_t hipDeviceGetAttribute(int* value, hipDeviceAttribute_t attribute, int device) {
  ++queries;
  if (device > 1) return hipErrorInvalidDevice;
  switch (attribute) {
    case hipDeviceAttributeWarpSize: *value = device == 0 ? 64 : 32; break;
    case hipDeviceAttributeMultiprocessorCount: *value = device == 0 ? 304 : 48; break;
    default: return hipErrorInvalidValue;
  }
  return hipSuccess;
}
}

bool fails_in(const std::string& call) {
  try {
    archgen::runtime_warp_size();
  } catch (const std::runtime_error& error) {
    return error.what() == "HIP error: stand-in failure in " + call;
  }
  return false;
}

int main() {
  static_assert(ARCHGEN_MAX_WARP_SIZE == 64 && !ARCHGEN_AMD, "");
  for (int round = 0; round < 2; ++round) {
    current = 0;
    EXPECT_EQ(archgen::runtime_warp_size(), 64);
    EXPECT_EQ(archgen::sm_count(), 304);
    current = 1;
    EXPECT_EQ(archgen::runtime_warp_size(), 32);
    EXPECT_EQ(archgen::sm_count(), 48);
  }
  EXPECT_EQ(queries, 4);
  current = 2;
  EXPECT_EQ(fails_in("hipDeviceGetAttribute"), true);
  device_status = hipErrorInvalidDevice;
  EXPECT_EQ(fails_in("hipGetDevice"), true);
  return report();
}
