tunings:
  sums:
    sizes: [rows] # in the average batch
    threads: 256
    # Rows of 64 floats, and a barrier for each stage of TMA.
    shared_memory: stages * tile_rows * 64 * 4 + (stages * 8 if load == tma else 0)
    choices:
      - {when: {needs: tma}, load: tma, tile_rows: 128, stages: 4}
      - {when: {needs: tma}, load: tma, tile_rows: 128, stages: 3} # for GPUs with 99 KiB
      - {when: {needs: cp_async}, load: cp_async, tile_rows: 128, stages: 2}
      - {load: plain, tile_rows: 224, stages: 1}
      - {load: plain, tile_rows: 128, stages: 1} # for GPUs with 48 KiB
    search:
      - {when: {needs: tma}, load: tma, tile_rows: [16, 32, 64, 128], stages: [1, 2, 4]}
      - {when: {needs: cp_async}, load: cp_async, tile_rows: [16, 32, 64, 128], stages: [1, 2, 4]}
      - {load: plain, tile_rows: [16, 32, 64, 128], stages: 1}
