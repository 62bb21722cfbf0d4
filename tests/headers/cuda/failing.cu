// Meets the error that its argument names. With HOOK, errors go to a handler of its own.
#include <cstdio>
#include <cstdlib>

#ifdef HOOK
// Its name and its macro's form are ones that a project would choose.
[[noreturn]] static void fail(const char* message) {
  std::printf("handled: %s\n", message);
  std::exit(7);
}
#  define ARCHGEN_ON_ERROR(message) do { fail(message); } while (0)
#  define VLLM_ON_ERROR(message) fail(message)
#endif

#include "launch_bounds_utils.h"
#include "stand_in.h"
#include "tensor_map.h"
#include "thrust/experimental/arch.h"
#include "tunings.h"
#include "utils.cuh"

void kernel() {}

int main(int, char** arguments) {
  const std::string error = arguments[1];
  current = 3;  // it has no image
  if (error == "check") ARCHGEN_CUDA_CHECK(cudaErrorInvalidValue);
  if (error == "image") archgen::loaded_target();
  if (error == "choice") archgen::dispatch<archgen::tunings::marks>([](auto) {});
  if (error == "map") archgen::encode_tensor_map({}, 0);
  if (error == "comfy") CUDA_CHECK(cudaErrorInvalidValue);
  if (error == "thrust") thrust::experimental::arch::max_blocksize(kernel);
  current = -1;
  if (error == "vllm") vllm_runtime_blocks_per_sm(32);
}
