"""NVIDIA: CUDA's targets, toolkits, compilers and binaries."""
