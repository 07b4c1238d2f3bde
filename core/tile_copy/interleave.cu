// Copies between planes and packed pixels, such as CHW and HWC images, where one axis is too short to hold a vector.
// A tile of pixels is one run in the packed tensor and lies the same way in shared memory. Its planes are moved in
// vectors too, whose elements lie a pixel apart there.
#include <gpuprim/dependent_launch.cuh>

#include "tile_copy/kernels.hpp"
#include "tile_copy/walk.cuh"

namespace gpuprim::tile_copy {
namespace {

constexpr int kVectorsPerThread = kTransposedVectorsPerThread;

struct Interleaving {
  Walk walk;
  ShortAxis pixels;
  ShortAxis planes;
  Digit tile;
  Digit vector_in_plane;
  int pixel_bytes;  // In the packed tensor.
  int overlap;
  AddressRange readable;
};

// A spare word after every 128 bytes spreads the lanes over the banks, whatever the pixel's size.
__host__ __device__ unsigned skewed(unsigned byte) { return byte + byte / 128 * 4; }

template <class Element>
struct Tile {
  static constexpr int kSize = sizeof(Element);
  static constexpr int kVector = kVectorBytes / kSize;

  __device__ Tile(const Interleaving& job, char* shared) : job(job), shared(shared) {
    int index = blockIdx.x;
    first_pixel = job.tile.take(index) * (pixels() - job.overlap) - job.overlap;
    corner = job.walk.at(index);
  }

  __device__ int pixels() const { return job.vector_in_plane.count() * kVector; }
  __device__ static int item(int i) { return i * blockDim.x + threadIdx.x; }
  __device__ unsigned* packed_vector(int i) const {
    return reinterpret_cast<unsigned*>(shared + skewed(item(i) * kVectorBytes));
  }
  __device__ Element& element(int first_byte, int i) const {
    return *reinterpret_cast<Element*>(shared + skewed(first_byte + i * job.pixel_bytes));
  }

  __device__ void load_packed() const {
    const int start = first_pixel * job.pixel_bytes;
    const int begin = job.pixels.first * job.pixel_bytes + job.planes.first * kSize;
    const int end =
        min((job.pixels.last - 1) * job.pixel_bytes + job.planes.last * kSize, start + pixels() * job.pixel_bytes);
    UnalignedLoad loads[kVectorsPerThread];
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      const int position = start + item(i) * kVectorBytes;
      if (corner.inside) loads[i].start(corner.source + position, VectorPart::of(position, begin, end), job.readable);
    }
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      const Elements<unsigned> words(loads[i].finish());
#pragma unroll
      for (int word = 0; word < 4; ++word) packed_vector(i)[word] = words.at(word);
    }
  }

  __device__ void store_planes() const {
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      int plane = item(i);
      const int unshifted = job.vector_in_plane.take(plane) * kVector;
      if (plane >= job.planes.size || unshifted < job.overlap) continue;
      Position line = corner;
      line.advance(job.planes, plane);
      // A plane starts as far back in the overlap as makes its vectors aligned.
      const int pixel = unshifted - static_cast<unsigned>(line.destination) / kSize % kVector;
      Elements<Element> elements;
      if (line.inside) {
#pragma unroll
        for (int e = 0; e < kVector; ++e) elements.set(e, element(pixel * job.pixel_bytes + plane * kSize, e));
      }
      const int position = (first_pixel + pixel) * kSize;
      store_part(line.destination + position, elements.vector(), VectorPart::of(position, 0, job.pixels.size * kSize));
    }
  }

  // The packed bytes lie as far into shared memory as the destination lies past an aligned address.
  __device__ int packed_shift() const { return static_cast<int>(corner.destination % kVectorBytes); }

  __device__ void load_planes() const {
    UnalignedLoad loads[kVectorsPerThread];
    int first_bytes[kVectorsPerThread];
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      int plane = item(i);
      const int pixel = job.vector_in_plane.take(plane) * kVector;
      const int position = (first_pixel + pixel) * kSize;
      Position line = corner;
      line.advance(job.planes, plane);
      const VectorPart part = VectorPart::of(position, job.pixels.first * kSize, job.pixels.last * kSize);
      if (line.inside) loads[i].start(line.source + position, part, job.readable);
      first_bytes[i] = plane < job.planes.size ? packed_shift() + pixel * job.pixel_bytes + plane * kSize : -1;
    }
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      if (first_bytes[i] < 0) continue;
      const Elements<Element> elements(loads[i].finish());
#pragma unroll
      for (int e = 0; e < kVector; ++e) element(first_bytes[i], e) = elements.at(e);
    }
  }

  __device__ void store_packed() const {
    const int start = first_pixel * job.pixel_bytes;
    const int end = min(first_pixel + pixels(), job.pixels.size) * job.pixel_bytes;
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      const int position = start - packed_shift() + item(i) * kVectorBytes;
      const unsigned* words = packed_vector(i);
      store_part(corner.destination + position, {words[0], words[1], words[2], words[3]},
                 VectorPart::of(position, start, end));
    }
  }

  const Interleaving& job;
  char* shared;
  Position corner;  // Of pixel 0.
  int first_pixel;
};

template <class Element, bool kPacks>
__global__ void __launch_bounds__(kMaxThreads) interleave(const __grid_constant__ Interleaving job) {
  extern __shared__ uint4 shared[];
  const Tile<Element> tile(job, reinterpret_cast<char*>(shared));
  wait_for_previous_kernel();
  allow_next_kernel();
  kPacks ? tile.load_planes() : tile.load_packed();
  __syncthreads();
  kPacks ? tile.store_packed() : tile.store_planes();
}

template <class Element>
auto kernel_for(bool packs) {
  return packs ? interleave<Element, true> : interleave<Element, false>;
}

}  // namespace

void launch_interleave(GpuQueue& queue, const Plan& plan, LaunchShape shape) {
  const Layout& layout = plan.layout;
  const Packing packing = *packing_of(layout);
  const int size = layout.element_bytes;
  const auto kernel = size == 1 ? kernel_for<uint8_t> : (size == 2 ? kernel_for<uint16_t> : kernel_for<uint32_t>);
  shape.shared_bytes = skewed(plan.tile_bytes);
  queue.launch(kernel(packing.packs), shape,
               {Walk(layout, transposed_axis(layout)), ShortAxis::of(packing.pixels), ShortAxis::of(packing.planes),
                Digit(plan.tiles_along(packing.pixel_axis)), Digit(plan.tile[packing.pixel_axis] * size / kVectorBytes),
                packing.pixel_bytes, plan.overlap, layout.readable});
}

}  // namespace gpuprim::tile_copy
