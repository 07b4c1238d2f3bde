#include "barrier/function_of.cuh"
#include "barrier/kernels.hpp"

namespace gpuprim::test {
namespace {

using barrier_detail::Gpu;

__global__ void __launch_bounds__(512) any_meeting(const __grid_constant__ Exercise exercise) {
  Participant<Gpu>(exercise, Gpu::block(), Gpu::blocks()).run();
}

template <class Machine>
__global__ void __launch_bounds__(1024, 2) messages(const __grid_constant__ Exercise exercise) {
  Participant<Machine, true>(exercise, Gpu::block(), Gpu::blocks()).run();
}

__global__ void subsets(const __grid_constant__ Subsets given) {
  const unsigned part = blockIdx.x % Subsets::kParts;
  const unsigned members = (gridDim.x + Subsets::kParts - 1 - part) / Subsets::kParts;
  Participant<Gpu, true> in_whole(given.whole, blockIdx.x, gridDim.x);
  in_whole.run();
  // The second object takes up where the first left off.
  for (int turn = 0; turn < 2; ++turn) {
    Participant<Gpu, true>(given.parts[part], blockIdx.x / Subsets::kParts, members).run();
    in_whole.run();
  }
}

__global__ void read_all(ReadAll given) {
  GridBarrier barrier(given.barrier);
  unsigned mistakes = 0;
  for (unsigned round = 1; round <= given.rounds; ++round) {
    if (threadIdx.x == blockDim.x - 1) {
      if (blockIdx.x == round % gridDim.x) barrier_detail::Member<Gpu>::pause(given.delay);
      given.words[blockIdx.x] = round;
    }
    mistakes += barrier.sync() ? 0 : 1;
    for (unsigned block = threadIdx.x; block < gridDim.x; block += blockDim.x) {
      mistakes += given.words[block] == round ? 0 : 1;
    }
    mistakes += barrier.sync() ? 0 : 1;
  }
  atomicAdd(given.mistakes, mistakes);
}

__global__ void last_act(BarrierHandle handle, unsigned* counts, unsigned rank_shift) {
  GridBarrier barrier(handle, blockIdx.x + rank_shift, gridDim.x);
  if (threadIdx.x == 0) ++counts[blockIdx.x];
  if (blockIdx.x % 2 != 0) {
    barrier.arrive();
  } else {
    static_cast<void>(barrier.sync());
  }
}

}  // namespace

uint64_t exercise_kernel() { return function_of(any_meeting); }
uint64_t messages_kernel() { return function_of(messages<Gpu>); }
uint64_t messages_kernel_without_fences() { return function_of(messages<WithoutRelease<WithoutAcquire<Gpu>>>); }
uint64_t messages_kernel_without_acquire() { return function_of(messages<WithoutAcquire<Gpu>>); }
uint64_t subsets_kernel() { return function_of(subsets); }
uint64_t read_all_kernel() { return function_of(read_all); }
uint64_t last_act_kernel() { return function_of(last_act); }

void launch_messages_plainly(void* stream, unsigned blocks, unsigned threads, const Exercise& exercise) {
  messages<Gpu><<<blocks, threads, 0, static_cast<cudaStream_t>(stream)>>>(exercise);
  must(cudaGetLastError());
}

}  // namespace gpuprim::test
