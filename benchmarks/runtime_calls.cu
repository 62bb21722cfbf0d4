// Prints "name our_ns their_ns" for each of our helpers beside the runtime call that it replaces.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <random>
#include <vector>

#include <cub/util_device.cuh>

#include "tunings.h"

// The runtime's search stops early on a kernel that can fill an SM, so both kinds are timed.
__global__ void light(float* data) { data[threadIdx.x] *= 2; }
__global__ void heavy(float* data) {
  float live[60];
  ARCHGEN_PRAGMA_UNROLL for (int i = 0; i < 60; ++i) live[i] = data[i * blockDim.x + threadIdx.x];
  __syncthreads();
  ARCHGEN_PRAGMA_UNROLL for (int i = 0; i < 60; ++i) data[i] = live[i] * live[59 - i];
}

// Read through volatile on every call, so that nothing is known or hoisted at compile time.
struct Input {
  volatile int cc, registers, static_shared, max_threads, max_dynamic_shared, carveout;
  volatile int threads, shared;
};
std::vector<Input> inputs(1024);
volatile int sink;

template <class Call>
double nanoseconds(Call call, int rounds) {
  const auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < rounds; ++round) {
    for (const Input& input : inputs) sink = call(input);
  }
  const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
  return spent.count() / rounds / inputs.size();
}

template <class Ours, class Theirs>
void compare(const std::string& name, int rounds, Ours ours, Theirs theirs) {
  double our_best = 1e9, their_best = 1e9;
  for (int trial = 0; trial < 9; ++trial) {
    our_best = std::min(our_best, nanoseconds(ours, rounds));
    their_best = std::min(their_best, nanoseconds(theirs, rounds));
  }
  std::printf("%s %.2f %.2f\n", name.c_str(), our_best, their_best);
}

archgen::Kernel kernel_of(const Input& in) {
  return {in.registers, in.static_shared, in.max_threads, in.max_dynamic_shared, in.carveout};
}

void compare_occupancy(const std::string& kind, void (*kernel)(float*)) {
  cudaFuncAttributes attrs{};
  ARCHGEN_CUDA_CHECK(cudaFuncGetAttributes(&attrs, kernel));
  std::mt19937 random(1);
  for (Input& in : inputs) {
    in.cc = archgen::current_arch().cc;
    in.registers = attrs.numRegs;
    in.static_shared = static_cast<int>(attrs.sharedSizeBytes);
    in.max_threads = attrs.maxThreadsPerBlock;
    in.max_dynamic_shared = attrs.maxDynamicSharedSizeBytes;
    in.carveout = attrs.preferredShmemCarveout;
    in.threads = 1 + random() % 1024;
    in.shared = random() % 49152;
  }

  compare("active_blocks_per_sm:" + kind, 200,
      [](const Input& in) {
        return archgen::active_blocks_per_sm(archgen::arch(in.cc), kernel_of(in), in.threads, in.shared);
      },
      [kernel](const Input& in) {
        int blocks = 0;
        ARCHGEN_CUDA_CHECK(
            cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, in.threads, in.shared));
        return blocks;
      });
  compare("best_block_size:" + kind, 10,
      [](const Input& in) {
        return archgen::best_block_size(archgen::arch(in.cc), kernel_of(in), in.shared);
      },
      [kernel](const Input& in) {
        int grid = 0, threads = 0;
        ARCHGEN_CUDA_CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &threads, kernel, in.shared));
        return threads;
      });
}

__global__ void idle(float*) {}

// The host's time for one launch. A burst is short, so that it never waits for the GPU's queue.
template <class Launch>
double launch_nanoseconds(Launch launch) {
  constexpr int kBurst = 200;
  ARCHGEN_CUDA_CHECK(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < kBurst; ++i) launch(inputs[i]);
  const std::chrono::duration<double, std::nano> spent = std::chrono::steady_clock::now() - start;
  return spent.count() / kBurst;
}

// A launch's time drifts by more than the difference, so the two take many turns.
template <class Ours, class Theirs>
void compare_launches(const char* name, Ours ours, Theirs theirs) {
  constexpr int kTurns = 501;
  std::vector<double> our_times, their_times;
  for (int turn = 0; turn < kTurns; ++turn) {
    our_times.push_back(launch_nanoseconds(ours));
    their_times.push_back(launch_nanoseconds(theirs));
  }
  ARCHGEN_CUDA_CHECK(cudaGetLastError());
  std::sort(our_times.begin(), our_times.end());
  std::sort(their_times.begin(), their_times.end());
  std::printf("%s %.2f %.2f\n", name, our_times[kTurns / 2], their_times[kTurns / 2]);
}

void compare_launching() {
  using Tuning = archgen::tunings::by_size;
  cudaStream_t stream;
  ARCHGEN_CUDA_CHECK(cudaStreamCreate(&stream));
  const auto bare = [&](const Input&) { idle<<<1, 128, 64 * 1024, stream>>>(nullptr); };
  const auto launching = [&](const Input& in) {
    archgen::dispatch<Tuning>({in.threads}, [&](auto choice) {
      archgen::launch(choice, idle, 1, stream, nullptr);
    });
  };
  const auto configuring = [&](const Input& in) {
    archgen::dispatch<Tuning>({in.threads}, [&](auto choice) {
      const cudaLaunchConfig_t config = archgen::launch_config(choice, idle, 1, stream);
      ARCHGEN_CUDA_CHECK(cudaLaunchKernelEx(&config, idle, nullptr));
    });
  };
  compare_launches("dispatch_and_launch:<<<>>>", launching, bare);
  compare_launches("dispatch_and_launch_config:<<<>>>", configuring, bare);
  ARCHGEN_CUDA_CHECK(cudaDeviceReset());
  ARCHGEN_CUDA_CHECK(cudaStreamCreate(&stream));
  compare_launches("dispatch_and_launch:after_a_reset", launching, bare);
}

int main() {
  compare_occupancy("light", light);
  compare_occupancy("heavy", heavy);
  compare("runtime_blocks_per_sm", 500,
      [](const Input& in) { return archgen::runtime_blocks_per_sm(in.threads); },
      [](const Input&) {
        int device = 0, threads = 0;
        cudaGetDevice(&device);
        cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, device);
        return threads;
      });

  // The sizes are random, so all of the last three choices are taken.
  const auto dispatching = [](const Input& in) {
    using Tuning = archgen::tunings::by_size;
    return archgen::dispatch<Tuning>({in.threads}, [](auto choice) { return choice.tile; });
  };
  const auto asking = [](const Input& in) {
    int device = 0;
    cudaGetDevice(&device);
    return device + in.threads;
  };
  compare("dispatch:cudaGetDevice", 500, dispatching, asking);
  // Random keys, and rows on both sides of the limit on shared memory.
  compare("dispatch:with_run_time_keys", 500, [](const Input& in) {
    static constexpr int kHeadDims[] = {64, 96, 128, 256};
    const int drawn = in.shared;
    const archgen::tunings::by_key_keys keys{kHeadDims[drawn % 4], drawn % 8 < 4};
    return archgen::dispatch(keys, {in.threads}, [](auto choice) { return choice.shared_memory; });
  }, asking);
  compare("dispatch_beside:cub::PtxVersion", 500, dispatching, [](const Input& in) {
    int version = 0;
    cub::PtxVersion(version);
    return version + in.threads;
  });
  compare_launching();
}
