#include <gpuprim/grid_barrier.cuh>

// Gives every block the sum of the blocks' indices. Block `absent` stays away, so that the others time out.
extern "C" __global__ void meet(gpuprim::BarrierHandle handle, unsigned* sums, unsigned absent) {
  if (blockIdx.x == absent) return;
  gpuprim::GridBarrier barrier(handle);
  unsigned sum = blockIdx.x;
  if (barrier.all_reduce<gpuprim::GridOp::kSum>(sum)) sums[blockIdx.x] = sum;
}
