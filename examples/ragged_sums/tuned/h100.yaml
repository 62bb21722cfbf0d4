measured:
  sums:
    NVIDIA H100 80GB HBM3:
      gpu: sm_90
      notes: CUDA 13.0, driver for CUDA 13.0, image sm_90; 30 candidates at 5 sizes
      choices:
        - {when: {needs: tma, rows: {min: 4, max: 26}}, load: tma, tile_rows: 16, stages: 1}
        - {when: {needs: tma, rows: {min: 27, max: 184}}, load: tma, tile_rows: 32, stages: 1}
        - {when: {needs: tma, rows: {min: 185, max: 432}}, load: tma, tile_rows: 128, stages: 2}
