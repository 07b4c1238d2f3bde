// Copies lines that are contiguous in both tensors, at any alignment. Each thread writes aligned vectors, and shifts
// the source's bytes into place in registers.
#include <gpuprim/dependent_launch.cuh>

#include "tile_copy/kernels.hpp"
#include "tile_copy/vectors.cuh"
#include "tile_copy/walk.hpp"

namespace gpuprim::tile_copy {
namespace {

struct Runs {
  Walk walk;
  Axis bytes;
  Digit vector;
  AddressRange readable;
};

template <int kVectorsPerThread>
__global__ void __launch_bounds__(kMaxThreads) copy_runs(const __grid_constant__ Runs runs) {
  wait_for_previous_kernel();
  allow_next_kernel();
  VectorCopy copies[kVectorsPerThread];
#pragma unroll
  for (int i = 0; i < kVectorsPerThread; ++i) {
    int64_t index = (int64_t{blockIdx.x} * kVectorsPerThread + i) * blockDim.x + threadIdx.x;
    const int64_t vector = runs.vector.take(index);
    if (index >= runs.walk.count()) continue;
    const Position start = runs.walk.at(index);
    const Axis& bytes = runs.bytes;
    copies[i].start({start.source, start.destination, bytes.size, bytes.first, start.inside ? bytes.last : 0}, vector,
                    runs.readable);
  }
#pragma unroll
  for (const VectorCopy& copy : copies) copy.finish();
}

}  // namespace

void launch_runs(GpuQueue& queue, const Plan& plan, LaunchShape shape) {
  const Layout& layout = plan.layout;
  const Digit vector(vectors_touched(layout.axes[0].size, layout.destination_alignment()));
  queue.launch(plan.tune == 1   ? copy_runs<1>
               : plan.tune == 2 ? copy_runs<2>
                                : copy_runs<4>,
               shape, {Walk(layout), layout.axes[0], vector, layout.readable});
}

}  // namespace gpuprim::tile_copy
