files:
  thrust/experimental/arch.h: presets/thrust.h.j2
defaults: {namespace: "thrust::experimental::arch"}
