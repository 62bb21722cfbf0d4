__global__ void hopper_gemm() { asm volatile("wgmma.fence.sync.aligned;"); }
