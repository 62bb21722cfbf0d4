files:
  launch_bounds_utils.h: presets/vllm.h.j2
defaults: {prefix: VLLM, unknown_arch: ignore}
options:
  launch_blocks_cap: 4
  # vLLM's choice for the host pass and unknown architectures; not a fact about any GPU.
  fallback: {max_threads_per_sm: 2048, max_blocks_per_sm: 32}
