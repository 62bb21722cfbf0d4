// Sums the columns of each batch in a matrix whose batches differ in length. A block streams its
// batch through tiles in shared memory; gpus.yaml says how, for each GPU.
#pragma once

#include "gpu/tensor_map.h"
#include "gpu/tunings.h"

constexpr int kColumns = 64;

using Load = demo::tunings::sums_load;

struct Batches {
  const float* rows;
  unsigned long long allocated_bytes;  // from `rows` on
  const int* starts;                   // the first row of each batch, then the end of the last
  int count, total_rows;
};

DEMO_DEVICE unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Each loader starts to fill a stage with `count` rows and then zeros, and waits for one step.
// They are templates, so a target never sees the instructions of a choice that it cannot get.

template <class Choice>
struct TmaLoader {
  const CUtensorMap* map;
  unsigned barriers;

  DEMO_DEVICE void prepare() const {
    for (int stage = 0; threadIdx.x == 0 && stage < Choice::stages; ++stage) {
      asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(barriers + stage * 8) : "memory");
    }
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
  }

  DEMO_DEVICE void start(float* tile, int stage, int first, int count) const {
    if (threadIdx.x != 0 || count <= 0) return;
    const demo::RaggedCoordinates at = demo::ragged_coordinates(first, count, Choice::tile_rows);
    const unsigned barrier = barriers + stage * 8;
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;"
                 :: "r"(barrier), "n"(Choice::tile_rows * kColumns * 4) : "memory");
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4, %5}], [%6];"
                 :: "r"(shared_address(tile)), "l"(map), "r"(at.x), "r"(at.y), "r"(at.z),
                    "r"(at.w), "r"(barrier) : "memory");
  }

  DEMO_DEVICE void wait(int step) const {
    const unsigned barrier = barriers + step % Choice::stages * 8;
    for (int done = 0; !done;) {
      asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2;"
                   " selp.b32 %0, 1, 0, p; }"
                   : "=r"(done) : "r"(barrier), "r"(step / Choice::stages % 2) : "memory");
    }
  }
};

template <class Choice>
struct ThreadLoader {
  const float* rows;

  DEMO_DEVICE void start(float* tile, int /* stage */, int first, int count) const {
    const float* source = rows + static_cast<size_t>(first) * kColumns;
    for (int i = threadIdx.x * 4; i < Choice::tile_rows * kColumns; i += Choice::threads * 4) {
      const bool is_inside = i < count * kColumns;
      if constexpr (Choice::load == Load::cp_async) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     :: "r"(shared_address(tile + i)), "l"(is_inside ? source + i : rows),
                        "r"(is_inside ? 16 : 0) : "memory");
      } else {
        *reinterpret_cast<float4*>(tile + i) =
            is_inside ? *reinterpret_cast<const float4*>(source + i) : float4{};
      }
    }
    if constexpr (Choice::load == Load::cp_async) asm volatile("cp.async.commit_group;");
  }

  DEMO_DEVICE void wait(int /* step */) const {
    if constexpr (Choice::load == Load::cp_async) {
      asm volatile("cp.async.wait_group %0;" ::"n"(Choice::stages - 1) : "memory");
    }
    __syncthreads();
  }
};

// This thread's share of one column's sum, over the rows from `first` to `end`.
template <class Choice, class Loader>
DEMO_DEVICE float partial_sum(const Loader& loader, float* tiles, int first, int end) {
  constexpr int kTile = Choice::tile_rows * kColumns;
  const auto start = [&](int step) {
    const int stage = step % Choice::stages, row = first + step * Choice::tile_rows;
    loader.start(tiles + stage * kTile, stage, row, end - row);
  };
  for (int step = 0; step < Choice::stages; ++step) start(step);

  float sum = 0;
  for (int step = 0; step < demo::ceil_div(end - first, Choice::tile_rows); ++step) {
    loader.wait(step);
    const float* tile = tiles + step % Choice::stages * kTile;
    for (int i = threadIdx.x; i < kTile; i += Choice::threads) sum += tile[i];
    __syncthreads();
    start(step + Choice::stages);
  }
  return sum;
}

template <class Choice>
__global__ void DEMO_LAUNCH_BOUNDS(Choice::threads, Choice::blocks)
sum_kernel([[maybe_unused]] const __grid_constant__ CUtensorMap map,
           [[maybe_unused]] Batches batches, [[maybe_unused]] float* sums) {
  if constexpr (Choice::compiled_here) {
    static_assert(Choice::threads % kColumns == 0, "a thread keeps to one column");
    extern __shared__ __align__(128) float tiles[];
    const int first = batches.starts[blockIdx.x], end = batches.starts[blockIdx.x + 1];
    float sum = 0;
    if constexpr (Choice::load == Load::tma) {
      const float* after_tiles = tiles + Choice::stages * Choice::tile_rows * kColumns;
      const TmaLoader<Choice> loader{&map, shared_address(after_tiles)};
      loader.prepare();
      sum = partial_sum<Choice>(loader, tiles, first, end);
    } else {
      sum = partial_sum<Choice>(ThreadLoader<Choice>{batches.rows}, tiles, first, end);
    }
    atomicAdd(&sums[blockIdx.x * kColumns + threadIdx.x % kColumns], sum);
  } else {
    __trap();
  }
}

// Adds to `sums`, and returns the index of the choice that it took. It is static, or the linker
// could merge it with the copy in a file that was built for other GPUs, and launch their kernels.
static int sum_batches(const Batches& batches, float* sums, cudaStream_t stream) {
  const int rows = batches.total_rows / batches.count;
  return demo::dispatch<demo::tunings::sums>({rows}, [&](auto choice) {
    using Choice = decltype(choice);
    CUtensorMap map{};
    if constexpr (Choice::load == Load::tma) {
      const auto address = reinterpret_cast<unsigned long long>(batches.rows);
      const demo::TensorMapSpec spec = demo::ragged_tensor_map(
          CU_TENSOR_MAP_DATA_TYPE_FLOAT32, address, kColumns, Choice::tile_rows);
      map = demo::encode_tensor_map(spec, batches.allocated_bytes);
    }
    demo::launch(choice, sum_kernel<Choice>, batches.count, stream, map, batches, sums);
    return Choice::index;
  });
}
