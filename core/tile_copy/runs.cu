// Copies lines that are contiguous in both tensors, at any alignment. Each thread writes aligned vectors, and shifts
// the source's bytes into place in registers.
#include <gpuprim/dependent_launch.cuh>

#include "tile_copy/kernels.hpp"
#include "tile_copy/walk.cuh"

namespace gpuprim::tile_copy {
namespace {

struct Runs {
  Walk walk;
  ShortAxis bytes;
  Digit vector;
  AddressRange readable;
};

__global__ void __launch_bounds__(kMaxThreads) copy_runs(const __grid_constant__ Runs job) {
  Run runs[kRunVectorsPerThread];
  int vectors[kRunVectorsPerThread];
#pragma unroll
  for (int i = 0; i < kRunVectorsPerThread; ++i) {
    int index = (blockIdx.x * kRunVectorsPerThread + i) * blockDim.x + threadIdx.x;
    vectors[i] = job.vector.take(index);
    const Position start = job.walk.at(index);
    runs[i] = {start.source, start.destination, index < job.walk.count() ? job.bytes.size : 0, job.bytes.first,
               start.inside ? job.bytes.last : 0};
  }
  wait_for_previous_kernel();
  allow_next_kernel();
  VectorCopy copies[kRunVectorsPerThread];
#pragma unroll
  for (int i = 0; i < kRunVectorsPerThread; ++i) copies[i].start(runs[i], vectors[i], job.readable);
#pragma unroll
  for (const VectorCopy& copy : copies) copy.finish();
}

}  // namespace

void launch_runs(GpuQueue& queue, const Plan& plan, LaunchShape shape) {
  const Layout& layout = plan.layout;
  const Digit vector(vectors_touched(layout.axes[0].size, layout.destination_alignment()));
  queue.launch(copy_runs, shape, {Walk(layout), ShortAxis::of(layout.axes[0]), vector, layout.readable});
}

}  // namespace gpuprim::tile_copy
