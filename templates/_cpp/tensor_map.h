namespace detail {

static inline void* driver_function(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  const cudaError_t status =
      cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr);
#else
  const cudaError_t status = cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, nullptr);
#endif
  check_cuda(function || status != cudaSuccess ? status : cudaErrorNotSupported, name);
  return function;
}

}  // namespace detail

// The map for the current device. `mapped_bytes` is how much is allocated from the address on.
// Throws std::runtime_error with the broken rule, or if the map could fault on this GPU.
static inline CUtensorMap encode_tensor_map(
    const TensorMapSpec& spec, unsigned long long mapped_bytes,
    CUtensorMapL2promotion promotion = CU_TENSOR_MAP_L2_PROMOTION_NONE) {
  const Arch gpu = current_arch();
  const auto refuse = [](const std::string& why) {
    detail::raise_gpu_error("cannot encode the tensor map: " + why);
  };
  // On a GPU that the database lacks, the driver is the judge.
  if (const char* error = gpu.known ? tensor_map_error(spec, gpu.cc) : nullptr) refuse(error);

  static const auto encode = reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(
      detail::driver_function("cuTensorMapEncodeTiled"));
  cuuint64_t dims[5] = {}, strides[4] = {};
  for (int i = 0; i < 5; ++i) dims[i] = spec.global_dim[i];
  for (int i = 0; i < 4; ++i) strides[i] = spec.global_strides[i];
  CUtensorMap map{};
  const auto fill_map = [&] {
    return encode(
        &map, static_cast<CUtensorMapDataType>(spec.data_type), static_cast<cuuint32_t>(spec.rank),
        reinterpret_cast<void*>(spec.address), dims, strides, spec.box_dim, spec.element_strides,
        static_cast<CUtensorMapInterleave>(spec.interleave),
        static_cast<CUtensorMapSwizzle>(spec.swizzle), promotion,
        static_cast<CUtensorMapFloatOOBfill>(spec.oob_fill));
  };
  CUresult status = fill_map();
  // A new thread has no context yet, and none is left after cudaDeviceReset. Only then may we call
  // cudaSetDevice, which would move a thread out of its own context.
  if (status == CUDA_ERROR_INVALID_CONTEXT || status == CUDA_ERROR_CONTEXT_IS_DESTROYED) {
    detail::check_cuda(cudaSetDevice(detail::current_device()), "cudaSetDevice");
    status = fill_map();
  }
  if (status != CUDA_SUCCESS) refuse("the driver answers with error " + std::to_string(status));
  if (const char* fault = detail::tma_window_fault(spec, gpu.cc, mapped_bytes)) refuse(fault);
  return map;
}
