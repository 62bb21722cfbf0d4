// dispatch against the stand-in runtime: four GPUs in one process, from eight threads.
#include <thread>
#include <vector>

#include "attend.cuh"
#include "expect.h"
#include "stand_in.h"

using namespace archgen::tunings;

int attention_choice(size_t queries) {
  return archgen::dispatch<attention<128>>({queries}, [](auto choice) {
    archgen::launch(choice, attend<decltype(choice)>, 7, nullptr, nullptr);
    return choice.index;
  });
}

void check_device(int device) {
  const int many[] = {0, 4, 1}, few[] = {0, 3, 1}, shared[] = {196608, 49152, 131072};
  current = device;
  EXPECT_EQ(attention_choice(16), few[device]);
  EXPECT_EQ(attention_choice(17), many[device]);
  EXPECT_EQ(launched.dynamicSmemBytes, shared[device]);
  EXPECT_EQ(launched.gridDim.x, 7);
  EXPECT_EQ(archgen::has_image(), true);
  EXPECT_EQ(archgen::loaded_target().cc, device == 0 ? 90 : 80);
  EXPECT_EQ(archgen::loaded_target().variant == archgen::Variant::a, device == 0);
  // The unknown GPU is newer than every range, and its image lacks TMA.
  EXPECT_EQ(archgen::try_dispatch<copy>([](auto) {}), device != 2);
}

void check_errors() {
  current = 2;
  EXPECT_EQ(throws_with([] { archgen::dispatch<copy>([](auto) {}); },
                        {"copy suits Next Year's (sm_199) with the image sm_80",
                         "choice 0: the image lacks tcgen05", "choice 2: it is for other GPUs"}), true);
  current = 0;
  using Fp8 = gemm<gemm_dtype::fp8, false>;
  EXPECT_EQ(throws_with([] { archgen::dispatch<Fp8>({65, 2000u}, [](auto) {}); },
                        {"dtype fp8, causal false, m 65, n 2000", "choice 0: it is for other sizes"}), true);
  using Absent = gemm<gemm_dtype::fp8, true>;
  const auto never = [](auto choice) { return choice.no_such_member; };
  EXPECT_EQ(archgen::try_dispatch<Absent>({1, 1}, never), false);
  EXPECT_EQ(throws_with([&]() -> int { return archgen::dispatch<Absent>({1, 1}, never); },
                        {"none for these keys"}), true);

  current = 3;
  EXPECT_EQ(archgen::has_image(), false);
  const auto phrases = {"Tesla T4 (sm_75)", "built for sm_80 sm_90", "add 7.5"};
  EXPECT_EQ(throws_with([] { archgen::loaded_target(); }, phrases), true);
  EXPECT_EQ(throws_with([] { attention_choice(1); }, phrases), true);
  EXPECT_EQ(archgen::try_dispatch<copy>([](auto) {}), false);
  EXPECT_EQ(last_error, cudaSuccess);
}

// One kernel serves choices that differ in their shared memory.
__global__ void for_any_choice(long long) {}

template <int bytes>
struct Needing {
  static constexpr int threads = 32, shared_memory = bytes;
};

void check_limits() {
  const void* const kernel = reinterpret_cast<const void*>(for_any_choice);
  const auto launch = [](auto choice, int grid = 1) {
    archgen::launch(choice, for_any_choice, grid, nullptr, 1);
    EXPECT_EQ(launched.dynamicSmemBytes, choice.shared_memory);
  };
  current = 0;
  launch(Needing<1000>{});
  EXPECT_EQ(limit_of(kernel), 49152 - kStaticShared);
  launch(Needing<49152>{});
  launch(Needing<100000>{});
  archgen::launch_config(Needing<60000>{}, for_any_choice, 1, nullptr);
  EXPECT_EQ(limit_of(kernel) >= 100000, true);

  current = 1;
  launch(Needing<100000>{});
  const int asked = limits_asked;
  for (int device : {0, 1, 0, 1}) {
    current = device;
    launch(Needing<100000>{});
  }
  EXPECT_EQ(limits_asked, asked);

  // Clearing the limits is what a reset may do. Only launch outside a capture can try twice.
  limits.clear();
  archgen::launch_config(Needing<100000>{}, for_any_choice, 1, nullptr);
  EXPECT_EQ(limit_of(kernel) >= 100000, true);
  limits.clear();
  is_capturing = true;
  launch(Needing<100000>{});
  is_capturing = false;
  EXPECT_EQ(launches_failed, 0);
  limits.clear();
  launch(Needing<100000>{});
  EXPECT_EQ(last_error, cudaSuccess);

  EXPECT_THROWS(launch(Needing<100000>{}, 0));
  EXPECT_THROWS(launch(Needing<101376>{}));  // with the static, it is more than this GPU has
  EXPECT_EQ(limits_lowered, 0);
}

int main() {
  std::vector<std::thread> threads;
  for (int i = 0; i < 8; ++i) {
    threads.emplace_back([i] {
      for (int round = 0; round < 30; ++round) check_device((i + round) % 3);
    });
  }
  for (std::thread& thread : threads) thread.join();
  check_errors();
  check_limits();

  current = 0;
  int kept = 0;
  archgen::dispatch<gemm<gemm_dtype::fp8, false>>({1, 9999}, [&](auto choice) -> int& {
    static_assert(choice.schedule == gemm_schedule::pingpong && choice.swap && !choice.causal);
    static_assert(choice.limit == 1099511627776 && choice.threads == 384);
    return kept;
  }) = 5;
  EXPECT_EQ(kept, 5);
  return report();
}
