// Copies between tensors whose contiguous axes differ, through a tile in shared memory, with aligned vectors on both
// sides at any alignment. X is the axis that is contiguous in the destination, and Y the one in the source.
#include <gpuprim/dependent_launch.cuh>

#include "tile_copy/kernels.hpp"
#include "tile_copy/walk.cuh"

namespace gpuprim::tile_copy {
namespace {

constexpr int kVectorsPerThread = kTransposedVectorsPerThread;

struct Transposition {
  Walk walk;
  ShortAxis x;
  ShortAxis y;
  Digit tile_x;
  Digit tile_y;
  Digit x_vectors;  // In a tile.
  Digit y_vectors;
  int overlap;
  AddressRange readable;
};

template <class Element>
struct Tile {
  static constexpr int kSize = sizeof(Element);
  static constexpr int kVector = kVectorBytes / kSize;

  __device__ Tile(const Transposition& job, Element* elements) : job(job), elements(elements) {
    int index = blockIdx.x;
    first_x = job.tile_x.take(index) * (job.x_vectors.count() * kVector - job.overlap) - job.overlap;
    first_y = job.tile_y.take(index) * job.y_vectors.count() * kVector;
    corner = job.walk.at(index);
  }

  // Neighbouring lanes read a vector's length apart along X, so a gap after each such stretch moves them to other
  // banks.
  __device__ Element* at(unsigned x, unsigned y) const {
    return elements + (x * job.y_vectors.count() + x / kVector) * kVector + y;
  }

  __device__ void load() const {
    int x = threadIdx.x;
    const int y = job.y_vectors.take(x) * kVector;
    const int x_step = job.x_vectors.count() * (kVector / kVectorsPerThread);
    const int position = (first_y + y) * kSize;
    const VectorPart part = VectorPart::of(position, job.y.first * kSize, job.y.last * kSize);
    UnalignedLoad loads[kVectorsPerThread];
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      Position line = corner;
      line.advance(job.x, first_x + x + i * x_step);
      if (line.inside) loads[i].start(line.source + position, part, job.readable);
    }
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) *reinterpret_cast<uint4*>(at(x + i * x_step, y)) = loads[i].finish();
  }

  __device__ void store() const {
    int y = threadIdx.x;
    const int unshifted_x = job.x_vectors.take(y) * kVector;
    const int y_step = job.y_vectors.count() * (kVector / kVectorsPerThread);
    if (unshifted_x < job.overlap) return;
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i, y += y_step) {
      if (first_y + y >= job.y.size) return;
      Position line = corner;
      line.advance(job.y, first_y + y);
      // A line starts as far back in the overlap as makes its vectors aligned.
      const int shift = static_cast<unsigned>(line.destination) / kSize % kVector;
      const int position = (first_x + unshifted_x - shift) * kSize;
      store_part(line.destination + position, gather(unshifted_x, shift, y),
                 VectorPart::of(position, 0, job.x.size * kSize));
    }
  }

  __device__ uint4 gather(int unshifted_x, int shift, int y) const {
    const int pitch = job.y_vectors.count() * kVector;
    const Element* after_gap = at(unshifted_x, y) - shift * pitch;
    const Element* before_gap = after_gap - kVector;
    Elements<Element> gathered;
#pragma unroll
    for (int i = 0; i < kVector; ++i) gathered.set(i, (i < shift ? before_gap : after_gap)[i * pitch]);
    return gathered.vector();
  }

  const Transposition& job;
  Element* elements;
  Position corner;  // Of the whole plane.
  int first_x;
  int first_y;
};

template <class Element>
__global__ void __launch_bounds__(kMaxThreads) transpose(const __grid_constant__ Transposition job) {
  extern __shared__ uint4 shared[];
  const Tile<Element> tile(job, reinterpret_cast<Element*>(shared));
  wait_for_previous_kernel();
  allow_next_kernel();
  tile.load();
  __syncthreads();
  tile.store();
}

}  // namespace

void launch_transpose(GpuQueue& queue, const Plan& plan, LaunchShape shape) {
  const Layout& layout = plan.layout;
  const int y = transposed_axis(layout);
  const int size = layout.element_bytes;
  shape.shared_bytes = plan.tile_bytes + size * plan.tile[0];
  const auto kernel = size == 1 ? transpose<uint8_t> : (size == 2 ? transpose<uint16_t> : transpose<uint32_t>);
  queue.launch(kernel, shape,
               {Walk(layout, y), ShortAxis::of(layout.axes[0]), ShortAxis::of(layout.axes[y]),
                Digit(plan.tiles_along(0)), Digit(plan.tiles_along(y)), Digit(plan.tile[0] * size / kVectorBytes),
                Digit(plan.tile[y] * size / kVectorBytes), plan.overlap, layout.readable});
}

}  // namespace gpuprim::tile_copy
