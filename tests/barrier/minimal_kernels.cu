// One call a kernel, for sass.rules to inspect. They are never run.
#include <gpuprim/grid_barrier.cuh>

namespace gpuprim::test {

__global__ void __launch_bounds__(1024, 2) only_sync(BarrierHandle handle, const unsigned* in, unsigned* out) {
  GridBarrier barrier(handle);
  if (barrier.sync()) *out = *in;
}

__global__ void only_split(BarrierHandle handle, const unsigned* in, unsigned* out) {
  GridBarrier barrier(handle);
  barrier.arrive();
  if (barrier.wait()) *out = *in;
}

template <class T>
__global__ void only_ordered_sum(BarrierHandle handle, T* value) {
  GridBarrier barrier(handle);
  T own = *value;
  if (barrier.all_reduce<GridOp::kSum>(own)) *value = own;
}

template __global__ void only_ordered_sum(BarrierHandle, unsigned*);
template __global__ void only_ordered_sum(BarrierHandle, float*);

}  // namespace gpuprim::test
