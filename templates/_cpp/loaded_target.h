#ifdef __CUDACC__

namespace detail {

static inline std::string target_name(Target target) {
  const char* const suffixes[] = {"", "f", "a"};
  return "sm_" + std::to_string(target.cc) + suffixes[static_cast<int>(target.variant)];
}

static inline std::string describe_current_device() {
  int device = 0;
  cudaDeviceProp properties{};
  check_cuda(cudaGetDevice(&device), "cudaGetDevice");
  check_cuda(cudaGetDeviceProperties(&properties, device), "cudaGetDeviceProperties");
  return std::string(properties.name) + " (" + target_name(Target{current_arch().cc}) + ")";
}

// The probe's launch bound spells the target that it was compiled for. The driver reports no suffix,
// and after link-time optimisation it reports the architecture that was linked for.
constexpr int kVariantCount = 3;
constexpr int kProbeBound =
    1 + ARCHGEN_ARCH / 10 * kVariantCount + static_cast<int>(ARCHGEN_DETAIL_VARIANT);

// Each translation unit has images of its own, and so a probe of its own. What uses the probe is
// a template, so that a unit which never asks gains no kernel.
template <int unused>
static __global__ void __launch_bounds__(kProbeBound) image_probe() {}

// Its `cc` is 0 if the unit has no image for the current device.
template <int unused>
static Target query_image(int /* device */) {
  cudaFuncAttributes attributes{};
  const cudaError_t status =
      cudaFuncGetAttributes(&attributes, reinterpret_cast<const void*>(&image_probe<unused>));
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction) {
    return Target{};
  }
  check_cuda(status, "cudaFuncGetAttributes");
  const int code = attributes.maxThreadsPerBlock - 1;
  return {code / kVariantCount, static_cast<Variant>(code % kVariantCount)};
}

template <int unused>
static std::string no_image_message() {
  const int cc = current_arch().cc;
  std::string message = "no kernel image for " + describe_current_device() + ": ";
#ifdef __CUDA_ARCH_LIST__
  message += "this file was built for";
  const int built[] = {__CUDA_ARCH_LIST__};
  for (int each : built) message += " " + target_name(Target{each / 10});
  message += " (or their f or a variants); ";
#endif
  return message + "add " + std::to_string(cc / 10) + "." + std::to_string(cc % 10) +
         " to its architecture list, or an older one with +PTX";
}

}  // namespace detail

// The target of the image that runs this unit's kernels on the current device. It launches nothing,
// so it works during stream capture. Throws std::runtime_error if there is no such image, or on a
// CUDA error. Make a caller in a header static, or the linker may merge it with another unit's.
template <int unused = 0>
static Target loaded_target() {
  const Target image = detail::PerDevice<Target, detail::query_image<unused>>::current();
  if (image.cc == 0) detail::raise_gpu_error(detail::no_image_message<unused>());
  return image;
}

#else

// Only a file that is compiled as CUDA has images.
Target loaded_target() = delete;

#endif
