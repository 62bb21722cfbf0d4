static inline int current_device() {
  int device = 0;
  check_cuda(hipGetDevice(&device), "hipGetDevice");
  return device;
}

static inline int device_attribute(hipDeviceAttribute_t attribute, int device) {
  int value = 0;
  check_cuda(hipDeviceGetAttribute(&value, attribute, device), "hipDeviceGetAttribute");
  return value;
}

static inline int query_warp_size(int device) {
  return device_attribute(hipDeviceAttributeWarpSize, device);
}

static inline int query_sm_count(int device) {
  return device_attribute(hipDeviceAttributeMultiprocessorCount, device);
}
