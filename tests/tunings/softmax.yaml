tunings:
  softmax:
    keys: {mask: [none, causal]}
    sizes: [columns]
    defaults: {cached: false}
    derived: {skips: mask != none}
    threads: warps * warp_size
    shared_memory: (warps + (columns if cached else 0)) * 4
    choices:
      - {when: {device: H20}, warps: 2}
      - {when: {device: [H100, H200], sms: {min: 100}, mask: causal}, warps: 16, cached: true}
      - {when: {sms: {max: 60}}, warps: 1}
      - {warps: 8, cached: true}
      - {warps: 4}
