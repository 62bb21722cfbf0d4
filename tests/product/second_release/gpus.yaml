format: 1
# HAS and ON_ERROR have since become names of archgen's.
macros: {TILE: 16, HAS: 3, ON_ERROR: 2}
amd:
  architectures:
    gfx942: {macros: {TILE: 64}}
    gfx1300:
      name: Example
      like: gfx1201
      warp_size: 32
      max_shared_memory_per_block: 128 KiB
      features: [wmma]
tunings:
  attention:
    keys: {head_dim: [64, 128], mask: [full, causal]}
    sizes: [queries, sms]
    threads: warps * 32
    shared_memory: stages * tile * head_dim * (4 if mask == causal else 2)
    choices:
      - {when: {needs: wgmma}, tile: 128, stages: 3, warps: 12, load: tma}
      - {when: {needs: cp_async, sms: {min: 60}}, tile: 128, stages: 2, warps: 8, load: async}
      - {when: {gpus: [Turing], head_dim: 64}, tile: 64, stages: 2, warps: 4, load: plain}
      - {when: {queries: {max: 16}}, tile: 16, stages: 2, warps: 4, load: plain}
      - {tile: 32, stages: 2, warps: 4, load: plain}
  copy:
    choices:
      - {when: {gpus: sm_90+}, threads: 1024, blocks: 2}
      - {threads: 256, blocks: 1}
