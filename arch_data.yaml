# Every fact that archgen holds about a GPU. docs/database.md describes the format.
format: 1

checked_toolkit: "13.5" # the newest whose every target is here

sources:
  max_threads_per_sm: &ptxas ptxas 11.7 to 13.5
  max_blocks_per_sm: *ptxas
  cuda: ptxas 11.7 to 13.5; earlier dates from CMake's Modules/CUDA/architectures.cmake
  family: *ptxas
  features: *ptxas
  shared_memory_per_sm: &guide CUDA programming guide and CCCL's arch_traits.h
  max_shared_memory_per_block: *guide
  reserved_shared_memory: *guide
  registers_per_sm: *guide
  registers_per_block: *guide
  shared_memory_unit: &calculator cuda_occupancy.h
  sub_partitions: *calculator
  carveouts_kib: *calculator
  barriers_per_block_slot: *calculator

common:
  warp_size: 32
  max_threads_per_block: 1024
  max_registers_per_thread: 255
  register_unit: 256
  warp_unit: 4 # a launch is checked as if its warps were rounded up to this
  default_shared_memory_per_block: 48 KiB
  max_barriers_per_block: 16
  # On targets with these suffixes, ptxas lets static shared memory pass the default.
  large_static_shared_on: [a]

# Older than anything described here. Code that names one is old, not wrong.
retired: [sm_10, sm_11, sm_12, sm_13, sm_20, sm_21, sm_30, sm_32, sm_35, sm_37]

# Retired targets that a toolkit in use can still build. `archgen flags` passes them through.
legacy:
  sm_35: {name: Kepler, cuda: {until: "11.8"}}
  sm_37: {name: Kepler+Tesla, cuda: {until: "11.8"}}

# What the programs that read architecture lists accept, in the versions that were tried.
tools:
  clang:
    name: clang 22
    accepts: [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 88, 89, 90, 90a, 100, 100a, 101,
              101a, 103, 103a, 110, 110a, 120, 120a, 121, 121a]
    options: {sm_88: --cuda-feature=+ptx90, sm_110: --cuda-feature=+ptx90}
  torch:
    name: PyTorch 2.13
    accepts: [35, 37, 50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90, 90a, 100, 100a, 103,
              103a, 110, 110a, 120, 120a, 121, 121a]

binaries:
  # The toolkit that brought each version of PTX, from the PTX manual's release history. Between
  # two entries, both numbers count up in step.
  ptx_toolkits: {"6.0": "9.0", "6.3": "10.0", "7.0": "11.0", "8.0": "12.0", "8.6": "12.7", "9.0": "13.0"}
  # From here on, cuobjdump counts the reserved shared memory as a kernel's own.
  reserve_counted_since: sm_90

# Most products are from NVIDIA's list of CUDA GPUs (developer.nvidia.com/cuda-gpus). It leaves out
# some that are sold to one cloud or region, such as A10G and H20, which have a listed product's chip.
architectures:
  sm_50:
    name: Maxwell
    products: [GTX 750, Quadro K2200]
    cuda: {until: "12.9"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    shared_memory_per_sm: 64 KiB
    max_shared_memory_per_block: 48 KiB
    reserved_shared_memory: 0
    shared_memory_unit: 256
    carveouts_kib: []
    registers_per_sm: 65536
    registers_per_block: 65536
    sub_partitions: 4
    barriers_per_block_slot: 0 # named barriers do not limit occupancy before sm_90
  sm_52:
    name: Maxwell
    products: [M40, GTX 980, M60, GTX 970, GTX 960]
    like: sm_50
    cuda: {until: "12.9"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    shared_memory_per_sm: 96 KiB
  sm_53:
    name: Maxwell
    products: [Jetson Nano]
    like: sm_50
    tegra: true
    cuda: {until: "12.9"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    registers_per_block: 32768
  sm_60:
    name: Pascal
    products: [P100]
    like: sm_50
    cuda: {since: "8.0", until: "12.9"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    sub_partitions: 2
  sm_61:
    name: Pascal
    products: [GTX 1080, P40, P4, GTX 1070, GTX 1060, GTX 1050, TITAN Xp]
    like: sm_52
    cuda: {since: "8.0", until: "12.9"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
  sm_62:
    name: Pascal
    products: [Jetson TX2]
    like: sm_53
    tegra: true
    cuda: {since: "8.0", until: "12.9"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
  sm_70:
    name: Volta
    products: [V100, TITAN V, V100S, Quadro GV100]
    like: sm_52
    cuda: {since: "9.0", until: "12.9"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    max_shared_memory_per_block: 96 KiB
    carveouts_kib: [0, 8, 16, 32, 64, 96]
    exceptions: &early_fence {fence_acquire: {until: "13.0"}} # later toolkits refuse it
  sm_72:
    name: Volta
    products: [Jetson Xavier]
    like: sm_70
    tegra: true
    cuda: {since: "9.0", until: "12.9"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    exceptions: *early_fence
  sm_75:
    name: Turing
    products: [T4, RTX 2080, RTX 2070, RTX 2060, GTX 1650, TITAN RTX, Quadro RTX 8000, Quadro RTX 6000,
               Quadro RTX 5000, Quadro RTX 4000, T4G, GTX 1660, T1000]
    like: sm_50
    cuda: {since: "10.0"}
    max_threads_per_sm: 1024
    max_blocks_per_sm: 16
    max_shared_memory_per_block: 64 KiB
    carveouts_kib: [32, 64]
    exceptions: *early_fence
  sm_80:
    name: Ampere
    products: [A100, A30, A800]
    like: sm_70
    cuda: {since: "11.0"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    shared_memory_per_sm: 164 KiB
    max_shared_memory_per_block: 163 KiB
    reserved_shared_memory: 1 KiB
    shared_memory_unit: 128
    carveouts_kib: [0, 8, 16, 32, 64, 100, 132, 164]
    exceptions: *early_fence
  sm_86:
    name: Ampere
    products: [A10, RTX 3090, A40, A16, A2, RTX 3080, RTX 3070, RTX 3060, RTX 3050, RTX A6000, RTX A5000,
               RTX A4000, RTX A2000, A10G, RTX A5500, RTX A4500, RTX A1000]
    like: sm_80
    cuda: {since: "11.1"}
    max_threads_per_sm: 1536
    max_blocks_per_sm: 16
    shared_memory_per_sm: 100 KiB
    max_shared_memory_per_block: 99 KiB
    carveouts_kib: [0, 8, 16, 32, 64, 100]
    exceptions: *early_fence
  sm_87:
    name: Ampere
    products: [Jetson Orin]
    like: sm_80
    tegra: true
    cuda: {since: "11.4"}
    max_threads_per_sm: 1536
    max_blocks_per_sm: 16
    exceptions: *early_fence
  sm_88:
    name: Ampere
    like: sm_86
    cuda: {since: "13.0"}
    max_threads_per_sm: 1536
    max_blocks_per_sm: 16
    by_name: false # PyTorch's "Ampere" leaves it out
    exceptions: *early_fence
  sm_89:
    name: Ada
    products: [L40S, RTX 4090, L4, L40, RTX 4080, RTX 4070, RTX 4060, RTX 4050, RTX 6000 Ada,
               RTX 5000 Ada, RTX 4000 Ada, L20, L2, RTX 5880 Ada, RTX 4500 Ada, RTX 2000 Ada]
    like: sm_86
    cuda: {since: "11.8"}
    max_threads_per_sm: 1536
    max_blocks_per_sm: 24
    exceptions:
      cvt_fp8: {since: "12.1"}
      <<: *early_fence
  sm_90:
    name: Hopper
    products: [H100, H200, GH200, H20, H800]
    like: sm_80
    cuda: {since: "11.8"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    shared_memory_per_sm: 228 KiB
    max_shared_memory_per_block: 227 KiB
    carveouts_kib: [0, 8, 16, 32, 64, 100, 132, 164, 196, 228]
    barriers_per_block_slot: 2
    exceptions:
      tma_multicast: {since: "12.0", until: "12.1"} # later toolkits warn that it is slow
    variants:
      a:
        cuda: {since: "12.0"}
        features: [setmaxnreg, tensormap_replace, tma_multicast, wgmma]
    sources:
      shared_memory_per_sm: &h100 an H100 (driver 580)
      max_shared_memory_per_block: *h100
      carveouts_kib: *h100
      barriers_per_block_slot: *h100
  sm_100:
    name: Blackwell
    products: [B200, GB200]
    like: sm_90
    family: sm_100
    cuda: {since: "12.8"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    variants:
      f:
        cuda: {since: "12.9"}
        features:
          [cvt_fp4, cvt_fp6, cvt_ue8m0, mma_kind, multimem_fp8, redux_f32, setmaxnreg, tcgen05,
           tensormap_replace, tma_cta_group, tma_multicast]
      a: {features: [cvt_stochastic, tcgen05_i8]}
  sm_101:
    name: Blackwell
    like: sm_90
    family: sm_101
    tegra: true
    cuda: {since: "12.8", until: "12.9"}
    max_threads_per_sm: 1536
    max_blocks_per_sm: 24
    barriers_per_block_slot: 1
    renamed_to: sm_110
    variants:
      f:
        cuda: {since: "12.9"}
        features:
          [cvt_fp4, cvt_fp6, cvt_ue8m0, mma_kind, multimem_fp8, setmaxnreg, tcgen05, tcgen05_ld_red,
           tensormap_replace, tma_cta_group, tma_multicast]
      a: {features: [tcgen05_i8]}
  sm_103:
    name: Blackwell
    products: [B300, GB300]
    like: sm_90
    family: sm_100
    cuda: {since: "12.9"}
    max_threads_per_sm: 2048
    max_blocks_per_sm: 32
    barriers_per_block_slot: 1
    variants:
      f:
        features:
          [cvt_fp4, cvt_fp6, cvt_ue8m0, mma_kind, multimem_fp8, redux_f32, setmaxnreg, tcgen05,
           tcgen05_ld_red, tensormap_replace, tma_cta_group, tma_multicast]
      a: {features: [cvt_stochastic]}
  sm_107:
    name: Rubin
    like: sm_90
    family: sm_100
    cuda: {since: "13.4"}
    max_threads_per_sm: 1024
    max_blocks_per_sm: 16
    barriers_per_block_slot: 1
    variants:
      f:
        features:
          [cvt_fp4, cvt_fp6, cvt_ue8m0, mma_kind, multimem_fp8, redux_f32, setmaxnreg, tcgen05,
           tcgen05_ld_red, tensormap_replace, tma_cta_group, tma_multicast]
      a: {features: [cvt_stochastic]}
    notes:
      max_blocks_per_sm: cuda_occupancy.h of 12.9 and 13.0 answers 32.
      shared_memory_per_sm: 328 KiB in the opt-in oversized mode, which archgen does not model.
  sm_110:
    name: Blackwell
    products: [Jetson Thor, Jetson T5000, Jetson T4000]
    like: sm_90
    family: sm_110
    tegra: true
    cuda: {since: "13.0"}
    max_threads_per_sm: 1536
    max_blocks_per_sm: 24
    barriers_per_block_slot: 1
    variants:
      f:
        features:
          [cvt_fp4, cvt_fp6, cvt_ue8m0, mma_kind, multimem_fp8, setmaxnreg, tcgen05, tcgen05_ld_red,
           tensormap_replace, tma_cta_group, tma_multicast]
      a: {features: [tcgen05_i8]}
  sm_120:
    name: Blackwell
    products: [RTX 5090, RTX PRO 6000, RTX 5080, RTX 5070, RTX 5060, RTX 5050, RTX PRO 5000,
               RTX PRO 4500, RTX PRO 4000]
    like: sm_86
    family: sm_120
    cuda: {since: "12.8"}
    max_threads_per_sm: 1536
    max_blocks_per_sm: 24
    barriers_per_block_slot: 1
    variants:
      f:
        cuda: {since: "12.9"}
        features:
          [cvt_fp4, cvt_fp6, cvt_ue8m0, mma_block_scale, mma_f8f6f4, mma_kind, setmaxnreg,
           tensormap_replace]
      a: {features: [multimem_fp8]}
    notes:
      max_blocks_per_sm: The tuning guide disagrees; ptxas and cuda_occupancy.h say 24.
      shared_memory_per_sm: The tuning guide disagrees; cuda_occupancy.h says 100 KiB.
  sm_121:
    name: Blackwell
    products: [GB10, DGX Spark]
    like: sm_86
    family: sm_120
    cuda: {since: "12.9"}
    max_threads_per_sm: 1536
    max_blocks_per_sm: 24
    barriers_per_block_slot: 1
    variants:
      f:
        features:
          [cvt_fp4, cvt_fp6, cvt_ue8m0, mma_block_scale, mma_f8f6f4, mma_kind, setmaxnreg,
           tensormap_replace]
      a: {features: [multimem_fp8]}

# A target has a feature where `ptx` assembles with no warning.
features:
  ldmatrix:
    summary: Warp-wide matrix loads from shared memory
    since: sm_75
    instructions: [ldmatrix]
    ptx: ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r0}, [s];
  cp_async:
    summary: Asynchronous copies from global to shared memory
    since: sm_80
    instructions: [cp.async]
    ptx: cp.async.cg.shared.global [s], [g], 16; cp.async.wait_all;
  mma_bf16:
    summary: Tensor-core products of bfloat16
    since: sm_80
    instructions: [mma|wmma .bf16]
    ptx: |
      mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32
        {f0,f1,f2,f3}, {r0,r1,r2,r3}, {r4,r5}, {f0,f1,f2,f3};
    probes:
      - wmma.load.a.sync.aligned.row.m16n16k16.global.bf16 {r0,r1,r2,r3}, [g];
  mma_tf32:
    summary: Tensor-core products of TF32
    since: sm_80
    instructions: [mma|wmma|cvt .tf32]
    intrinsics: [__float_to_tf32]
    ptx: |
      mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32
        {f0,f1,f2,f3}, {r0,r1,r2,r3}, {r4,r5}, {f0,f1,f2,f3};
    probes:
      - wmma.load.a.sync.aligned.row.m16n16k8.global.tf32 {r0,r1,r2,r3}, [g];
      - cvt.rna.tf32.f32 r0, f0;
  redux:
    summary: Warp-wide integer reductions
    since: sm_80
    instructions: [redux]
    intrinsics:
      [__reduce_add_sync, __reduce_min_sync, __reduce_max_sync, __reduce_and_sync, __reduce_or_sync,
       __reduce_xor_sync]
    ptx: redux.sync.add.s32 r0, r1, 0xffffffff;
  mbarrier:
    summary: Barrier objects in shared memory
    since: sm_80
    instructions: [mbarrier]
    ptx: mbarrier.init.shared.b64 [bar], 1; mbarrier.arrive.shared.b64 d0, [bar];
  cvt_fp8:
    summary: Conversions to and from FP8
    since: sm_89
    cuda: {since: "11.8"}
    instructions: [cvt .e4m3x2|.e5m2x2]
    ptx: cvt.rn.satfinite.e4m3x2.f32 h, f0, f1; cvt.u32.u16 r0, h;
  mma_fp8:
    summary: Warp-level products of FP8
    note: Assembles from sm_90 to sm_110, but is emulated there.
    since: sm_89
    cuda: {since: "12.4"}
    instructions: [mma .e4m3|.e5m2]
    ptx: |
      mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32
        {f0,f1,f2,f3}, {r0,r1,r2,r3}, {r4,r5}, {f0,f1,f2,f3};
  stmatrix:
    summary: Warp-wide matrix stores to shared memory
    since: sm_90
    cuda: {since: "11.8"}
    instructions: [stmatrix]
    ptx: stmatrix.sync.aligned.m8n8.x1.shared.b16 [s], {r0};
  clusters:
    summary: Thread block clusters
    since: sm_90
    cuda: {since: "11.8"}
    instructions:
      - barrier.cluster|mapa|getctarank
      - fence|atom|red .cluster
      - "ld|st|mbarrier .shared::cluster"
      - "%clusterid|%nclusterid|%cluster_ctaid|%cluster_nctaid|%cluster_ctarank|%cluster_nctarank"
    directives: .reqnctapercluster 2,1,1
    intrinsics: [__cluster_dims__, __cluster_barrier_arrive, __cluster_barrier_wait, this_cluster]
    ptx: barrier.cluster.arrive; barrier.cluster.wait; mov.u32 r0, %cluster_ctarank;
    probes:
      - mapa.shared::cluster.u32 r0, s, r1;
      - getctarank.shared::cluster.u32 r0, s;
      - fence.acq_rel.cluster;
      - ld.shared::cluster.b32 r0, [s];
      - st.shared::cluster.b32 [s], r0;
      - mbarrier.arrive.release.cluster.shared::cluster.b64 _, [bar];
      - atom.relaxed.cluster.global.add.u32 r0, [g], r1;
      - red.relaxed.cluster.global.add.u32 [g], r1;
      - mov.u32 r0, %clusterid.x;
      - mov.u32 r0, %nclusterid.x;
      - mov.u32 r0, %cluster_ctaid.x;
      - mov.u32 r0, %cluster_nctaid.x;
      - mov.u32 r0, %cluster_nctarank;
  griddepcontrol:
    summary: Programmatic dependent launch
    since: sm_90
    cuda: {since: "11.8"}
    instructions: [griddepcontrol]
    intrinsics: [cudaGridDependencySynchronize, cudaTriggerProgrammaticLaunchCompletion]
    ptx: griddepcontrol.wait; griddepcontrol.launch_dependents;
  elect:
    summary: Election of one thread in a warp
    since: sm_90
    cuda: {since: "12.0"}
    instructions: [elect]
    ptx: elect.sync r0|p, 0xffffffff;
  tma:
    summary: Bulk tensor copies and their transaction barriers
    since: sm_90
    cuda: {since: "12.0"}
    instructions:
      [cp.async.bulk, cp.reduce.async.bulk, fence.proxy.async, mbarrier .try_wait|.expect_tx,
       prefetch .tensormap]
    ptx: |
      cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes
        [s], [g, {r0,r1}], [bar];
    probes:
      - cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [g], [s], 16;
      - fence.proxy.async;
      - mbarrier.arrive.expect_tx.shared.b64 d0, [bar], 16;
      - prefetch.tensormap [g];
  tma_multicast:
    summary: Bulk copies to several blocks at full speed
    only_slow: true
    cuda: {since: "12.0"}
    instructions: ["cp.async.bulk .multicast::cluster"]
    ptx: |
      cvt.u16.u32 h, r2;
      cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
        [s], [g, {r0,r1}], [bar], h;
  wgmma:
    summary: Warpgroup matrix products
    cuda: {since: "12.0"}
    instructions: [wgmma]
    ptx: |
      wgmma.fence.sync.aligned;
      wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {f0,f1,f2,f3}, d0, d1, p, 1, 1, 0, 0;
      wgmma.commit_group.sync.aligned;
      wgmma.wait_group.sync.aligned 0;
  setmaxnreg:
    summary: Moving registers between warpgroups
    cuda: {since: "12.0"}
    instructions: [setmaxnreg]
    directives: .maxntid 384,1,1 .minnctapersm 1
    ptx: setmaxnreg.dec.sync.aligned.u32 40;
  tensormap_replace:
    summary: Editing a tensor map on the device
    cuda: {since: "12.3"}
    instructions: [tensormap.replace]
    ptx: tensormap.replace.tile.global_address.global.b1024.b64 [g], d0;
  f32x2:
    summary: Arithmetic on pairs of floats
    since: sm_100
    cuda: {since: "12.8"}
    instructions: [add|sub|mul|fma .f32x2]
    intrinsics: [__fadd2_rn, __fmul2_rn, __ffma2_rn]
    ptx: fma.rn.f32x2 d0, d0, d1, d1;
    probes:
      - add.rn.f32x2 d0, d0, d1;
      - sub.rn.f32x2 d0, d0, d1;
      - mul.rn.f32x2 d0, d0, d1;
  ldst_256:
    summary: 256-bit global loads and stores
    since: sm_100
    cuda: {since: "12.9"}
    instructions: [ld|st .global .v4 .b64|.u64|.s64|.f64, ld|st .global .v8 .b32|.u32|.s32|.f32]
    ptx: ld.global.v4.b64 {d0,d1,d2,d3}, [g+64]; st.global.v4.b64 [g+128], {d0,d1,d2,d3};
    probes:
      - ld.global.v8.b32 {r0,r1,r2,r3,r4,r5,r6,r7}, [g];
      - st.global.v8.b32 [g], {r0,r1,r2,r3,r4,r5,r6,r7};
  cluster_launch_control:
    summary: Cancelling a cluster that has not started
    since: sm_100
    cuda: {since: "12.8"}
    instructions: [clusterlaunchcontrol]
    ptx: |
      clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128
        [s], [bar];
  redux_f32:
    summary: Warp-wide float minimum and maximum
    cuda: {since: "12.8"}
    instructions: [redux .f32]
    ptx: redux.sync.max.f32 f0, f1, 0xffffffff;
  tcgen05:
    summary: Tensor memory and its matrix products
    cuda: {since: "12.8"}
    instructions: [tcgen05]
    ptx: tcgen05.mma.cta_group::1.kind::f16 [r0], d0, d1, r1, p;
  tcgen05_i8:
    summary: Tensor-memory products of 8-bit integers
    cuda: {since: "12.8"}
    instructions: ["tcgen05.mma .kind::i8"]
    ptx: tcgen05.mma.cta_group::1.kind::i8 [r0], d0, d1, r1, p;
  tcgen05_ld_red:
    summary: Tensor-memory loads with a reduction
    cuda: {since: "12.9"}
    instructions: [tcgen05.ld.red]
    ptx: tcgen05.ld.red.sync.aligned.32x32b.x2.max.f32 {f0,f1}, f2, [r0];
  cvt_fp4:
    summary: Conversions to and from FP4
    cuda: {since: "12.8"}
    instructions: [cvt .e2m1x2]
    ptx: cvt.rn.satfinite.e2m1x2.f32 q, f0, f1; mov.b32 r0, {q,q,q,q};
  cvt_stochastic:
    summary: Conversions with stochastic rounding
    cuda: {since: "12.8"}
    instructions: [cvt.rs]
    ptx: cvt.rs.f16x2.f32 r0, f0, f1, r1;
  mma_f8f6f4:
    summary: Warp-level products of FP6 and FP4
    cuda: {since: "12.8"}
    instructions: ["mma .kind::f8f6f4 .e2m1|.e2m3|.e3m2"]
    ptx: |
      mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e2m1.e2m1.f32
        {f0,f1,f2,f3}, {r0,r1,r2,r3}, {r4,r5}, {f0,f1,f2,f3};
  mma_block_scale:
    summary: Warp-level products with block scaling
    cuda: {since: "12.8"}
    instructions: [mma .block_scale]
    ptx: |
      mma.sync.aligned.m16n8k32.row.col.kind::mxf8f6f4.block_scale.scale_vec::1X.f32.e4m3.e4m3.f32.ue8m0
        {f0,f1,f2,f3}, {r0,r1,r2,r3}, {r4,r5}, {f0,f1,f2,f3}, r6, {0,0}, r7, {0,0};
  half:
    summary: Arithmetic on half floats
    since: sm_53
    instructions: [add|sub|mul|fma|setp .f16|.f16x2]
    intrinsics: [__hfma, __hfma2]
    ptx: fma.rn.f16x2 r0, r0, r1, r2;
    probes:
      - add.f16 h, h, h;
      - sub.f16x2 r0, r0, r1;
      - mul.f16 h, h, h;
      - setp.lt.f16 p, h, h;
  atomic_f64:
    summary: Atomic addition of doubles
    since: sm_60
    instructions: [atom|red .add .f64]
    intrinsics: [atomicAdd(double)]
    ptx: atom.global.add.f64 d0, [g], d1;
    probes:
      - red.global.add.f64 [g], d1;
  atomic_half2:
    summary: Atomic addition of pairs of half floats
    since: sm_60
    instructions: [atom|red .f16x2]
    ptx: atom.global.add.noftz.f16x2 r0, [g], r1;
    probes:
      - red.global.add.noftz.f16x2 [g], r1;
  dp4a:
    summary: Dot products of 8-bit and 16-bit integers
    since: sm_61
    instructions: [dp4a|dp2a]
    intrinsics: [__dp4a, __dp2a_lo, __dp2a_hi]
    ptx: dp4a.s32.s32 r0, r1, r2, r3;
    probes:
      - dp2a.lo.s32.s32 r0, r1, r2, r3;
  atomic_half:
    summary: Atomic addition of single half floats
    since: sm_70
    instructions: [atom|red .f16, atom .b16]
    intrinsics: [atomicAdd(__half|half), atomicAdd(__nv_bfloat16|nv_bfloat16)]
    ptx: atom.global.add.noftz.f16 h, [g], h;
    probes:
      - red.global.add.noftz.f16 [g], h;
      - atom.global.cas.b16 h, [g], h, h;
  scoped_memory:
    summary: Loads, stores, atomics and fences with a memory order
    since: sm_70
    instructions: [ld|st|atom|red .acquire|.release|.relaxed|.acq_rel, fence]
    headers: [cuda/barrier, cuda/pipeline]
    ptx: ld.acquire.gpu.global.b32 r0, [g];
    probes:
      - st.release.sys.global.b32 [g], r0;
      - atom.acq_rel.gpu.global.add.u32 r0, [g], r1;
      - red.relaxed.gpu.global.add.u32 [g], r1;
      - fence.sc.sys;
  nanosleep:
    summary: Putting a thread to sleep
    since: sm_70
    instructions: [nanosleep]
    intrinsics: [__nanosleep]
    ptx: nanosleep.u32 r0;
  match:
    summary: Finding the lanes that hold the same value
    since: sm_70
    instructions: [match]
    intrinsics: [__match_any_sync, __match_all_sync]
    ptx: match.any.sync.b32 r0, r1, -1;
  grid_constant:
    summary: Taking the address of a kernel parameter without a copy
    since: sm_70
    intrinsics: [__grid_constant__]
    ptx: cvta.param.u64 d0, g;
  mma:
    summary: Tensor-core products of half floats
    since: sm_70
    instructions: [mma|wmma]
    superseded: [mma .m8n8k4 .f16] # Volta's shape, which later chips run far slower
    intrinsics: [nvcuda]
    ptx: |
      mma.sync.aligned.m8n8k4.row.col.f16.f16.f16.f16
        {r0,r1,r2,r3}, {r4,r5}, {r6,r7}, {r0,r1,r2,r3};
    probes:
      - wmma.load.c.sync.aligned.row.m16n16k16.global.f16 {r0,r1,r2,r3}, [g];
  mma_m16n8k8:
    summary: Tensor-core products of shape 16x8x8, and of small integers
    since: sm_75
    instructions: [mma .m16n8k8|.m8n8k16|.m8n8k32|.m8n8k128, movmatrix]
    superseded: [mma .b1] # ptxas emulates it for Blackwell
    ptx: mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {r0,r1}, {r2,r3}, {r4}, {r0,r1};
    probes:
      - mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {r0,r1}, {r2}, {r3}, {r0,r1};
      - mma.sync.aligned.m8n8k32.row.col.s32.s4.s4.s32 {r0,r1}, {r2}, {r3}, {r0,r1};
      - mma.sync.aligned.m8n8k128.row.col.s32.b1.b1.s32.xor.popc {r0,r1}, {r2}, {r3}, {r0,r1};
      - movmatrix.sync.aligned.m8n8.trans.b16 r0, r1;
  mma_m16n8k16:
    summary: Tensor-core products of shape 16x8x16 and deeper, and of doubles
    since: sm_80
    instructions: [mma .m16n8k16|.m16n8k32|.m16n8k64|.m16n8k128|.m16n8k256, mma|wmma .f64]
    superseded: [mma .b1] # ptxas emulates it for Blackwell
    ptx: mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {r0,r1}, {r2,r3,r4,r5}, {r6,r7}, {r0,r1};
    probes:
      - mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32
        {r0,r1,r2,r3}, {r4,r5,r6,r7}, {r4,r5}, {r0,r1,r2,r3};
      - mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {d0,d1}, {d2}, {d3}, {d0,d1};
      - mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.xor.popc
        {r0,r1,r2,r3}, {r4,r5,r6,r7}, {r4,r5}, {r0,r1,r2,r3};
      - wmma.load.a.sync.aligned.row.m8n8k4.global.f64 {d0}, [g];
  half_minmax:
    summary: Minimum and maximum of half floats, and packing two floats into them
    since: sm_80
    instructions: [min|max .f16|.f16x2, cvt .f16x2.f32]
    ptx: max.f16x2 r0, r0, r1;
    probes:
      - min.f16 h, h, h;
      - cvt.rn.f16x2.f32 r0, f0, f1;
  bf16:
    summary: Conversions between float and bfloat16, and its fused multiply-add
    since: sm_80
    instructions: [cvt|fma|min|max|neg|abs .bf16|.bf16x2]
    intrinsics: [__hfma(__nv_bfloat16|nv_bfloat16), __hfma2(__nv_bfloat162|nv_bfloat162)]
    ptx: fma.rn.bf16x2 r0, r0, r1, r2;
    probes:
      - cvt.rn.bf16.f32 h, f0;
      - max.bf16 h, h, h;
      - min.bf16x2 r0, r0, r1;
      - neg.bf16 h, h;
      - abs.bf16x2 r0, r1;
  cache_hint:
    summary: Policies for eviction from the L2 cache
    since: sm_80
    instructions: [createpolicy, discard, "ld|st .L2::cache_hint|.L2::256B"]
    ptx: createpolicy.fractional.L2::evict_first.b64 d0, 1.0;
    probes:
      - ld.global.L2::cache_hint.b32 r0, [g], d0;
      - ld.global.L2::256B.b32 r0, [g];
      - st.global.L2::cache_hint.b32 [g], r0, d0;
      - discard.global.L2 [g], 128;
  bf16_math:
    summary: Addition, multiplication and the other conversions of bfloat16
    since: sm_90
    cuda: {since: "11.8"}
    instructions: [add|sub|mul|setp|ex2|tanh .bf16|.bf16x2, cvt .bf16 .f16|.f64|.s32|.u32]
    ptx: add.bf16 h, h, h;
    probes:
      - sub.bf16x2 r0, r0, r1;
      - mul.bf16x2 r0, r0, r1;
      - setp.lt.bf16 p, h, h;
      - cvt.rn.bf16.f16 h, h;
      - cvt.rn.bf16.s32 h, r0;
      - ex2.approx.ftz.bf16x2 r0, r1;
      - tanh.approx.bf16x2 r0, r1;
  atomic_bf16:
    summary: Atomic addition of bfloat16
    since: sm_90
    cuda: {since: "11.8"}
    instructions: [atom|red .bf16|.bf16x2]
    ptx: atom.global.add.noftz.bf16 h, [g], h;
    probes:
      - red.global.add.noftz.bf16x2 [g], r1;
  mma_f64_m16:
    summary: Tensor-core products of doubles with 16 rows
    since: sm_90
    cuda: {since: "11.8"}
    instructions: [mma .f64 .m16n8k4|.m16n8k8|.m16n8k16]
    ptx: |
      mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64
        {d0,d1,d2,d3}, {d0,d1}, {d2}, {d0,d1,d2,d3};
  atomic_vector:
    summary: Atomic operations on vectors
    since: sm_90
    cuda: {since: "12.1"}
    instructions: [atom|red .v2|.v4|.v8]
    intrinsics: [atomicAdd(float2|float4)]
    ptx: red.global.add.v2.f32 [g], {f0,f1};
    probes:
      - atom.global.add.v4.f32 {f0,f1,f2,f3}, [g], {f0,f1,f2,f3};
  multimem:
    summary: Loads, stores and reductions across several GPUs
    since: sm_90
    cuda: {since: "12.1"}
    instructions: [multimem]
    ptx: multimem.ld_reduce.relaxed.sys.global.add.u32 r0, [g];
  atomic_128:
    summary: 128-bit atomic exchange
    since: sm_90
    cuda: {since: "12.3"}
    instructions: [atom .b128]
    ptx: "{ .reg .b128 w; mov.b128 w, {d0,d1}; atom.global.exch.b128 w, [g], w; }"
  fence_acquire:
    summary: Fences that only acquire or only release
    since: sm_90
    cuda: {since: "12.8"}
    instructions: [fence.acquire|fence.release]
    ptx: fence.acquire.sys;
    probes:
      - fence.release.gpu;
  st_bulk:
    summary: Filling shared memory with one instruction
    since: sm_100
    cuda: {since: "12.8"}
    instructions: [st.bulk]
    ptx: st.bulk.weak.shared::cta [s], 64, 0;
  minmax3:
    summary: Minimum and maximum of three floats
    since: sm_100
    cuda: {since: "12.9"}
    instructions: [min|max .f32 /4]
    ptx: max.f32 f0, f0, f1, f2;
    probes:
      - min.f32 f0, f0, f1, f2;
  tma_gather:
    summary: Bulk copies that gather four rows into the block's own shared memory
    since: sm_100
    cuda: {since: "12.8"}
    instructions: ["cp.async.bulk .tile::gather4"]
    ptx: |
      cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4.mbarrier::complete_tx::bytes
        [s], [g, {r0,r1,r2,r3,r4}], [bar];
  tma_cta_group:
    summary: Bulk copies for a pair of blocks, and those that scatter or gather across a cluster
    cuda: {since: "12.8"}
    instructions:
      - "cp.async.bulk .cta_group::1|.cta_group::2|.tile::scatter4"
      - "cp.async.bulk .tile::gather4 .shared::cluster"
    ptx: |
      cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.cta_group::2
        [s], [g, {r0,r1}], [bar];
    probes:
      - cp.async.bulk.tensor.2d.global.shared::cta.tile::scatter4.bulk_group
        [g, {r0,r1,r2,r3,r4}], [s];
      - cp.async.bulk.tensor.2d.shared::cluster.global.tile::gather4.mbarrier::complete_tx::bytes
        [s], [g, {r0,r1,r2,r3,r4}], [bar];
  cvt_fp6:
    summary: Conversions to and from FP6
    cuda: {since: "12.8"}
    instructions: [cvt .e2m3x2|.e3m2x2]
    ptx: cvt.rn.satfinite.e2m3x2.f32 h, f0, f1;
    probes:
      - cvt.rn.satfinite.e3m2x2.f32 h, f0, f1;
  cvt_ue8m0:
    summary: Conversions to and from the ue8m0 scale
    cuda: {since: "12.8"}
    instructions: [cvt .ue8m0x2]
    ptx: cvt.rz.satfinite.ue8m0x2.f32 h, f0, f1;
  mma_kind:
    summary: Warp-level products of FP8 that are spelled with a kind
    cuda: {since: "12.8"}
    instructions: ["mma .kind::f8f6f4"]
    ptx: |
      mma.sync.aligned.m16n8k32.row.col.kind::f8f6f4.f32.e4m3.e4m3.f32
        {f0,f1,f2,f3}, {r0,r1,r2,r3}, {r4,r5}, {f0,f1,f2,f3};
  atomic_scope:
    summary: Atomic operations with a scope, such as one block or the whole system
    since: sm_60
    instructions: [atom|red .cta|.gpu|.sys]
    intrinsics:
      [atomicAdd_block, atomicAdd_system, atomicExch_block, atomicExch_system, atomicCAS_block,
       atomicCAS_system]
    ptx: atom.cta.global.add.u32 r0, [g], r1;
    probes:
      - red.sys.global.add.u32 [g], r1;
  l1_eviction:
    summary: Priorities for eviction from the L1 cache
    since: sm_70
    instructions: ["ld|st .L1::no_allocate|.L1::evict_first|.L1::evict_last"]
    ptx: ld.global.L1::no_allocate.b32 r0, [g];
    probes:
      - ld.global.L1::evict_last.b32 r0, [g];
      - st.global.L1::evict_first.b32 [g], r0;
  cvt_pack:
    summary: Packing two integers into narrower ones, with saturation
    since: sm_72
    instructions: [cvt.pack]
    ptx: cvt.pack.sat.s8.s32.b32 r0, r1, r2, r3;
  tanh_approx:
    summary: An approximate tanh, and powers of two of half floats
    since: sm_75
    instructions: [tanh, ex2 .f16|.f16x2]
    ptx: tanh.approx.f32 f0, f1;
    probes:
      - ex2.approx.f16x2 r0, r1;
  l2_prefetch:
    summary: Loads that prefetch 64 or 128 bytes into the L2 cache
    since: sm_75
    instructions: ["ld .L2::64B|.L2::128B"]
    ptx: ld.global.L2::128B.b32 r0, [g];
    probes:
      - ld.global.L2::64B.b32 r0, [g];
  minmax_nan:
    summary: Minimum and maximum that pass on a NaN
    since: sm_80
    instructions: [min|max .NaN]
    ptx: max.NaN.f32 f0, f0, f1;
    probes:
      - min.NaN.f32 f0, f0, f1;
  relu:
    summary: Conversions and fused multiply-adds that clamp at zero
    since: sm_80
    instructions: [cvt|fma .relu]
    ptx: cvt.rn.relu.f16.f32 h, f0;
    probes:
      - fma.rn.relu.f16x2 r0, r0, r1, r2;
  minmax_xorsign:
    summary: Minimum and maximum of magnitudes, with the product of the signs
    since: sm_86
    instructions: [min|max .xorsign]
    ptx: max.xorsign.abs.f32 f0, f0, f1;
    probes:
      - min.xorsign.abs.f32 f0, f0, f1;
  int16x2:
    summary: Addition, minimum and maximum of pairs of 16-bit integers
    since: sm_90
    cuda: {since: "12.0"}
    instructions: [add|min|max .s16x2|.u16x2]
    ptx: add.s16x2 r0, r0, r1;
    probes:
      - min.u16x2 r0, r0, r1;
      - max.s16x2 r0, r0, r1;
  tensormap_fence:
    summary: Fences between changing a tensor map and using it
    since: sm_90
    cuda: {since: "12.3"}
    instructions: ["fence.proxy.tensormap::generic"]
    ptx: fence.proxy.tensormap::generic.release.gpu;
  mixed_precision:
    summary: Arithmetic on half floats or bfloat16 with a float as its result
    since: sm_100
    cuda: {since: "12.8"}
    instructions: [add|sub|fma .f32.f16|.f32.bf16]
    ptx: fma.rn.f32.f16 f0, h, h, f0;
    probes:
      - add.rn.f32.bf16 f0, h, f0;
      - sub.rn.f32.f16 f0, h, f0;
  multimem_fp8:
    summary: Loads, stores and reductions of FP8 across several GPUs
    cuda: {since: "12.8"}
    instructions: [multimem .e4m3|.e4m3x2|.e4m3x4|.e5m2|.e5m2x2|.e5m2x4]
    ptx: multimem.ld_reduce.relaxed.sys.global.add.e4m3x4 r0, [g];
    probes:
      - multimem.st.relaxed.sys.global.e5m2x4 [g], r0;

# Overlays may be older than these features. One that defines a feature or a HAS_ macro of such a
# name replaces ours whole, instead of merging into it.
replaceable:
  [half, atomic_f64, atomic_half2, dp4a, atomic_half, scoped_memory, nanosleep, match,
   grid_constant, mma, mma_m16n8k8, mma_m16n8k16, half_minmax, bf16, cache_hint, bf16_math,
   atomic_bf16, mma_f64_m16, atomic_vector, multimem, atomic_128, fence_acquire, st_bulk, minmax3,
   tma_gather, tma_cta_group, cvt_fp6, cvt_ue8m0, mma_kind, atomic_scope, l1_eviction, cvt_pack,
   tanh_approx, l2_prefetch, minmax_nan, relu, minmax_xorsign, int16x2, tensormap_fence,
   mixed_precision, multimem_fp8]

# cuTensorMapEncodeTiled, as an H100's driver answers. Rules marked `since` are from cuda.h alone.
tma:
  max_rank: 5
  min_interleaved_rank: 3
  max_dim: 2^32
  documented_max_dim: 2^31
  stride_limit: 2^40
  max_box_dim: 256
  max_element_stride: 8
  alignment: 16

  # One tensor map for batches of any length: see ragged_coordinates in templates/tma.h.j2.
  dim_max: 2^31
  large_n: 2^30
  xlarge_n: 2^35

  # From this architecture on, the driver may give a map a window of out-of-bounds addresses that
  # is safe only if this much is mapped from the base (CUtensorMapAllocClass in cuda.h 13.5).
  window: 128 KiB
  window_since: sm_100

  # `value` is the enumerator's value in cuda.h.
  data_types:
    uint8: {value: 0, bits: 8}
    uint16: {value: 1, bits: 16}
    uint32: {value: 2, bits: 32}
    int32: {value: 3, bits: 32}
    uint64: {value: 4, bits: 64}
    int64: {value: 5, bits: 64}
    float16: {value: 6, bits: 16, floating: true}
    float32: {value: 7, bits: 32, floating: true}
    float64: {value: 8, bits: 64, floating: true}
    bfloat16: {value: 9, bits: 16, floating: true}
    float32_ftz: {value: 10, bits: 32, floating: true}
    tfloat32: {value: 11, bits: 32, floating: true}
    tfloat32_ftz: {value: 12, bits: 32, floating: true}
    16u4_align8b: {value: 13, bits: 4, since: sm_100, dim_multiple: 2}
    16u4_align16b:
      {value: 14, bits: 4, since: sm_100, dim_multiple: 128, box_dim: 128, alignment: 32,
       swizzles: [none, 128b, 128b_atom_32b]}
    16u6_align16b:
      {value: 15, bits: 6, since: sm_100, dim_multiple: 128, box_dim: 128, alignment: 32,
       swizzles: [none, 128b, 128b_atom_32b, 128b_atom_64b], interleavable: false}
  swizzles:
    none: {value: 0, span: 0}
    32b: {value: 1, span: 32}
    64b: {value: 2, span: 64}
    128b: {value: 3, span: 128}
    128b_atom_32b: {value: 4, span: 128, since: sm_100}
    128b_atom_32b_flip_8b: {value: 5, span: 128, since: sm_100}
    128b_atom_64b: {value: 6, span: 128, since: sm_100}
  interleaves:
    none: {value: 0}
    16b: {value: 1}
    32b: {value: 2, alignment: 32, swizzles: [32b]}

# An "SM" here is what one block's waves share: a compute unit (CU), or on RDNA a workgroup processor.
amd:
  sources:
    warp_size: &clang clang 22
    max_shared_memory_per_block: *clang
    max_waves_per_simd: *clang
    target_features: *clang
    features: *clang
    registers_per_sm: *clang
    register_unit: *clang
    max_registers_per_thread: *clang
    sgpr_steps: *clang
    simds_per_sm: &llvm LLVM's AMDGPU back end, by the occupancy that clang 22 states
    cus_per_sm: *llvm
    barriers_per_sm: *llvm
    shared_memory_per_sm: *llvm
    shared_memory_unit: AMD's documentation of the hardware

  max_warp_size: 64 # what -mwavefrontsize64 gives
  max_threads_per_block: 1024
  all_target_features: [sramecc, xnack]

  # For an entry that neither states these nor is `like` another.
  assumed: {register_unit: 16, max_registers_per_thread: 256, sgpr_steps: [], shared_memory_unit: 1024}

  # clang 22 has these too. `archgen flags` passes them through.
  undescribed:
    [gfx600, gfx601, gfx602, gfx700, gfx701, gfx702, gfx703, gfx704, gfx705, gfx801, gfx802, gfx803,
     gfx805, gfx810, gfx902, gfx904, gfx909, gfx90c, gfx1013, gfx1251]

  # Products are from ROCm's GPU specifications and LLVM's AMDGPU user guide.
  architectures:
    gfx900:
      name: GCN5
      products: [MI25, RX Vega 64, RX Vega 56]
      warp_size: 64
      max_shared_memory_per_block: 64 KiB
      max_waves_per_simd: 10
      simds_per_sm: 4
      cus_per_sm: 1
      barriers_per_sm: 16
      registers_per_sm: 65536
      register_unit: 4
      max_registers_per_thread: 256
      sgpr_steps: [80, 88, 100]
      shared_memory_per_sm: 64 KiB
      shared_memory_unit: 512
      target_features: [xnack]
      features: [global_load_lds]
    gfx906:
      name: GCN5
      products: [MI50, MI60, Radeon VII]
      like: gfx900
      target_features: [sramecc, xnack]
      features: [fdot2, sdot4, udot4, global_load_lds]
    gfx908:
      name: CDNA1
      products: [MI100]
      like: gfx906
      features: [fdot2, sdot4, udot4, mfma, mfma_i8_k16, global_load_lds]
      notes: {registers_per_sm: MFMA has as many accumulation registers again}
    gfx90a:
      name: CDNA2
      products: [MI250X, MI210, MI250]
      like: gfx908
      max_waves_per_simd: 8
      registers_per_sm: 131072
      register_unit: 8
      max_registers_per_thread: 512
      sgpr_steps: [100]
      features: [fdot2, sdot4, udot4, mfma, mfma_bf16, mfma_f64, mfma_i8_k16, global_load_lds]
    gfx942:
      name: CDNA3
      products: [MI300X, MI325X, MI300A, MI308X]
      like: gfx90a
      features:
        [fdot2, sdot4, udot4, mfma, mfma_bf16, mfma_f64, mfma_i8_k32, mfma_xf32, mfma_fp8, smfmac,
         cvt_pk_fp8, global_load_lds]
    gfx950:
      name: CDNA4
      products: [MI355X, MI350X]
      like: gfx942
      max_shared_memory_per_block: 160 KiB
      shared_memory_per_sm: 160 KiB
      shared_memory_unit: 1280
      features:
        [fdot2, fdot2_bf16, sdot4, udot4, mfma, mfma_bf16, mfma_f64, mfma_i8_k32, mfma_fp8,
         mfma_f16_k32, mfma_scale, smfmac, cvt_pk_fp8, cvt_pk_fp4, global_load_lds]
    gfx1010:
      name: RDNA1
      products: [RX 5700 XT, RX 5700, RX 5600 XT]
      warp_size: 32
      max_shared_memory_per_block: 64 KiB
      max_waves_per_simd: 20
      simds_per_sm: 4
      cus_per_sm: 2
      barriers_per_sm: 32
      registers_per_sm: 131072
      register_unit: 8
      max_registers_per_thread: 256
      sgpr_steps: []
      shared_memory_per_sm: 128 KiB
      shared_memory_unit: 512
      target_features: [xnack]
      features: [global_load_lds]
    gfx1011:
      name: RDNA1
      products: [PRO V520]
      like: gfx1010
      features: &dots [fdot2, sdot4, udot4, global_load_lds]
    gfx1012: {name: RDNA1, products: [RX 5500 XT, RX 5500], like: gfx1010, features: *dots}
    gfx1030:
      name: RDNA2
      products: [RX 6900 XT, RX 6800 XT, RX 6800, RX 6950 XT, PRO W6800]
      like: gfx1010
      max_waves_per_simd: 16
      register_unit: 16
      shared_memory_unit: 1024
      target_features: []
      features: *dots
    gfx1031: {name: RDNA2, products: [RX 6700 XT, RX 6750 XT], like: gfx1030, features: *dots}
    gfx1032: {name: RDNA2, products: [RX 6600 XT, RX 6600], like: gfx1030, features: *dots}
    gfx1033: {name: RDNA2, like: gfx1030, features: *dots}
    gfx1034: {name: RDNA2, products: [RX 6500 XT, RX 6400], like: gfx1030, features: *dots}
    gfx1035: {name: RDNA2, products: [Radeon 680M], like: gfx1030, features: *dots}
    gfx1036: {name: RDNA2, products: [Radeon 610M], like: gfx1030, features: *dots}
    gfx1100:
      name: RDNA3
      products: [RX 7900 XTX, RX 7900 XT, RX 7900 GRE, PRO W7900, PRO W7800]
      like: gfx1030
      registers_per_sm: 196608
      register_unit: 24
      features: &rdna3 [fdot2, fdot2_bf16, udot4, sudot4, wmma, wmma_bf16, wmma_i8, wmma_gfx11]
    gfx1101: {name: RDNA3, products: [RX 7800 XT, RX 7700 XT], like: gfx1100, features: *rdna3}
    gfx1102: {name: RDNA3, products: [RX 7600, RX 7600 XT], like: gfx1030, features: *rdna3}
    gfx1103: {name: RDNA3, products: [Radeon 780M], like: gfx1030, features: *rdna3}
    gfx1150: {name: RDNA3.5, products: [Radeon 890M], like: gfx1030, features: *rdna3}
    gfx1151: {name: RDNA3.5, products: [Radeon 8060S], like: gfx1100, features: *rdna3}
    gfx1152: {name: RDNA3.5, products: [Radeon 860M], like: gfx1030, features: *rdna3}
    gfx1153: {name: RDNA3.5, like: gfx1030, features: *rdna3}
    gfx1200:
      name: RDNA4
      products: [RX 9060 XT, RX 9060]
      like: gfx1100
      features: &rdna4
        [fdot2, fdot2_bf16, udot4, sudot4, dot4_fp8, wmma, wmma_bf16, wmma_i8, wmma_fp8, wmma_gfx12,
         cvt_pk_fp8]
    gfx1201:
      name: RDNA4
      products: [RX 9070 XT, RX 9070, RX 9070 GRE, AI PRO R9700]
      like: gfx1200
      features: *rdna4
    gfx1250:
      name: GFX12.5
      like: gfx1030
      max_shared_memory_per_block: 320 KiB
      cus_per_sm: 1
      barriers_per_sm: 16
      max_registers_per_thread: 1024
      shared_memory_per_sm: 320 KiB
      shared_memory_unit: 1
      features: [udot4, sudot4, wmma, wmma_bf16, wmma_i8, wmma_fp8, wmma_k32, cvt_pk_fp8]
      sources: {shared_memory_unit: not known; so sizes are not rounded}

    # A GPU loads a generic target's code where there is none for its own. `runs_on` is from HIP's
    # source, and `like` names the GPU whose limits clang compiles for.
    gfx9-generic:
      name: GCN5
      runs_on: [gfx900, gfx902, gfx904, gfx906, gfx909, gfx90c]
      like: gfx900
      features: [global_load_lds]
    gfx9-4-generic:
      name: CDNA3 and CDNA4
      runs_on: [gfx942, gfx950]
      like: gfx942
      features:
        [fdot2, sdot4, udot4, mfma, mfma_bf16, mfma_f64, mfma_i8_k32, smfmac, global_load_lds]
    gfx10-1-generic:
      name: RDNA1
      runs_on: [gfx1010, gfx1011, gfx1012, gfx1013]
      like: gfx1010
      features: [global_load_lds]
    gfx10-3-generic:
      name: RDNA2
      runs_on: [gfx1030, gfx1031, gfx1032, gfx1033, gfx1034, gfx1035, gfx1036]
      like: gfx1030
      features: *dots
    gfx11-generic:
      name: RDNA3 and RDNA3.5
      runs_on: [gfx1100, gfx1101, gfx1102, gfx1103, gfx1150, gfx1151, gfx1152, gfx1153]
      like: gfx1102
      features: *rdna3
    gfx12-generic: {name: RDNA4, runs_on: [gfx1200, gfx1201], like: gfx1200, features: *rdna4}

  # A target has a feature if one of its `hip` statements compiles to assembly. x is of any type.
  # `builtins` are the names after __builtin_amdgcn_ that need it.
  features:
    fdot2:
      summary: Dot products of two halves
      builtins: [fdot2]
      hip: x = __builtin_amdgcn_fdot2(x, x, x, false);
    fdot2_bf16:
      summary: Dot products of two bfloat16
      builtins: [fdot2_f32_bf16, fdot2_bf16_bf16]
      hip: x = __builtin_amdgcn_fdot2_f32_bf16(x, x, x, false);
    sdot4:
      summary: Dot products of four signed bytes
      builtins: [sdot2, sdot4, sdot8, udot2]
      hip: x = __builtin_amdgcn_sdot4(x, x, x, false);
    udot4:
      summary: Dot products of four unsigned bytes
      builtins: [udot4, udot8]
      hip: x = __builtin_amdgcn_udot4(x, x, x, false);
    sudot4:
      summary: Dot products of four bytes, each side signed or not
      builtins: [sudot4, sudot8]
      hip: x = __builtin_amdgcn_sudot4(true, x, true, x, x, false);
    dot4_fp8:
      summary: Dot products of four FP8
      builtins: [dot4_f32_*]
      hip: x = __builtin_amdgcn_dot4_f32_fp8_fp8(x, x, x);
    mfma:
      summary: Matrix-core products (MFMA) of halves and floats
      builtins: [mfma_*]
      hip: x = __builtin_amdgcn_mfma_f32_16x16x16f16(x, x, x, 0, 0, 0);
    mfma_bf16:
      summary: MFMA of bfloat16, in the 1k forms
      builtins: [mfma_*bf16_1k]
      hip: x = __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(x, x, x, 0, 0, 0);
    mfma_f64:
      summary: MFMA of doubles
      builtins: [mfma_f64_*]
      hip: x = __builtin_amdgcn_mfma_f64_16x16x4f64(x, x, x, 0, 0, 0);
    mfma_i8_k16:
      summary: MFMA of bytes, 16x16x16
      builtins: [mfma_i32_16x16x16i8, mfma_i32_32x32x8i8]
      hip: x = __builtin_amdgcn_mfma_i32_16x16x16i8(x, x, x, 0, 0, 0);
    mfma_i8_k32:
      summary: MFMA of bytes, 16x16x32
      builtins: [mfma_i32_16x16x32_i8, mfma_i32_32x32x16_i8]
      hip: x = __builtin_amdgcn_mfma_i32_16x16x32_i8(x, x, x, 0, 0, 0);
    mfma_xf32:
      summary: MFMA of floats at reduced precision
      builtins: [mfma_*_xf32]
      hip: x = __builtin_amdgcn_mfma_f32_16x16x8_xf32(x, x, x, 0, 0, 0);
    mfma_fp8:
      summary: MFMA of FP8
      builtins: [mfma_*_fp8, mfma_*_bf8, smfmac_*_fp8, smfmac_*_bf8]
      hip: x = __builtin_amdgcn_mfma_f32_16x16x32_fp8_fp8(x, x, x, 0, 0, 0);
    mfma_f16_k32:
      summary: MFMA of halves, 16x16x32
      builtins: [mfma_f32_*_f16, mfma_f32_*_bf16]
      hip: x = __builtin_amdgcn_mfma_f32_16x16x32_f16(x, x, x, 0, 0, 0);
    mfma_scale:
      summary: Block-scaled MFMA of FP8, FP6 and FP4
      builtins: [mfma_scale_*]
      hip: x = __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(x, x, x, 0, 0, 0, x, 0, x);
    smfmac:
      summary: Sparse MFMA
      builtins: [smfmac_*]
      hip: x = __builtin_amdgcn_smfmac_f32_16x16x32_f16(x, x, x, x, 0, 0);
    wmma:
      summary: Wave-wide matrix products (WMMA) of halves, in one of the next three forms
      builtins: [wmma_*, swmmac_*]
      hip:
        - &gfx11 x = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(x, x, x);
        - &gfx12 x = __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(x, x, x);
        - &k32 x = __builtin_amdgcn_wmma_f32_16x16x32_f16(false, x, false, x, 0, x, false, false);
    wmma_gfx11:
      summary: WMMA by the builtins that end in _w32 or _w64
      builtins: [wmma_*_w32]
      hip: *gfx11
    wmma_gfx12:
      summary: WMMA by the builtins that end in _gfx12
      builtins: [wmma_*_gfx12]
      hip: *gfx12
    wmma_k32:
      summary: WMMA by the builtins of 16x16x32 and deeper
      builtins: [wmma_*_16x16x32_f16, wmma_*_16x16x32_bf16, wmma_*_16x16x64_*]
      hip: *k32
    wmma_bf16:
      summary: WMMA of bfloat16
      hip:
        - x = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32(x, x, x);
        - x = __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12(x, x, x);
        - x = __builtin_amdgcn_wmma_f32_16x16x32_bf16(false, x, false, x, 0, x, false, false);
    wmma_i8:
      summary: WMMA of bytes
      hip:
        - x = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32(true, x, true, x, x, false);
        - x = __builtin_amdgcn_wmma_i32_16x16x16_iu8_w32_gfx12(true, x, true, x, x, false);
        - x = __builtin_amdgcn_wmma_i32_16x16x64_iu8(true, x, true, x, x, false, false);
    wmma_fp8:
      summary: WMMA of FP8
      hip:
        - x = __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(x, x, x);
        - x = __builtin_amdgcn_wmma_f32_16x16x64_fp8_fp8(x, x, 0, x, false, false);
    cvt_pk_fp8:
      summary: Conversions to and from FP8
      note: The encoding is FNUZ on gfx942, and OCP's on the others.
      builtins: [cvt_pk_fp8_f32, cvt_pk_bf8_f32, cvt_pk_f32_fp8, cvt_pk_f32_bf8, cvt_f32_fp8, cvt_f32_bf8]
      hip: x = __builtin_amdgcn_cvt_pk_fp8_f32(x, x, x, false);
    cvt_pk_fp4:
      summary: Scaled conversions to and from pairs of FP4
      builtins: [cvt_scalef32_pk_*fp4*]
      hip: x = __builtin_amdgcn_cvt_scalef32_pk_fp4_f32(x, x, x, x, 0);
    global_load_lds:
      summary: Loads from global straight to shared memory
      builtins: [global_load_lds]
      hip: __builtin_amdgcn_global_load_lds(x, x, 4, 0, 0);
