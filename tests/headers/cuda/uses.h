// Uses what each generated header offers. The test includes the headers, and defines USE_<NAME>
// for each; UNIT is a name that differs between two linked units.
#if defined(__CUDACC__) || defined(__CUDACC_RTC__)
#  define KERNEL __global__
#else
#  define KERNEL
#endif
#ifndef __CUDACC_RTC__
#  define HAS_HOST_CODE
#endif

namespace UNIT {

#ifdef USE_ARCH
#  if ARCHGEN_ARCH_SPECIFIC(900) != ARCHGEN_HAS_WGMMA || (ARCHGEN_IN_FAMILY(1000) && !ARCHGEN_HAS_TCGEN05)
#    error "variants and features disagree"
#  endif
#  if defined(__CUDA_ARCH__) && defined(EXPECTED_THREADS)
static_assert(ARCHGEN_MAX_THREADS_PER_SM == EXPECTED_THREADS, "");
static_assert(ARCHGEN_HAS_SETMAXNREG == EXPECTED_SETMAXNREG, "");
static_assert(ARCHGEN_ARCH_SPECIFIC(__CUDA_ARCH__) == EXPECTED_A, "");
#  endif
#endif

#ifdef USE_LAUNCH_BOUNDS
constexpr unsigned kThreads = 330;
KERNEL void ARCHGEN_LAUNCH_BOUNDS(kThreads) bounded(int* out) { *out = ARCHGEN_BLOCKS_PER_SM(sizeof(int)); }
template <int kBlocks>
KERNEL void ARCHGEN_LAUNCH_BOUNDS(kThreads, kBlocks + 1) lowered() {}
template KERNEL void lowered<40>();
KERNEL void ARCHGEN_LAUNCH_BOUNDS(128, sizeof(int)) unsigned_blocks() {}
#endif

#ifdef USE_MACROS
static_assert(archgen::ceil_div(4294967293u, 10u) == 429496730u && archgen::ceil_div(-8, 4) == -2, "");
static_assert(archgen::ceil_div(-7, 4) == -1 && archgen::ceil_div(-7, -4) == 2, "");
static_assert(archgen::round_up(sizeof(int) + 1, 4) == 8 && archgen::round_up(0, 4) == 0, "");
ARCHGEN_HOST_DEVICE int twice(int value) { return archgen::round_up(2 * value, 2); }
ARCHGEN_DEVICE int sum(const int* values, int count, int ignored) {
  ARCHGEN_UNUSED(ignored);
  ARCHGEN_ASSUME(count > 0);
  int total = 0;
  ARCHGEN_PRAGMA_UNROLL for (int i = 0; i < 4; ++i) total += values[i];
  ARCHGEN_PRAGMA_NO_UNROLL for (int i = 0; i < count; ++i) total += twice(values[i]);
  if (total < 0) ARCHGEN_NOT_IMPLEMENTED(); else ++total;
  return total;
}
ARCHGEN_GLOBAL void summing(int* values) { *values = sum(values, values[1], 0); }
#  ifdef HAS_HOST_CODE
ARCHGEN_HOST int on_host() { return twice(1); }
#  endif
#endif

#ifdef USE_TMA_CONSTANTS
static_assert(archgen::TmaDimMax == 2147483648u && archgen::LargeN == 1073741824, "");
static_assert(archgen::XLargeN == 34359738368 && archgen::TmaStrideLimit == 1099511627776, "");
static_assert(archgen::TmaMaxGlobalDim == 4294967296 && archgen::TmaMaxBoxDim == 256, "");
#endif

#ifdef USE_TMA
static_assert(!archgen::tensor_map_error(archgen::ragged_tensor_map(6, 0, 64, 128), 90), "");
KERNEL void mapping(const archgen::TensorMapSpec* spec, int* out) {
  *out = archgen::ragged_coordinates(*out, 3, 8).w + !archgen::tensor_map_advice(*spec, 90);
}
#endif

#ifdef USE_OCCUPANCY
static_assert(archgen::active_blocks_per_sm(archgen::arch(80), archgen::Kernel{92}, 224) == 2, "");
KERNEL void sizing(int* out) { *out = archgen::best_block_size(archgen::arch(*out), {out[1]}); }
#endif

#ifdef USE_DEVICE
int asking() {
  ARCHGEN_CUDA_CHECK(cudaSetDevice(archgen::sm_count()));
  return archgen::current_arch().cc + archgen::runtime_blocks_per_sm(128) + archgen::runtime_warp_size();
}
#endif

#ifdef USE_TARGET_FEATURES
static_assert(archgen::has({90, archgen::Variant::a}, archgen::Feature::wgmma), "");
KERNEL void featuring(int* out) { *out = archgen::has({*out}, archgen::Feature::tma); }
#endif

#if defined(USE_LOADED_TARGET) && defined(__CUDACC__)
bool has_tma() { return archgen::has(archgen::loaded_target(), archgen::Feature::tma); }
#endif

#ifdef USE_TENSOR_MAP
void encoding(const archgen::TensorMapSpec& spec, CUtensorMap* map) {
  *map = archgen::encode_tensor_map(spec, 1 << 20);
}
#endif

#ifdef USE_VLLM
#  ifdef __CUDACC__
KERNEL void __launch_bounds__(680, VLLM_BLOCKS_PER_SM(680)) vllm_bounded() {}
#  endif
int vllm_asking() { return vllm_runtime_blocks_per_sm(128); }
#endif

#ifdef USE_TRTLLM
namespace gen = batchedGemm::trtllm::gen;
static_assert(gen::TmaDimMax == 2147483648u && gen::LargeN == 1073741824, "");
static_assert(gen::XLargeN == 34359738368, "");
static_assert(gen::ceilDiv(4294967293u, 10u) == 429496730u && gen::ceilDiv(-8, 4) == -2, "");
static_assert(gen::ceilDiv(2147483647, 256) == 8388608 && gen::roundUp(5, 4) == 8, "");
KERNEL void rounding(int* out) { *out = gen::roundUp(*out, 8) + gen::ceilDiv<short>(7, 2); }
#endif

#ifdef USE_CUTLASS
#  if defined(__CUDA_ARCH__) && defined(EXPECTED_A)
#    if CUDA_ARCH_CONDITIONAL(__CUDA_ARCH__) != EXPECTED_A || CUDA_ARCH_CONDITIONAL_OR_FAMILY(10)
#      error "CUDA_ARCH_CONDITIONAL is wrong"
#    endif
#  endif
CUTLASS_HOST_DEVICE int cutlass_sum(const int* values, int ignored) {
  CUTLASS_UNUSED(ignored);
  int total = 0;
  CUTLASS_PRAGMA_UNROLL for (int i = 0; i < 4; ++i) total += values[i];
  CUTLASS_GEMM_LOOP for (int i = 0; i < *values; ++i) total += values[i];
  if (total < 0) CUTLASS_NOT_IMPLEMENTED(); else ++total;
  return total;
}
CUTLASS_GLOBAL void cutlass_kernel(int* values) { *values = cutlass_sum(values, 0); }
#  ifdef HAS_HOST_CODE
CUTLASS_HOST void (*cutlass_address())(int*) { return cutlass_kernel; }
#  endif
#endif

#ifdef USE_THRUST
KERNEL void queried() {}
size_t thrust_asking() {
  namespace arch = thrust::experimental::arch;
  return arch::max_active_blocks(queried, 128, 0) + arch::max_blocksize(queried) +
         arch::max_blocksize_with_highest_occupancy(queried, 4) + arch::max_grid_dimensions().x;
}
#endif

#ifdef USE_COMFY
KERNEL void scaling(float* out) { *out = comfy::one_device * comfy::kThreadsPerWarp + comfy::zero_device; }
KERNEL void modulating(int* out) { *out = comfy::modulation_row(out[0], out[1], out[2]); }
float* comfy_asking(cudaError_t err, unsigned value) {
  CUDA_CHECK(err);
#  ifdef _MSC_VER
  __builtin_assume(value > 0);
#  endif
  return __builtin_clz(value) ? comfy::GetScalarOne() : comfy::GetScalarZero();
}
#endif

}  // namespace UNIT
