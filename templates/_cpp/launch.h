namespace detail {

// The limit on a kernel's dynamic shared memory, as this thread last saw it.
struct KnownLimit {
  const void* kernel;
  int device, bytes;
};

// Kernels that collide here only cost each other a query.
static inline KnownLimit& known_limit_slot(const void* kernel, int device) {
  constexpr unsigned kSlots = 61;  // a prime, since addresses are aligned
  static thread_local KnownLimit slots[kSlots];
  return slots[(reinterpret_cast<std::uintptr_t>(kernel) + static_cast<unsigned>(device)) % kSlots];
}

// Makes sure that the kernel may have that much dynamic shared memory on the current device. A
// limit that is too low is raised to all that the device allows: every thread and library then
// writes the same number, and none can lower it under another's launch.
static inline void allow_shared_memory(const void* kernel, int bytes) {
  const int device = current_device();
  cudaFuncAttributes attributes{};
  check_cuda(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes");
  int limit = attributes.maxDynamicSharedSizeBytes;
  if (limit < bytes) {
    const int most = device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device) -
                     static_cast<int>(attributes.sharedSizeBytes);
    limit = bytes > most ? bytes : most;  // the runtime refuses what is too much
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, limit),
               "cudaFuncSetAttribute");
  }
  known_limit_slot(kernel, device) = {kernel, device, limit};
}

// Whether to launch without asking for the limit. What we know may be out of date, so a failure
// must be harmless. During stream capture it is not: it ends the capture.
static inline bool may_trust_known_limit(const void* kernel, int bytes, cudaStream_t stream) {
  const int device = current_device();
  const KnownLimit& known = known_limit_slot(kernel, device);
  if (known.kernel != kernel || known.device != device || known.bytes < bytes) return false;
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  static_cast<void>(cudaStreamIsCapturing(stream, &capture));  // the launch reports a bad stream
  return capture == cudaStreamCaptureStatusNone;
}

template <class Choice>
static cudaLaunchConfig_t describe_launch(dim3 grid, cudaStream_t stream) {
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = dim3(Choice::threads);
  config.dynamicSmemBytes = Choice::shared_memory;
  config.stream = stream;
  return config;
}

static inline void launch_kernel(
    const cudaLaunchConfig_t& config, const void* kernel, void** arguments) {
  const int bytes = static_cast<int>(config.dynamicSmemBytes);
  // Also below 48 KiB, since the kernel's static shared memory counts towards that.
  if (bytes > 0) {
    if (may_trust_known_limit(kernel, bytes, config.stream)) {
      if (cudaLaunchKernelExC(&config, kernel, arguments) == cudaSuccess) return;
      static_cast<void>(cudaGetLastError());  // a reset or other code may have changed the limit
    }
    allow_shared_memory(kernel, bytes);
  }
  check_cuda(cudaLaunchKernelExC(&config, kernel, arguments), "cudaLaunchKernelEx");
}

}  // namespace detail

// Opts the kernel in to the choice's shared memory on the current device, and describes its launch.
// The stream must belong to that device.
template <class Choice, class... Parameters>
static cudaLaunchConfig_t launch_config(
    Choice, void (*kernel)(Parameters...), dim3 grid, cudaStream_t stream) {
  if (Choice::shared_memory > 0) {
    detail::allow_shared_memory(reinterpret_cast<const void*>(kernel), Choice::shared_memory);
  }
  return detail::describe_launch<Choice>(grid, stream);
}

// Launches as launch_config describes. Throws std::runtime_error on a CUDA error.
template <class Choice, class... Parameters, class... Arguments>
static void launch(Choice, void (*kernel)(Parameters...), dim3 grid, cudaStream_t stream,
                   Arguments&&... arguments) {
  const auto with_converted = [&](Parameters... parameters) {
    void* addresses[] = {&parameters..., nullptr};  // never empty
    detail::launch_kernel(detail::describe_launch<Choice>(grid, stream),
                          reinterpret_cast<const void*>(kernel), addresses);
  };
  with_converted(std::forward<Arguments>(arguments)...);
}
