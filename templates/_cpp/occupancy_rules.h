ARCHGEN_HOST_DEVICE static constexpr int least(int a, int b) { return a < b ? a : b; }

// Every allocation unit is a power of two.
ARCHGEN_HOST_DEVICE static constexpr int align_up(int value, int unit) {
  return (value + unit - 1) & -unit;
}

ARCHGEN_HOST_DEVICE static constexpr int warps_of(int threads) {
  return (threads + kWarpSize - 1) / kWarpSize;
}

ARCHGEN_HOST_DEVICE static constexpr bool is_valid(const Arch& gpu, const Kernel& kernel) {
  return gpu.max_threads_per_sm > 0 && gpu.sub_partitions > 0 && kernel.registers >= 0 &&
         kernel.registers <= kMaxRegistersPerThread && kernel.static_shared >= 0 &&
         kernel.max_threads > 0 && kernel.max_dynamic_shared >= -1 && kernel.carveout >= -1 &&
         kernel.carveout <= 100 && kernel.barriers >= 0 && kernel.barriers <= kMaxBarriersPerBlock;
}

ARCHGEN_HOST_DEVICE static constexpr int registers_per_warp(const Kernel& kernel) {
  return align_up(kernel.registers * kWarpSize, kRegisterUnit);
}

ARCHGEN_HOST_DEVICE static constexpr bool block_registers_fit(
    const Arch& gpu, const Kernel& kernel, int warps) {
  return registers_per_warp(kernel) * align_up(warps, kWarpUnit) <= gpu.registers_per_block;
}

// A warp's registers all come from one sub-partition.
ARCHGEN_HOST_DEVICE static constexpr int warps_by_registers(const Arch& gpu, const Kernel& kernel) {
  if (kernel.registers == 0) return gpu.max_threads_per_sm;
  const int one_warp_each = registers_per_warp(kernel) * gpu.sub_partitions;
  return gpu.registers_per_sm / one_warp_each * gpu.sub_partitions;
}

ARCHGEN_HOST_DEVICE static constexpr int dynamic_shared_limit(
    const Arch& gpu, const Kernel& kernel) {
  if (kernel.static_shared > kDefaultShared && gpu.cc < kFirstWithATarget) return -1;
  const int allowed = kernel.max_dynamic_shared < 0 ? kDefaultShared - kernel.static_shared
                                                    : kernel.max_dynamic_shared;
  return least(allowed, gpu.max_shared_memory_per_block - kernel.static_shared);
}

// The smallest size that meets the kernel's preference and holds one block.
ARCHGEN_HOST_DEVICE static constexpr int shared_memory_of_sm(
    const Arch& gpu, int carveout, int per_block) {
  if (carveout >= 0) {
    const int preferred = gpu.shared_memory_per_sm * carveout / 100;
    for (int kib : gpu.carveouts_kib) {
      if (kib * 1024 >= preferred && kib * 1024 >= per_block) return kib * 1024;
    }
  }
  return gpu.shared_memory_per_sm;
}

ARCHGEN_HOST_DEVICE static constexpr int blocks_by_shared(
    const Arch& gpu, const Kernel& kernel, long long dynamic_shared) {
  if (dynamic_shared > dynamic_shared_limit(gpu, kernel)) return 0;
  const int used = kernel.static_shared + static_cast<int>(dynamic_shared);
  const int per_block = align_up(used + gpu.reserved_shared_memory, gpu.shared_memory_unit);
  if (per_block == 0) return gpu.max_blocks_per_sm;
  return shared_memory_of_sm(gpu, kernel.carveout, per_block) / per_block;
}

ARCHGEN_HOST_DEVICE static constexpr int blocks_by_barriers(const Arch& gpu, const Kernel& kernel) {
  if (kernel.barriers <= gpu.barriers_per_block_slot || gpu.barriers_per_block_slot == 0) {
    return gpu.max_blocks_per_sm;
  }
  return gpu.max_blocks_per_sm * gpu.barriers_per_block_slot / kernel.barriers;
}

// The size with the most resident threads, the larger on a tie. Like the runtime, it tries the
// kernel's limit and each whole number of warps below it.
ARCHGEN_HOST_DEVICE static constexpr int fullest_block_size(
    const Arch& gpu, const Kernel& kernel, long long shared_per_block,
    long long shared_per_thread) {
  if (!is_valid(gpu, kernel) || shared_per_block < 0) return 0;
  const int most_blocks =
      least(blocks_by_barriers(gpu, kernel), blocks_by_shared(gpu, kernel, shared_per_block));
  const int most_warps = least(gpu.max_threads_per_sm / kWarpSize, warps_by_registers(gpu, kernel));
  const int largest = least(kernel.max_threads, kMaxThreadsPerBlock);

  int best = 0;
  int best_resident = 0;
  for (int warps = warps_of(largest); warps > 0; --warps) {
    if (!block_registers_fit(gpu, kernel, warps)) continue;
    const int threads = least(warps * kWarpSize, largest);
    int blocks = least(most_blocks, most_warps / warps);
    if (shared_per_thread > 0) {
      const long long shared = shared_per_block + shared_per_thread * threads;
      blocks = least(blocks, blocks_by_shared(gpu, kernel, shared));
    }
    if (threads * blocks > best_resident) {
      best = threads;
      best_resident = threads * blocks;
    }
    // No smaller block can beat a full SM, or one that already holds all the blocks it can.
    if (best_resident == most_warps * kWarpSize || blocks == most_blocks) break;
  }
  return best;
}
