#include "support/busy_gpu.hpp"
#include "support/cuda_check.hpp"

namespace gpuprim::test {
namespace {

constexpr uint64_t kPatienceNanoseconds = 10'000'000'000;

__device__ uint64_t nanoseconds() {
  uint64_t now = 0;
  asm volatile("mov.u64 %0, %globaltimer;" : "=l"(now));
  return now;
}

__global__ void idle_then_fill(uint8_t* data, uint8_t value, size_t bytes, uint64_t idle) {
  for (const uint64_t start = nanoseconds(); nanoseconds() - start < idle;) {
  }
  for (size_t i = threadIdx.x; i < bytes; i += blockDim.x) data[i] = value;
}

__global__ void hold(volatile int* started, const volatile int* released) {
  if (threadIdx.x == 0) {
    started[blockIdx.x] = 1;
    for (const uint64_t start = nanoseconds(); *released == 0 && nanoseconds() - start < kPatienceNanoseconds;) {
      __nanosleep(20'000);
    }
  }
  __syncthreads();
}

}  // namespace

void slow_fill(void* stream, void* data, uint8_t value, size_t bytes, int microseconds) {
  idle_then_fill<<<1, 1024, 0, static_cast<cudaStream_t>(stream)>>>(static_cast<uint8_t*>(data), value, bytes,
                                                                    microseconds * uint64_t{1000});
  must(cudaGetLastError());
}

struct GpuHog::Signals {
  volatile int released;
  volatile int started[1024];
};

GpuHog::GpuHog(int spared) {
  cudaDeviceProp device{};
  must(cudaGetDeviceProperties(&device, 0));
  must(cudaMallocHost(&signals_, sizeof(Signals)));
  new (signals_) Signals{};
  cudaStream_t stream = nullptr;
  must(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  stream_ = stream;

  // Every block needs some shared memory, so taking all of it keeps other kernels off the multiprocessor.
  const int shared_bytes = static_cast<int>(device.sharedMemPerBlockOptin);
  const int blocks = device.multiProcessorCount - spared;
  must(cudaFuncSetAttribute(hold, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  hold<<<blocks, 1024, shared_bytes, stream>>>(signals_->started, &signals_->released);
  must(cudaGetLastError());
  for (int block = 0; block < blocks; ++block) {
    while (signals_->started[block] == 0 && holding()) {
    }
  }
}

GpuHog::~GpuHog() {
  signals_->released = 1;
  cudaStreamSynchronize(static_cast<cudaStream_t>(stream_));
  cudaStreamDestroy(static_cast<cudaStream_t>(stream_));
  cudaFreeHost(signals_);
}

bool GpuHog::holding() const { return cudaStreamQuery(static_cast<cudaStream_t>(stream_)) == cudaErrorNotReady; }

}  // namespace gpuprim::test
