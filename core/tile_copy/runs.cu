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

__device__ void copy_tile(const Runs& job, unsigned tile) {
  Run runs[kRunVectorsPerThread];
  int vectors[kRunVectorsPerThread];
#pragma unroll
  for (int i = 0; i < kRunVectorsPerThread; ++i) {
    int index = (tile * kRunVectorsPerThread + i) * blockDim.x + threadIdx.x;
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

__global__ void __launch_bounds__(kMaxThreads) copy_runs(const __grid_constant__ Runs job) {
  copy_tile(job, blockIdx.x);
}

__global__ void __launch_bounds__(kMaxThreads)
    copy_runs_of_both(const __grid_constant__ Runs first, const __grid_constant__ Runs second, unsigned first_tiles) {
  if (blockIdx.x < first_tiles) {
    copy_tile(first, blockIdx.x);
  } else {
    copy_tile(second, blockIdx.x - first_tiles);
  }
}

Runs runs_of(const Layout& layout) {
  const Digit vector(vectors_touched(layout.axes[0].size, layout.destination_alignment()));
  return {Walk(layout), ShortAxis::of(layout.axes[0]), vector, layout.readable};
}

}  // namespace

void launch_runs(GpuQueue& queue, const Plan& plan, LaunchShape shape) {
  queue.launch(copy_runs, shape, runs_of(plan.layout));
}

void launch_runs_of_both(GpuQueue& queue, const Plan& first, const Plan& second, LaunchShape shape) {
  const unsigned first_tiles = shape.grid.x;
  shape.grid.x += second.blocks;
  queue.launch(copy_runs_of_both, shape, runs_of(first.layout), runs_of(second.layout), first_tiles);
}

}  // namespace gpuprim::tile_copy
