#include "barrier/function_of.cuh"
#include "barrier/kernels.hpp"

namespace gpuprim::test {
namespace {

template <GridOp kOp, class T>
__device__ void reduce_into(GridBarrier& barrier, T value, T* results) {
  if (barrier.all_reduce_relaxed<kOp>(value) && threadIdx.x == blockDim.x - 1) {
    results[static_cast<unsigned>(kOp) * gridDim.x + blockIdx.x] = value;
  }
}

template <class T>
__global__ void relaxed_reductions(Reductions given) {
  GridBarrier barrier(given.barrier);
  for (unsigned round = 0; round < given.rounds; ++round) {
    const T value = threadIdx.x == 0 ? reinterpret_cast<const T*>(given.values)[round * gridDim.x + blockIdx.x] : T{9};
    T* results = reinterpret_cast<T*>(given.results) + round * 3 * gridDim.x;
    reduce_into<GridOp::kSum>(barrier, value, results);
    reduce_into<GridOp::kMin>(barrier, value, results);
    reduce_into<GridOp::kMax>(barrier, value, results);
  }
}

}  // namespace

uint64_t reductions_kernel(gpuprim_dtype dtype) {
  switch (dtype) {
    case GPUPRIM_DTYPE_U32:
      return function_of(relaxed_reductions<uint32_t>);
    case GPUPRIM_DTYPE_I32:
      return function_of(relaxed_reductions<int32_t>);
    case GPUPRIM_DTYPE_U64:
      return function_of(relaxed_reductions<uint64_t>);
    case GPUPRIM_DTYPE_I64:
      return function_of(relaxed_reductions<int64_t>);
    case GPUPRIM_DTYPE_F32:
      return function_of(relaxed_reductions<float>);
    default:
      return function_of(relaxed_reductions<double>);
  }
}

}  // namespace gpuprim::test
