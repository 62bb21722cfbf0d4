#include <ATen/core/Tensor.h>
#include <c10/cuda/CUDAStream.h>
#include <torch/library.h>

void launch_norm(const float* in, float* out, int rows, int columns, cudaStream_t stream);

static at::Tensor rms_norm(const at::Tensor& in) {
  at::Tensor out = in.new_empty(in.sizes());
  launch_norm(in.data_ptr<float>(), out.data_ptr<float>(), in.size(0), in.size(1),
              c10::cuda::getCurrentCUDAStream());
  return out;
}

TORCH_LIBRARY(acme, library) { library.def("rms_norm", rms_norm); }
