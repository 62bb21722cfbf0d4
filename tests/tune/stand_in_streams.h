// Adds streams and events to the stand-in runtime. Each stream has a clock that work moves on.
#pragma once
#include "stand_in.h"

struct CUevent_st {
  double microseconds;
};

constexpr double kEventMicroseconds = 2;
std::map<cudaStream_t, double> clocks;
cudaError_t fault = cudaSuccess;  // of a kernel; the next wait reports it

void queue_work(cudaStream_t stream, double microseconds) { clocks[stream] += microseconds; }

extern "C" {
cudaError_t __wrap_cudaPeekAtLastError() { return last_error; }

cudaError_t __wrap_cudaDriverGetVersion(int* version) {
  *version = 13000;
  return cudaSuccess;
}

cudaError_t __wrap_cudaLaunchKernel(const void*, dim3, dim3, void**, size_t, cudaStream_t stream) {
  queue_work(stream, 30);
  return is_capturing ? last_error = cudaErrorStreamCaptureUnsupported : cudaSuccess;
}

cudaError_t __wrap_cudaEventCreate(cudaEvent_t* event) {
  *event = new CUevent_st{};
  return cudaSuccess;
}

cudaError_t __wrap_cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t __wrap_cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  event->microseconds = clocks[stream] += kEventMicroseconds;
  return cudaSuccess;
}

cudaError_t __wrap_cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  if (clocks[stream] < event->microseconds) clocks[stream] = event->microseconds;
  return cudaSuccess;
}

cudaError_t __wrap_cudaEventSynchronize(cudaEvent_t event) {
  for (auto& each : clocks) __wrap_cudaStreamWaitEvent(each.first, event, 0);
  return fault;
}

cudaError_t __wrap_cudaEventElapsedTime(float* milliseconds, cudaEvent_t from, cudaEvent_t to) {
  *milliseconds = static_cast<float>((to->microseconds - from->microseconds) / 1000);
  return cudaSuccess;
}
}
