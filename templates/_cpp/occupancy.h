// Resident blocks of `threads` threads, and the resource that allows no more.
ARCHGEN_HOST_DEVICE static constexpr Occupancy occupancy(
    const Arch& gpu, const Kernel& kernel, int threads, long long dynamic_shared = 0) {
  const bool is_block_size = threads >= 1 && threads <= detail::kMaxThreadsPerBlock;
  if (!detail::is_valid(gpu, kernel) || !is_block_size || dynamic_shared < 0) {
    return {0, Limit::invalid};
  }
  const int warps = detail::warps_of(threads);
  if (!detail::block_registers_fit(gpu, kernel, warps)) return {0, Limit::registers};
  const int by_threads = gpu.max_threads_per_sm / detail::kWarpSize / warps;
  const int by_registers = detail::warps_by_registers(gpu, kernel) / warps;
  const int by_shared = detail::blocks_by_shared(gpu, kernel, dynamic_shared);
  const int by_barriers = detail::blocks_by_barriers(gpu, kernel);

  Occupancy result = {gpu.max_blocks_per_sm, Limit::blocks};
  if (by_threads < result.blocks_per_sm) result = {by_threads, Limit::threads};
  if (by_registers < result.blocks_per_sm) result = {by_registers, Limit::registers};
  if (by_shared < result.blocks_per_sm) result = {by_shared, Limit::shared_memory};
  if (by_barriers < result.blocks_per_sm) result = {by_barriers, Limit::barriers};
  return result;
}
