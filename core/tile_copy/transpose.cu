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
  int first_x;
  int first_y;

  // Neighbouring lanes read a vector's length apart along X, so a gap after each such stretch moves them to other
  // banks.
  __device__ Element* at(unsigned x, unsigned y) const {
    return elements + (x << job.y_bits) + x / kVector * kVector + y;
  }

  __device__ void load() const {
    const int line_bits = job.y_bits - kVectorBits;
    const int y = (threadIdx.x & ((1 << line_bits) - 1)) * kVector;
    const int position = (first_y + y) * kSize;
    const VectorPart part = VectorPart::of(position, job.y.first * kSize, job.y.last * kSize);
    const auto x_of = [&](int i) -> int { return (i * blockDim.x + threadIdx.x) >> line_bits; };
    UnalignedLoad loads[kVectorsPerThread];
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      Position line = corner;
      line.advance(job.x, first_x + x_of(i));
      if (line.inside) loads[i].start(line.source + position, part, job.readable);
    }
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) *reinterpret_cast<uint4*>(at(x_of(i), y)) = loads[i].finish();
  }

  // A thread's lines lie a multiple of a vector's length apart, so they share their alignment, and with it their rows.
  __device__ void store() const {
    const int line_bits = job.x_bits - kVectorBits;
    const int unshifted_x = (threadIdx.x & ((1 << line_bits) - 1)) * kVector;
    if (unshifted_x < job.overlap) return;
    const int y = threadIdx.x >> line_bits;
    const int y_step = blockDim.x >> line_bits;
    Position line = corner;
    line.advance(job.y, first_y + y);
    // A line starts as far back in the overlap as makes its vectors aligned.
    const int x = unshifted_x - static_cast<unsigned>(line.destination) / kSize % kVector;
    const int position = (first_x + x) * kSize;
    const VectorPart part = VectorPart::of(position, 0, job.x.size * kSize);

    Elements<Element> vectors[kVectorsPerThread];
#pragma unroll
    for (int element = 0; element < kVector; ++element) {
      const Element* row = at(x + element, y);
#pragma unroll
      for (int i = 0; i < kVectorsPerThread; ++i) vectors[i].set(element, row[i * y_step]);
    }
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      if (first_y + y + i * y_step >= job.y.size) return;
      store_part(line.destination + position, vectors[i].vector(), part);
      line.advance(job.y, y_step);
    }
  }
};

template <class Element>
__global__ void __launch_bounds__(kMaxThreads) transpose(const __grid_constant__ Transposition job) {
  extern __shared__ uint4 shared[];
  int index = blockIdx.x;
  const int first_x = job.tile_x.take(index) * ((1 << job.x_bits) - job.overlap) - job.overlap;
  const int first_y = job.tile_y.take(index) << job.y_bits;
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
  const int y = transposed_axis(layout);
  const int size = layout.element_bytes;
  shape.shared_bytes = plan.tile_bytes + size * plan.tile[0];
  const auto kernel = size == 1 ? transpose<uint8_t> : (size == 2 ? transpose<uint16_t> : transpose<uint32_t>);
  queue.launch(kernel, shape,
               {Walk(layout, y), ShortAxis::of(layout.axes[0]), ShortAxis::of(layout.axes[y]),
                Digit(plan.tiles_along(0)), Digit(plan.tiles_along(y)), cuda::ilog2(plan.tile[0]),
                cuda::ilog2(plan.tile[y]), plan.overlap, layout.readable});
}

}  // namespace gpuprim::tile_copy
