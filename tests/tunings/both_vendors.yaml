tunings:
  product:
    keys: {depth: [16, 32]}
    sizes: [rows]
    derived: {lanes: warp_size, half: "lanes / 2"}
    threads: warps * warp_size
    shared_memory: tile * 1024
    choices:
      - {when: {needs: wgmma}, path: wgmma, tile: 128, warps: 4}
      - {when: {needs: mfma_fp8}, path: mfma_fp8, tile: 96, warps: 8}
      - {when: {needs: mfma}, path: mfma, tile: 32, warps: 4}
      - {when: {needs: wmma_gfx12, depth: 32}, path: wmma12, tile: 32, warps: 8}
      - {when: {needs: wmma_gfx11}, path: wmma11, tile: 16, warps: 2}
      - {when: {gpus: [sm_80+, gfx1200+], rows: {max: 8}}, path: plain, tile: 1, warps: 1}
      - {path: plain, tile: 8, warps: 2}
