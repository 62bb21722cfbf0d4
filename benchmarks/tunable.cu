// A benchmark of the two kernels in tests/data/timings, as a user would write it. It checks its
// results. Define GEMM or NORM. The arguments are a mode and the sizes.
//
//   run     repeats each size, for `archgen tune`
//   time    prints each size's time, from a CUDA graph, which shares nothing with tune's way
//
// With CANDIDATES, the path of a list of types, it times each of those and uses no tuning.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "gpu/device.h"
#include "kernels.cuh"

constexpr int kRepeats = 10;
constexpr long kMostElements = 1L << 26;
float *in, *weights, *out;
cudaStream_t stream;
__device__ int wrong;

struct Problem {
  int rows, columns;
};

__global__ void fill(float* values) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  values[i] = (i * 2654435761u >> 20) / 4096.0f;
}

#ifdef GEMM
#  include "gpu/tunings/gemm.h"

template <class C>
__global__ void __launch_bounds__(C::threads) kernel(const float* a, const float* b, float* c, Problem p) {
  gemm_body<C>(a, b, c, p.rows);
}

template <class C>
dim3 grid_of(Problem p) {
  return dim3(N / C::tile_n, archgen::ceil_div(p.rows, C::tile_m));
}

__device__ float expected(const float* a, const float* b, Problem, long row, int column) {
  float sum = 0;
  for (int k = 0; k < N; ++k) sum += a[row * N + k] * b[k * N + column];
  return sum;
}

template <int tile_m_, int tile_n_, int tile_k_, int thread_m_, int thread_n_>
struct Candidate {
  static constexpr int tile_m = tile_m_, tile_n = tile_n_, tile_k = tile_k_;
  static constexpr int thread_m = thread_m_, thread_n = thread_n_;
  static constexpr int threads = tile_m / thread_m * (tile_n / thread_n);
};

#  define DISPATCH(p, ...) archgen::dispatch<archgen::tunings::gemm>({p.rows}, __VA_ARGS__)
#else
#  include "gpu/tunings/norm.h"

template <class C>
__global__ void __launch_bounds__(C::threads) kernel(const float* x, const float*, float* y, Problem p) {
  norm_body<C>(x, y, p.rows, p.columns);
}

template <class C>
dim3 grid_of(Problem p) {
  return archgen::ceil_div(p.rows, C::threads / C::lanes);
}

__device__ float expected(const float* x, const float*, Problem p, long row, int column) {
  x += row * p.columns;
  float sum = 0;
  for (int i = 0; i < p.columns; ++i) sum += x[i] * x[i];
  return x[column] * rsqrtf(sum / p.columns + 1e-6f);
}

template <int threads_, int lanes_, int vector_, int unroll_>
struct Candidate {
  static constexpr int threads = threads_, lanes = lanes_, vector = vector_, unroll = unroll_;
};

#  define DISPATCH(p, ...) archgen::dispatch<archgen::tunings::norm>({p.rows, p.columns}, __VA_ARGS__)
#endif

// Checks a sample of the results, with the last among them.
__global__ void check(const float* in, const float* weights, const float* out, Problem p) {
  const long count = long{p.rows} * p.columns;
  const long i = count - 1 - (blockIdx.x * blockDim.x + threadIdx.x) * 1000003L % count;
  const float wanted = expected(in, weights, p, i / p.columns, i % p.columns);
  if (!(fabsf(out[i] - wanted) <= 1e-3f * fabsf(wanted))) atomicAdd(&wrong, 1);
}

__global__ void wait_a_little() { __nanosleep(50000); }

template <class Queue>
float microseconds(Queue queue, int launches = 1) {
  cudaGraph_t graph;
  cudaGraphExec_t ready;
  cudaEvent_t start, stop;
  ARCHGEN_CUDA_CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < launches; ++i) queue();
  ARCHGEN_CUDA_CHECK(cudaStreamEndCapture(stream, &graph));
  ARCHGEN_CUDA_CHECK(cudaGraphInstantiate(&ready, graph));
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  std::vector<float> times(launches == 1 ? 3 : 7);
  for (float& time : times) {
    wait_a_little<<<1, 1, 0, stream>>>();
    cudaEventRecord(start, stream);
    ARCHGEN_CUDA_CHECK(cudaGraphLaunch(ready, stream));
    cudaEventRecord(stop, stream);
    ARCHGEN_CUDA_CHECK(cudaEventSynchronize(stop));
    cudaEventElapsedTime(&time, start, stop);
  }
  cudaGraphExecDestroy(ready);
  cudaGraphDestroy(graph);
  std::sort(times.begin(), times.end());
  const float each = times[times.size() / 2] * 1000 / launches;
  return launches == 1 && each < 400 ? microseconds(queue, 10) : each;
}

#ifdef CANDIDATES
template <class... Cs>
float best_of(Problem p) {
  return std::min({microseconds([&] {
    kernel<Cs><<<grid_of<Cs>(p), Cs::threads, 0, stream>>>(in, weights, out, p);
  })...});
}

float time_of(Problem p) {
  return best_of<
#  include CANDIDATES
      >(p);
}

void queue(Problem) {}
#else
static void queue(Problem p) {
  DISPATCH(p, [&](auto choice) {
    using C = decltype(choice);
    archgen::launch(choice, kernel<C>, grid_of<C>(p), stream, in, weights, out, p);
  });
}

float time_of(Problem p) {
  return microseconds([&] { queue(p); });
}
#endif

int main(int count, char** arguments) {
  for (float** values : {&in, &weights, &out}) {
    ARCHGEN_CUDA_CHECK(cudaMalloc(values, kMostElements * sizeof(float)));
    fill<<<kMostElements / 256, 256>>>(*values);
  }
  ARCHGEN_CUDA_CHECK(cudaStreamCreate(&stream));
  for (int i = 2; i < count; ++i) {
    Problem p{0, N};
    std::sscanf(arguments[i], "%dx%d", &p.rows, &p.columns);
    cudaMemsetAsync(out, 0xff, sizeof(float) * p.rows * p.columns, stream);
    if (arguments[1] == std::string("time")) {
      std::printf("%.3f\n", time_of(p));
    } else {
      for (int repeat = 0; repeat < kRepeats; ++repeat) queue(p);
    }
    check<<<8, 32, 0, stream>>>(in, weights, out, p);
  }
  int mistakes = 0;
  ARCHGEN_CUDA_CHECK(cudaMemcpyFromSymbol(&mistakes, wrong, sizeof mistakes));
  return mistakes != 0;
}
