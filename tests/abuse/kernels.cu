#include <cuda/std/chrono>
#include <gpuprim/grid_barrier.cuh>

#include "abuse/kernels.hpp"
#include "barrier/function_of.cuh"

namespace gpuprim::test {
namespace {

__global__ void idle(int microseconds) {
  using Clock = cuda::std::chrono::system_clock;
  const auto end = Clock::now() + cuda::std::chrono::microseconds(microseconds);
  while (Clock::now() < end) __nanosleep(1000);
}

__global__ void take_census(Census census) {
  GridBarrier barrier(census.barrier);
  unsigned total = 0;
  for (unsigned round = 0; round < census.rounds; ++round) {
    unsigned value = blockIdx.x + 1;
    if (!barrier.all_reduce<GridOp::kSum>(value)) return;
    total += value;
  }
  if (threadIdx.x == 0) reinterpret_cast<unsigned*>(census.totals)[blockIdx.x] = total;
}

}  // namespace

void hog_multiprocessors(void* stream, int blocks, int microseconds) {
  int shared_bytes = 0;
  must(cudaDeviceGetAttribute(&shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, 0));
  must(cudaFuncSetAttribute(idle, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
  idle<<<blocks, 1024, shared_bytes, static_cast<cudaStream_t>(stream)>>>(microseconds);
  must(cudaGetLastError());
}

uint64_t census_kernel() {
  must(cudaSetDevice(0));
  return function_of(take_census);
}

}  // namespace gpuprim::test
