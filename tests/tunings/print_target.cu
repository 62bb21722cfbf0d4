// Prints loaded_target() as images.csv spells it.
#include <cstdio>

#include "loaded_target.h"

int main() {
  if (!archgen::has_image()) std::printf("none");
  try {
    const archgen::Target target = archgen::loaded_target();
    const char* const suffixes[] = {"", "f", "a"};
    std::printf("%d%s", target.cc, suffixes[static_cast<int>(target.variant)]);
  } catch (const std::runtime_error& error) {
    if (std::string(error.what()).rfind("no kernel image", 0)) std::printf("%s", error.what());
  }
  return cudaGetLastError();
}
