measured:
  sums:
    NVIDIA H200:
      gpu: sm_90
      notes: CUDA 13.0, driver for CUDA 13.0, image sm_90; 30 candidates at 5 sizes
      choices:
        - {when: {needs: tma, rows: {min: 4, max: 31}}, load: tma, tile_rows: 16, stages: 2}
        - {when: {needs: tma, rows: {min: 32, max: 142}}, load: tma, tile_rows: 32, stages: 1}
        - {when: {needs: tma, rows: {min: 143, max: 512}}, load: tma, tile_rows: 128, stages: 2}
