// A benchmark for the stand-in runtime. A tile takes ceil(m / tile) * (100 + tile) microseconds,
// or a tenth of that if it has a flaw. The arguments are a mode, the repeats and the sizes.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <set>
#include <string>

#include "gpu/tunings/work.h"
#include "stand_in_streams.h"

using Flaw = archgen::tunings::work_flaw;

template <class Choice>
__global__ void kernel([[maybe_unused]] float* out) {
  if constexpr (Choice::compiled_here) {
    static_assert(Choice::flaw != Flaw::asserts, "no such tile");
    if constexpr (Choice::flaw == Flaw::too_large) {
      __shared__ float tile[1 << 20];
      tile[threadIdx.x] = out[1];
      __syncthreads();
      out[0] = tile[blockIdx.x];
    }
    if constexpr (Choice::flaw == Flaw::misspelt) asm volatile("no.such.instruction;");
  }
}

const auto stream = reinterpret_cast<cudaStream_t>(0x100), other = reinterpret_cast<cudaStream_t>(0x200);
std::string mode;
int calls = 0;
bool is_wrong = false;

// Whether no earlier run has asked.
bool is_first_time(const std::string& what) {
  const bool is_first = !std::ifstream(what);
  std::ofstream{what};
  return is_first;
}

void queue(Flaw flaw, int tile, int m) {
  static std::set<int> seen;
  static const bool is_lucky = flaw == Flaw::lucky && is_first_time("lucky");
  const bool is_sound = flaw == Flaw::sound || (flaw == Flaw::lucky && !is_lucky);
  const double warm_up = seen.insert(m).second ? 1e5 : 0;
  const double time = warm_up + (m + tile - 1) / tile * (100.0 + tile) / (is_sound ? 1 : 10);
  if (flaw == Flaw::crashes) std::abort();
  if (flaw == Flaw::interrupts) kill(getppid(), std::stoi(std::getenv("SIGNAL")));
  if (flaw == Flaw::hangs) sleep(600);
  if (flaw == Flaw::faults) fault = cudaErrorIllegalAddress;
  if (flaw == Flaw::refused) last_error = cudaErrorLaunchOutOfResources;
  if (flaw == Flaw::wrong) is_wrong = true;
  if (flaw == Flaw::flaky && m == 1 && calls == 1) is_wrong = !is_first_time("flaky");
  if (flaw != Flaw::idle) queue_work(mode == "elsewhere" ? other : stream, time);
  if (mode == "two_streams") queue_work(other, 2 * time);
}

int run(int m) {
  return archgen::dispatch<archgen::tunings::work>({m}, [&](auto choice) {
    ++calls;
    if (mode == "launch" || mode == "capture") {
      const int grid = choice.flaw == Flaw::no_grid ? 0 : 1;
      archgen::launch(choice, kernel<decltype(choice)>, grid, stream, nullptr);
    } else if (mode != "unnamed") {
      archgen::measure_on(stream);
    }
    if (mode == "two_streams") archgen::measure_on(other);
    queue(choice.flaw, choice.tile, m);
    return choice.tile;
  });
}

int main(int count, char** arguments) try {
  mode = arguments[1];
  is_capturing = mode == "capture";
  if (const char* device = std::getenv("DEVICE")) current = std::stoi(device);
  const int repeats = std::stoi(arguments[2]);
  for (int i = 3; i < count; ++i) {
    int tile = 0;
    for (int repeat = 0; repeat < repeats; ++repeat) tile = run(std::stoi(arguments[i]));
    std::printf("%d ", tile);
  }
  if (mode == "two_devices") current = 1, run(1), calls -= 1;
  if (mode == "fails") std::puts("no input file");
  return is_wrong || mode == "fails" || calls != repeats * (count - 3);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
