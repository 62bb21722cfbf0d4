// As cudaOccupancyMaxActiveBlocksPerMultiprocessor; 0 if the input is invalid or no block fits.
ARCHGEN_HOST_DEVICE static constexpr int active_blocks_per_sm(
    const Arch& gpu, const Kernel& kernel, int threads, long long dynamic_shared = 0) {
  return occupancy(gpu, kernel, threads, dynamic_shared).blocks_per_sm;
}

// As cudaOccupancyMaxPotentialBlockSize: the size with the most resident threads, the larger on a
// tie; 0 if the input is invalid or no block fits.
ARCHGEN_HOST_DEVICE static constexpr int best_block_size(
    const Arch& gpu, const Kernel& kernel, long long dynamic_shared = 0) {
  return detail::fullest_block_size(gpu, kernel, dynamic_shared, 0);
}

// The most dynamic shared memory that each of `blocks` resident blocks can have; -1 if the input
// is invalid or that many blocks cannot be resident.
ARCHGEN_HOST_DEVICE static constexpr int max_dynamic_shared(
    const Arch& gpu, const Kernel& kernel, int threads, int blocks) {
  if (blocks < 1 || active_blocks_per_sm(gpu, kernel, threads) == 0) return -1;
  int most = -1;
  // A larger block can move the SM to a larger carve-out, so each is tried. A 0 is the full size.
  for (int kib : gpu.carveouts_kib) {
    const int total = kib ? kib * 1024 : gpu.shared_memory_per_sm;
    const int share = (total / blocks) & -gpu.shared_memory_unit;
    const int size = detail::least(share - gpu.reserved_shared_memory - kernel.static_shared,
                                   detail::dynamic_shared_limit(gpu, kernel));
    if (size > most && active_blocks_per_sm(gpu, kernel, threads, size) >= blocks) most = size;
  }
  return most;
}
