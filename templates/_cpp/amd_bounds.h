#define ARCHGEN_DETAIL_WAVES(threads) (((threads) + ARCHGEN_WARP_SIZE - 1) / ARCHGEN_WARP_SIZE)

// A block of one wave needs no barrier.
#define ARCHGEN_DETAIL_BLOCKS_UP_TO(threads, most) \
  ARCHGEN_DETAIL_CLAMP( \
      ARCHGEN_DETAIL_DIVIDE(ARCHGEN_MAX_BLOCKS_PER_SM, ARCHGEN_DETAIL_WAVES(threads)), \
      (threads) > ARCHGEN_WARP_SIZE ? ARCHGEN_DETAIL_MIN(ARCHGEN_DETAIL_BARRIERS, most) : (most))

// What HIP's __launch_bounds__ stands for. Its second argument counts waves on each SIMD.
#define ARCHGEN_DETAIL_BOUNDS(threads, blocks) \
  __attribute__(( \
      amdgpu_flat_work_group_size(1, threads), \
      amdgpu_waves_per_eu( \
          ((blocks) * ARCHGEN_DETAIL_WAVES(threads) + ARCHGEN_DETAIL_SIMDS - 1) / ARCHGEN_DETAIL_SIMDS)))

// With no count given, none is asked for: clang warns where a kernel's static LDS allows fewer.
#define ARCHGEN_DETAIL_BOUNDS_1(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))
