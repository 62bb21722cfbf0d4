macros: {TILE_ROWS: 32}
architectures:
  sm_90:
    macros: {TILE_ROWS: 128}
  sm_100:
    macros: {TILE_ROWS: 128}
  sm_120:
    macros: {TILE_ROWS: 64}
