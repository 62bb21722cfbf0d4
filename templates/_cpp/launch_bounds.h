// __global__ void ARCHGEN_LAUNCH_BOUNDS(256, 2) kernel(...)
//
// Asks for that many resident blocks, or for as many as the target holds if that is fewer. With
// one argument it asks an NVIDIA GPU for ARCHGEN_BLOCKS_PER_SM(threads), which can make a kernel
// spill registers.
#if defined(__CUDACC__) || defined(__CUDACC_RTC__) || defined(__CUDA_ARCH__) || defined(__HIP__)
#  define ARCHGEN_LAUNCH_BOUNDS(...) \
    ARCHGEN_DETAIL_EXPAND(ARCHGEN_DETAIL_THIRD( \
        __VA_ARGS__, ARCHGEN_DETAIL_BOUNDS_2, ARCHGEN_DETAIL_BOUNDS_1, unused)(__VA_ARGS__))
#else
#  define ARCHGEN_LAUNCH_BOUNDS(...)
#endif

#define ARCHGEN_DETAIL_BOUNDS_2(threads, blocks) \
  ARCHGEN_DETAIL_BOUNDS(threads, (blocks) > 0 ? ARCHGEN_DETAIL_BLOCKS_UP_TO(threads, blocks) : 0)
#define ARCHGEN_DETAIL_THIRD(first, second, third, ...) third
// MSVC's traditional preprocessor takes __VA_ARGS__ for one argument until it is scanned again.
#define ARCHGEN_DETAIL_EXPAND(text) text
