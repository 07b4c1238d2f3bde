#include <gpuprim/grid_barrier.cuh>

// Each block writes the sum of all block numbers. Block `absent` never arrives.
extern "C" __global__ void kernel(gpuprim::BarrierHandle handle, unsigned* sums, unsigned long long absent) {
  if (blockIdx.x == absent) return;
  gpuprim::GridBarrier barrier(handle);
  unsigned sum = blockIdx.x;
  if (barrier.all_reduce<gpuprim::GridOp::kSum>(sum) && threadIdx.x == 0) sums[blockIdx.x] = sum;
}
