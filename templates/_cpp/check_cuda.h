[[noreturn]] static inline void raise_cuda_error(cudaError_t status, const char* call) {
  const std::string reason(cudaGetErrorString(status));
  raise_gpu_error("CUDA error: " + reason + " in " + call);
}

static inline void check_cuda(cudaError_t status, const char* call) {
  if (status != cudaSuccess) raise_cuda_error(status, call);
}
