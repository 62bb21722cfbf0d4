static inline int current_device() {
  int device = 0;
  check_cuda(hipGetDevice(&device), "hipGetDevice");
  return device;
}

static inline int query_warp_size(int device) {
  int size = 0;
  check_cuda(hipDeviceGetAttribute(&size, hipDeviceAttributeWarpSize, device),
             "hipDeviceGetAttribute");
  return size;
}
