files:
  cutlass/detail/helper_macros.hpp: presets/cutlass_helper_macros.hpp.j2
  cutlass/arch/config.h: presets/cutlass_config.h.j2
defaults: {prefix: CUTLASS}
# Where CUTLASS 4.2 draws its lines. These are its choices, not facts about GPUs.
options:
  first: sm_90
  first_without_clang: sm_100
  first_with_clc: sm_100
  omitted: [sm_107] # older than this preset, and newer than this CUTLASS
  sparse_since: "12.2"
  f64_since: "11.8"
  modifiable_tma_since: "12.3"
  modifiable_tma_on: [sm_90a, sm_100a, sm_101a, sm_120a]
