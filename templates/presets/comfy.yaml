files:
  utils.cuh: presets/comfy.cuh.j2
defaults: {namespace: comfy}
options: {fp4_header_since: "12.8"}
