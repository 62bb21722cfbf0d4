// No header moves a thread out of its context, and encode_tensor_map works on a thread with none.
#include <cuda.h>

#include <thread>

#include "expect.h"
#include "loaded_target.h"
#include "tensor_map.h"

void encode() {
  const auto spec = archgen::ragged_tensor_map(CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1 << 20, 64, 64);
  EXPECT_EQ(archgen::encode_tensor_map(spec, 1 << 20).opaque[0] != 0, true);
}

void expect_to_stay_in(CUcontext context) {
  EXPECT_EQ(cuCtxSetCurrent(context), CUDA_SUCCESS);
  encode();
  EXPECT_EQ(archgen::loaded_target().cc, archgen::current_arch().cc);
  EXPECT_EQ(archgen::sm_count() > 16, true);
  CUcontext after = nullptr;
  EXPECT_EQ(cuCtxGetCurrent(&after), CUDA_SUCCESS);
  EXPECT_EQ(after == context, true);
}

CUcontext own_context() {
  CUcontext context = nullptr;
#if CUDA_VERSION >= 13000
  EXPECT_EQ(cuCtxCreate(&context, nullptr, 0, 0), CUDA_SUCCESS);
#else
  EXPECT_EQ(cuCtxCreate(&context, 0, 0), CUDA_SUCCESS);
#endif
  return context;
}

CUcontext green_context() {
  CUdevResource all{}, part{};
  CUdevResourceDesc description = nullptr;
  CUgreenCtx green = nullptr;
  CUcontext context = nullptr;
  unsigned groups = 1;
  EXPECT_EQ(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM), CUDA_SUCCESS);
  EXPECT_EQ(cuDevSmResourceSplitByCount(&part, &groups, &all, nullptr, 0, 16), CUDA_SUCCESS);
  EXPECT_EQ(cuDevResourceGenerateDesc(&description, &part, 1), CUDA_SUCCESS);
  EXPECT_EQ(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM), CUDA_SUCCESS);
  EXPECT_EQ(cuCtxFromGreenCtx(&context, green), CUDA_SUCCESS);
  return context;
}

// The first call of the process is made in the context that the argument names.
int main(int, char** arguments) {
  const std::string kind = arguments[1];
  if (kind == "none") {
    encode();
    std::thread(encode).join();
    ARCHGEN_CUDA_CHECK(cudaDeviceReset());
    encode();
  } else {
    EXPECT_EQ(cuInit(0), CUDA_SUCCESS);
    expect_to_stay_in(kind == "own" ? own_context() : green_context());
  }
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  return report();
}
