[[noreturn]] static inline void throw_cuda_error(cudaError_t status, const char* call) {
  const std::string reason(cudaGetErrorString(status));
  throw std::runtime_error("CUDA error: " + reason + " in " + call);
}

static inline void check_cuda(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw_cuda_error(status, call);
}
