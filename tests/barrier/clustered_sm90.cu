#include "barrier/function_of.cuh"
#include "barrier/kernels.hpp"

namespace gpuprim::test {
namespace {

__global__ void __cluster_dims__(4, 2, 1) clustered(const __grid_constant__ Exercise exercise) {
  using barrier_detail::Gpu;
  Participant<Gpu, true>(exercise, Gpu::block(), Gpu::blocks()).run();
}

}  // namespace

uint64_t clustered_kernel() { return function_of(clustered); }

}  // namespace gpuprim::test
