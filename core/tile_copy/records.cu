// Copies a list of small records, such as short rows or small matrices, whose extents suit no vector or box. A tile of
// records is one stretch of memory in each tensor, and moves in vectors. In shared memory each thread locates one
// element once, and then moves that element of record after record.
#include <algorithm>
#include <gpuprim/dependent_launch.cuh>

#include "tile_copy/kernels.hpp"
#include "tile_copy/walk.cuh"

namespace gpuprim::tile_copy {
namespace {

constexpr int kVectorsPerThread = kTransposedVectorsPerThread;

struct RecordCopy {
  Walk lists;
  Walk group;  // The elements of as many records as a block has threads for, or of one.
  ShortAxis list;
  Digit tile;
  int tile_records;
  int group_records;
  int read_bytes;  // Of one record.
  AddressRange readable;
};

// Both stretches lie as far into their buffers as they lie past an aligned address.
struct Tile {
  __device__ Tile(const RecordCopy& job, uint4* shared)
      : job(job), read(shared), written(shared + kVectorsPerThread * blockDim.x) {
    int index = blockIdx.x;
    first = job.tile.take(index) * job.tile_records;
    count = min(job.tile_records, job.list.size - first);
    corner = job.lists.at(index);
    listed = corner.inside;
    corner.advance(job.list, first);
  }

  __device__ static int item(int i) { return i * blockDim.x + threadIdx.x; }
  __device__ static int shift_of(uint64_t address) { return static_cast<int>(address % kVectorBytes); }
  __device__ int source_stride() const { return static_cast<int>(job.list.source_stride); }
  __device__ int destination_stride() const { return static_cast<int>(job.list.destination_stride); }

  // Records outside the source become zeros here.
  __device__ void load() const {
    const int begin = std::clamp(job.list.first - first, 0, count) * source_stride();
    const int end = (std::clamp(job.list.last - first, 0, count) - 1) * source_stride() + job.read_bytes;
    UnalignedLoad loads[kVectorsPerThread];
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      const int position = item(i) * kVectorBytes - shift_of(corner.source);
      if (listed) loads[i].start(corner.source + position, VectorPart::of(position, begin, end), job.readable);
    }
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) read[item(i)] = loads[i].finish();
  }

  template <class Word>
  __device__ void rearrange() const {
    const char* source = reinterpret_cast<const char*>(read) + shift_of(corner.source);
    char* destination = reinterpret_cast<char*>(written) + shift_of(corner.destination);
    for (int index = threadIdx.x; index < job.group.count(); index += blockDim.x) {
      const Position element = job.group.at(index);
      int from = static_cast<int>(element.source);
      for (int to = index * sizeof(Word); to < count * destination_stride();
           to += job.group_records * destination_stride(), from += job.group_records * source_stride()) {
        *reinterpret_cast<Word*>(destination + to) =
            element.inside ? *reinterpret_cast<const Word*>(source + from) : Word{};
      }
    }
  }

  __device__ void store() const {
#pragma unroll
    for (int i = 0; i < kVectorsPerThread; ++i) {
      const int position = item(i) * kVectorBytes - shift_of(corner.destination);
      store_part(corner.destination + position, written[item(i)],
                 VectorPart::of(position, 0, count * destination_stride()));
    }
  }

  const RecordCopy& job;
  uint4* read;
  uint4* written;
  Position corner;
  bool listed;  // The tile's list lies inside the source.
  int first;
  int count;
};

template <class Word>
__global__ void __launch_bounds__(kMaxThreads) copy_records(const __grid_constant__ RecordCopy job) {
  extern __shared__ uint4 shared[];
  const Tile tile(job, shared);
  wait_for_previous_kernel();
  allow_next_kernel();
  tile.load();
  __syncthreads();
  tile.rearrange<Word>();
  __syncthreads();
  tile.store();
}

Walk walk_over(std::span<const Axis> axes, uint64_t source, uint64_t destination) {
  Layout layout{.source = source, .destination = destination, .rank = static_cast<int>(axes.size()) + 1};
  std::ranges::copy(axes, layout.axes.begin() + 1);
  return Walk(layout);
}

}  // namespace

void launch_records(GpuQueue& queue, const Plan& plan, LaunchShape shape) {
  const Layout& layout = plan.layout;
  const Records records = *records_of(layout);
  const Axis& list = layout.axes[records.axis];
  const int group_records = std::max<int>(plan.threads * layout.element_bytes / list.destination_stride, 1);
  std::array group = layout.axes;
  group[records.axis] = {group_records, list.source_stride, list.destination_stride, 0, group_records};
  shape.shared_bytes = 2 * plan.tile_bytes;
  queue.launch(
      with_word(layout.element_bytes, []<class Word>(Word) { return copy_records<Word>; }), shape,
      {walk_over(layout.used_axes().subspan(records.axis + 1), layout.source + records.first_read, layout.destination),
       walk_over(std::span(group).first(records.axis + 1), -records.first_read, 0), ShortAxis::of(list),
       Digit(plan.tiles_along(records.axis)), plan.tile[records.axis], group_records, records.read_bytes,
       layout.readable});
}

}  // namespace gpuprim::tile_copy
