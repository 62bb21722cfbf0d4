like: cutlass
options:
  omitted: []
  mma_throughput_since: "13.3"
  cuda_std_cmath_since: "12.0"
  oversized_smem_since: "13.4"
