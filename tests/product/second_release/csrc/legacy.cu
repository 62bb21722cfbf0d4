// Its two faults are in the baseline.
#if __CUDA_ARCH__ == 90
#endif
__global__ void __launch_bounds__(1024, 2) scale(float* values) { *values *= 2; }
