// Copies any layout, a word at a time. A block reads a box into shared memory in the source's order, and writes it out
// in the destination's. The box's extents are powers of two, so all that depends on a word's place in it is a sum over
// the bits of its index: the host tabulates those of the thread and of each of its words.
#include <algorithm>
#include <bit>
#include <gpuprim/dependent_launch.cuh>

#include "tile_copy/kernels.hpp"
#include "tile_copy/vectors.cuh"

namespace gpuprim::tile_copy {
namespace {

constexpr int kThreads = 1 << kBoxThreadBits;
constexpr int kMaxWords = box_words_per_thread(1);
constexpr int kMaxBits = kBoxThreadBits + cuda::ilog2(kMaxWords);
constexpr int kBankBytes = 4;
constexpr int kAllBanksBytes = 128;

// A place in the box, or a step between two.
struct Place {
  uint64_t offset = 0;       // In global memory.
  unsigned coordinates = 0;  // One field for each axis, with a spare bit above it.
  unsigned slot = 0;         // In shared memory, in bytes.

  __host__ __device__ Place operator+(const Place& step) const {
    return {offset + step.offset, coordinates + step.coordinates, slot ^ step.slot};
  }
};

// The order in which a block visits the box on one side of the copy.
struct Side {
  std::array<Place, kBoxThreadBits> thread_bits;
  std::array<Place, kMaxWords> words;

  __device__ Place thread_place(uint64_t corner) const {
    Place place{corner};
#pragma unroll
    for (int bit = 0; bit < kBoxThreadBits; ++bit) {
      if ((threadIdx.x >> bit & 1) != 0) place = place + thread_bits[bit];
    }
    return place;
  }
};

struct BoxAxis {
  Axis axis;
  Digit box;
  int bits;
  int field;  // Its lowest bit in packed coordinates.
};

struct Boxes {
  uint64_t source;
  uint64_t destination;
  int rank;
  std::array<BoxAxis, kMaxRank> axes;
  Side reads;
  Side writes;
};

// Tests all coordinates at once: a field's spare bit survives a subtraction only if that did not borrow.
class Bounds {
 public:
  __device__ void limit(const BoxAxis& along, int64_t corner, int64_t first, int64_t last) {
    const int extent = 1 << along.bits;
    const auto below = [&](int64_t end) { return static_cast<unsigned>(std::clamp<int64_t>(end - corner, 0, extent)); };
    spare_bits_ |= extent << along.field;
    lowest_ += below(first) << along.field;
    highest_ += (below(last) - 1) << along.field;
  }

  __device__ bool contain(unsigned coordinates) const {
    return ((spare_bits_ - lowest_ + coordinates) & (spare_bits_ + highest_ - coordinates) & spare_bits_) ==
           spare_bits_;
  }

 private:
  unsigned spare_bits_ = 0;
  unsigned lowest_ = 0;
  unsigned highest_ = 0;
};

template <class Word>
__global__ void __launch_bounds__(kThreads) copy_boxes(const __grid_constant__ Boxes boxes) {
  constexpr int kWords = box_words_per_thread(sizeof(Word));
  __shared__ alignas(Word) char box[kThreads * kWords * sizeof(Word)];

  uint64_t source = boxes.source;
  uint64_t destination = boxes.destination;
  Bounds in_source;
  Bounds in_destination;
  int index = blockIdx.x;
#pragma unroll
  for (int i = 0; i < kMaxRank; ++i) {
    if (i == boxes.rank) break;
    const BoxAxis& along = boxes.axes[i];
    const int64_t start = int64_t{along.box.take(index)} << along.bits;
    source += start * along.axis.source_stride;
    destination += start * along.axis.destination_stride;
    in_source.limit(along, start, along.axis.first, along.axis.last);
    in_destination.limit(along, start, 0, along.axis.size);
  }
  const Place reader = boxes.reads.thread_place(source);
  wait_for_previous_kernel();
  allow_next_kernel();

  Word words[kWords];
#pragma unroll
  for (int i = 0; i < kWords; ++i) {
    const Place place = reader + boxes.reads.words[i];
    words[i] = in_source.contain(place.coordinates) ? global_word<Word>(place.offset) : Word{};
  }
#pragma unroll
  for (int i = 0; i < kWords; ++i) *reinterpret_cast<Word*>(box + (reader + boxes.reads.words[i]).slot) = words[i];
  const Place writer = boxes.writes.thread_place(destination);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kWords; ++i) {
    words[i] = *reinterpret_cast<const Word*>(box + (writer + boxes.writes.words[i]).slot);
  }
  __syncwarp();  // Keeps the compiler from sinking each load into a branch around its store.
#pragma unroll
  for (int i = 0; i < kWords; ++i) {
    const Place place = writer + boxes.writes.words[i];
    if (in_destination.contain(place.coordinates)) global_word<Word>(place.offset) = words[i];
  }
}

using Steps = std::array<Place, kMaxBits>;  // One for each bit of a word's index.

Steps steps_in_order_of(uint64_t Axis::* stride, const Layout& layout, const Boxes& boxes) {
  Steps steps;
  int count = 0;
  for (const int axis : axes_by_stride(layout, stride)) {
    const BoxAxis& along = boxes.axes[axis];
    for (int bit = 0; bit < along.bits; ++bit) steps[count++] = {along.axis.*stride << bit, 1U << (along.field + bit)};
  }
  return steps;
}

// Slots follow the reads' order, which is free of bank conflicts. A step between the lanes of one write that would stay
// in its bank also flips a bank bit that no other such step does.
void assign_slots(Steps& reads, Steps& writes, int word_bytes) {
  const auto read_like = [&](const Place& write) -> Place& {
    return *std::ranges::find(reads, write.coordinates, &Place::coordinates);
  };
  for (int bit = 0; bit < kMaxBits; ++bit) reads[bit].slot = word_bytes << bit;
  const unsigned bank_step = std::max(word_bytes, kBankBytes);
  const std::span lanes = std::span(writes).first(std::countr_zero(kAllBanksBytes / bank_step));
  unsigned unused_banks = kAllBanksBytes - bank_step;
  for (const Place& lane : lanes) unused_banks &= ~read_like(lane).slot;
  for (const Place& lane : lanes) {
    unsigned& slot = read_like(lane).slot;
    if (slot < kAllBanksBytes) continue;
    slot |= std::bit_floor(unused_banks);
    unused_banks &= ~slot;
  }
  for (Place& write : writes) write.slot = read_like(write).slot;
}

Side tabulate(const Steps& steps) {
  Side side;
  std::copy_n(steps.begin(), kBoxThreadBits, side.thread_bits.begin());
  for (unsigned word = 1; word < kMaxWords; ++word) {
    side.words[word] = side.words[word & (word - 1)] + steps[kBoxThreadBits + std::countr_zero(word)];
  }
  return side;
}

}  // namespace

void launch_boxes(GpuQueue& queue, const Plan& plan, LaunchShape shape) {
  const Layout& layout = plan.layout;
  Boxes boxes{layout.source, layout.destination, layout.rank};
  int field = 0;
  for (int axis = 0; axis < layout.rank; ++axis) {
    boxes.axes[axis] = {layout.axes[axis], Digit(plan.tiles_along(axis)), cuda::ilog2(plan.tile[axis]), field};
    field += boxes.axes[axis].bits + 1;
  }
  Steps reads = steps_in_order_of(&Axis::source_stride, layout, boxes);
  Steps writes = steps_in_order_of(&Axis::destination_stride, layout, boxes);
  assign_slots(reads, writes, layout.element_bytes);
  boxes.reads = tabulate(reads);
  boxes.writes = tabulate(writes);
  queue.launch(with_word(layout.element_bytes, []<class Word>(Word) { return copy_boxes<Word>; }), shape, boxes);
}

}  // namespace gpuprim::tile_copy
