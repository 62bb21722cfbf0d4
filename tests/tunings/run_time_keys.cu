// Keys that arrive at run time, devices and growing shared memory, against the stand-in runtime.
#include "expect.h"
#include "gpu/tunings.h"
#include "softmax.cuh"
#include "stand_in.h"

using namespace archgen;
using tunings::attention_keys;
using tunings::gemm_dtype;
using tunings::gemm_keys;

int softmax_choice(int device, Mask mask, long long columns) {
  current = device;
  return softmax(mask, nullptr, nullptr, 1, columns);
}

void check_softmax() {
  gpus[2] = {"NVIDIA H20", 90, 232448, 78, 90, 2};
  gpus[3] = {"NVIDIA L4", 89, 101376, 58, 80, 0};
  EXPECT_EQ(softmax_choice(0, Mask::causal, 1000), 1);
  EXPECT_EQ(launched.dynamicSmemBytes, 4064);
  EXPECT_EQ(launched.blockDim.x, 512);
  EXPECT_EQ(softmax_choice(0, Mask::none, 50000), 3);
  EXPECT_EQ(launched.dynamicSmemBytes, 200032);
  EXPECT_EQ(softmax_choice(1, Mask::causal, 25000), 3);
  EXPECT_EQ(softmax_choice(1, Mask::causal, 25337), 4);
  EXPECT_EQ(launched.dynamicSmemBytes, 16);
  EXPECT_EQ(softmax_choice(2, Mask::causal, 1000), 0);
  EXPECT_EQ(softmax_choice(3, Mask::causal, 1000), 2);
  // Cut to 32 or to 64 bits, these would need next to nothing.
  for (long long columns : {1LL << 30, 1LL << 62}) EXPECT_EQ(softmax_choice(0, Mask::none, columns), 4);
}

void check_keys() {
  current = 0;
  const auto index = [](auto choice) { return choice.index; };
  EXPECT_EQ(dispatch(gemm_keys{gemm_dtype::fp8, false}, {64, 2000}, index), 0);
  EXPECT_EQ(try_dispatch(gemm_keys{gemm_dtype::fp8, false}, {65, 2000}, index), false);
  EXPECT_EQ(dispatch(gemm_keys{gemm_dtype::half, 1}, {65, 2000}, index), 1);
  const auto head_dim = [](auto choice) { return choice.head_dim; };
  for (size_t given : {64, 128}) EXPECT_EQ(dispatch(attention_keys{given}, {1}, head_dim), given);
  for (long long given : {0LL, 96LL, 256LL, (1LL << 32) + 64}) {
    EXPECT_EQ(try_dispatch(attention_keys{given}, {1}, head_dim), false);
  }

  const auto only_unmasked = [](auto choice) {
    static_assert(!choice.causal);
    return choice.dtype;
  };
  for (gemm_dtype dtype : {gemm_dtype::half, gemm_dtype::fp8}) {
    EXPECT_EQ(dispatch(gemm_keys{dtype, fixed<false>}, {1, 2000}, only_unmasked) == dtype, true);
  }

  const gemm_keys unlisted{static_cast<gemm_dtype>(7), true}, absent{gemm_dtype::fp8, true};
  EXPECT_EQ(try_dispatch(unlisted, {1, 1}, index), false);
  EXPECT_EQ(try_dispatch(absent, {1, 1}, index), false);
  EXPECT_EQ(throws_with<NoChoice>([&] { dispatch(unlisted, {1, 1}, index); }, {"dtype 7, causal true"}), true);
  EXPECT_EQ(throws_with<NoChoice>([&] { dispatch(absent, {1, 1}, index); }, {"dtype fp8, causal true"}), true);
}

int main() {
  check_softmax();
  check_keys();
  return report();
}
