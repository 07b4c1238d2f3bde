// Copies between tensors whose contiguous axes differ, through a tile in shared memory, with aligned vectors on both
// sides at any alignment. X is the axis that is contiguous in the destination, and Y the one in the source.
#include <gpuprim/dependent_launch.cuh>

#include "tile_copy/kernels.hpp"
#include "tile_copy/vectors.cuh"
#include "tile_copy/walk.hpp"

namespace gpuprim::tile_copy {
namespace {

struct Transposition {
  Walk walk;
  Axis x;
  Axis y;
  Digit tile_x;
  Digit tile_y;
  int x_bits;
  int y_bits;
  int overlap;
  AddressRange readable;
};

template <class Element>
struct Tile {
  static constexpr int kSize = sizeof(Element);
  static constexpr int kVector = kVectorBytes / kSize;
  static constexpr int kVectorBits = cuda::ilog2(kVector);

  const Transposition& job;
  Element* elements;
  Position corner;  // Of the whole plane.
  int64_t first_x;
  int64_t first_y;

  // Neighbouring lanes read a vector's length apart along X, so a gap after each such stretch moves them to other
  // banks.
  __device__ Element* at(unsigned x, unsigned y) const {
    return elements + (x << job.y_bits) + x / kVector * kVector + y;
  }

  __device__ void load() const {
    const int line_bits = job.y_bits - kVectorBits;
    const unsigned y = (threadIdx.x & ((1 << line_bits) - 1)) * kVector;
    const VectorPart part = VectorPart::of((first_y + y) * kSize, job.y.first * kSize, job.y.last * kSize);
    const auto x_of = [&](int i) { return (i * blockDim.x + threadIdx.x) >> line_bits; };
    UnalignedLoad loads[kVectorsPerThread];
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      Position line = corner;
      line.advance(job.x, first_x + x_of(i));
      loads[i].start(line.source + (first_y + y) * kSize, line.inside ? part : VectorPart{}, job.readable);
    }
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) *reinterpret_cast<uint4*>(at(x_of(i), y)) = loads[i].finish();
  }

  __device__ void store() const {
    const int line_bits = job.x_bits - kVectorBits;
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      const unsigned index = i * blockDim.x + threadIdx.x;
      const unsigned y = index >> line_bits;
      const unsigned unshifted_x = (index & ((1 << line_bits) - 1)) * kVector;
      if (unshifted_x < job.overlap || first_y + y >= job.y.size) continue;
      // Each line starts as far back in the overlap as makes its vectors aligned.
      const uint64_t line = corner.destination + (first_y + y) * job.y.destination_stride;
      const unsigned x =
          unshifted_x - static_cast<unsigned>(line) / kSize % kVector - (job.overlap > kVector ? line & 16 : 0) / kSize;
      const int64_t position = (first_x + x) * kSize;
      store_part(line + position, gather(x, y), VectorPart::of(position, 0, job.x.size * kSize));
    }
  }

  __device__ uint4 gather(unsigned x, unsigned y) const {
    unsigned words[4] = {};
#pragma unroll
    for (int i = 0; i < kVector; ++i) words[i * kSize / 4] |= unsigned{*at(x + i, y)} << i * kSize % 4 * 8;
    return {words[0], words[1], words[2], words[3]};
  }
};

template <class Element>
__global__ void __launch_bounds__(kMaxThreads) transpose(const __grid_constant__ Transposition job) {
  extern __shared__ uint4 shared[];
  int64_t index = blockIdx.x;
  const int64_t first_x = job.tile_x.take(index) * ((1 << job.x_bits) - job.overlap) - job.overlap;
  const int64_t first_y = job.tile_y.take(index) << job.y_bits;
  const Tile<Element> tile{job, reinterpret_cast<Element*>(shared), job.walk.at(index), first_x, first_y};
  wait_for_previous_kernel();
  allow_next_kernel();
  tile.load();
  __syncthreads();
  tile.store();
}

}  // namespace

void launch_transpose(GpuQueue& queue, const Plan& plan, LaunchShape shape) {
  const Layout& layout = plan.layout;
  const int y = plan.source_axis;
  const int size = layout.element_bytes;
  shape.shared_bytes = plan.tile_bytes + (size << plan.tile_bits[0]);
  const auto kernel = size == 1 ? transpose<uint8_t> : (size == 2 ? transpose<uint16_t> : transpose<uint32_t>);
  queue.launch(kernel, shape,
               {Walk(layout, y), layout.axes[0], layout.axes[y], Digit(plan.tiles_along(0)), Digit(plan.tiles_along(y)),
                plan.tile_bits[0], plan.tile_bits[y], plan.overlap, layout.readable});
}

}  // namespace gpuprim::tile_copy
