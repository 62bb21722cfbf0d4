#include <cstdio>
#include <initializer_list>

#include "cuda_only/launch_bounds.h"
#include "gpu/tunings.h"

using namespace acme;
using Attention = tunings::attention<128, tunings::attention_mask::causal>;
static_assert(choice_index<Attention>(arch(86), Target{80}, {100, 84}) == 4);

int main() {
  for (Target image : {Target{75}, Target{80}, Target{90, Variant::a}, Target{120, Variant::f}}) {
    std::printf("sm_%d: wgmma %d, attention %d %d, copy %d\n", image.cc, has(image, Feature::wgmma),
                choice_index<Attention>(arch(image.cc), image, {8, 40}),
                choice_index<Attention>(arch(image.cc), image, {100, 108}),
                choice_index<tunings::copy>(arch(image.cc), image));
  }
  std::printf("%d %d\n", LITE_BLOCKS_PER_SM(448), LITE_TILE);
}
