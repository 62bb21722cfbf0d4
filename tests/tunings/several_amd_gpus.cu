// Prints what each of the stand-in's devices gets from both_vendors.cu, twice over.
#include <cstdio>

#include "both_vendors.cu"
#include "stand_in_hip.h"

int main() {
  for (int round = 0; round < 2; ++round) {
    for (current = 0; current < static_cast<int>(std::size(gpus)); ++current) try {
        std::printf("%s: wave %d, ", gpus[current].target, archgen::runtime_warp_size());
        if (!archgen::has_image()) std::printf("no image, ");
        for (int rows : {1, 100}) {
          const int index = multiply_rows(rows == 1 ? 16 : 32, rows, nullptr);
          std::printf("choice %d with %d%s, ", index, launched.threads, launched.has_body ? "" : " EMPTY");
        }
        const std::string image = archgen::detail::target_name(archgen::loaded_target());
        std::printf("%s%s, %d run\n", image.c_str(), has_mfma() ? " mfma" : "", choices_that_run());
      } catch (const archgen::NoChoice& error) {
        std::puts(error.what());
      }
  }
  return last_error;
}
