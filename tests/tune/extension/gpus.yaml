tunings:
  norm:
    sizes: [rows, columns]
    defaults: {unroll: 4}
    choices:
      - {threads: 256, lanes: 256, vector: 4}
    search:
      - {threads: [256, 1024], lanes: [16, 256, 1024], vector: [1, 4]}
      - {threads: 512, lanes: 512, vector: 4, unroll: [2, 4]}
    constraint: lanes <= threads
