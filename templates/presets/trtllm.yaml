files:
  trtllm/gen/CommonUtils.h: presets/trtllm.h.j2
defaults: {namespace: batchedGemm}
