// Copies any layout, a word at a time. A block reads a box into shared memory in the source's order, and writes it out
// in the destination's. The box's extents are powers of two, so a word's index in either order is a row of bit fields,
// one for each axis. The low bits are the thread's, and the high ones count its words.
#include <algorithm>
#include <bit>
#include <gpuprim/dependent_launch.cuh>

#include "tile_copy/kernels.hpp"
#include "tile_copy/vectors.cuh"

namespace gpuprim::tile_copy {
namespace {

constexpr int kThreads = 1 << kBoxThreadBits;
constexpr int kMaxWordBits = cuda::ilog2(box_words_per_thread(1));
constexpr int kMaxBits = kBoxThreadBits + kMaxWordBits;
constexpr int kBankBytes = 4;
constexpr int kAllBanksBytes = 128;

// One axis's field in the index.
struct Field {
  uint64_t stride;
  int thread_shift;
  int thread_bits;
  int word_shift;
  unsigned word_periods;  // In a mask of a thread's words, a bit for each at which the field starts over.
};

// The order in which a block visits the box on one side of the copy. A slot is a byte offset in shared memory.
struct Order {
  uint64_t address;
  std::array<Field, kMaxRank> fields;
  std::array<unsigned, kBoxThreadBits> thread_slots;
  // From one word to the next, by the highest bit that changes.
  std::array<uint64_t, kMaxWordBits> address_steps;
  std::array<unsigned, kMaxWordBits> slot_steps;
};

struct BoxAxis {
  Axis axis;
  Digit box;
  int extent;
};

struct Boxes {
  int rank;
  std::array<BoxAxis, kMaxRank> axes;
  Order reads;
  Order writes;
};

// A thread's words on one side.
class Visit {
 public:
  __device__ explicit Visit(const Order& order) : order_(order), address_(order.address) {
#pragma unroll
    for (int bit = 0; bit < kBoxThreadBits; ++bit) {
      if ((threadIdx.x >> bit & 1) != 0) slot_ ^= order.thread_slots[bit];
    }
  }

  // Along this axis the box begins at `start`, and only its indices [first, last) exist.
  __device__ void place(int axis, int64_t start, int first, int last) {
    const Field& field = order_.fields[axis];
    const int thread_mask = (1 << field.thread_bits) - 1;
    const int index = threadIdx.x >> field.thread_shift & thread_mask;
    const auto words_below = [&](int end) {
      return __funnelshift_lc(~0U, 0, (end - index + thread_mask) >> field.thread_bits << field.word_shift);
    };
    address_ += (start + index) * field.stride;
    existing_ &= (words_below(last) & ~words_below(first)) * field.word_periods;
  }

  // Calls body(i, address) for each word that exists.
  template <int kWords, class Body>
  __device__ void for_each_address(Body body) const {
    uint64_t address = address_;
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if (i > 0) address += order_.address_steps[__ffs(i) - 1];
      if ((existing_ >> i & 1) != 0) body(i, address);
    }
  }

  template <int kWords, class Body>
  __device__ void for_each_slot(Body body) const {
    unsigned slot = slot_;
#pragma unroll
    for (int i = 0; i < kWords; ++i) {
      if (i > 0) slot ^= order_.slot_steps[__ffs(i) - 1];
      body(i, slot);
    }
  }

 private:
  const Order& order_;
  uint64_t address_;
  unsigned slot_ = 0;
  unsigned existing_ = ~0U;
};

template <class Word>
__global__ void __launch_bounds__(kThreads) copy_boxes(const __grid_constant__ Boxes boxes) {
  constexpr int kWords = box_words_per_thread(sizeof(Word));
  __shared__ alignas(Word) char box[kThreads * kWords * sizeof(Word)];

  Visit reads(boxes.reads);
  Visit writes(boxes.writes);
  int index = blockIdx.x;
#pragma unroll
  for (int i = 0; i < kMaxRank; ++i) {
    if (i == boxes.rank) break;
    const BoxAxis& along = boxes.axes[i];
    const int64_t start = int64_t{along.box.take(index)} * along.extent;
    const auto in_box = [&](int64_t at) { return static_cast<int>(std::clamp<int64_t>(at - start, 0, along.extent)); };
    reads.place(i, start, in_box(along.axis.first), in_box(along.axis.last));
    writes.place(i, start, 0, in_box(along.axis.size));
  }
  wait_for_previous_kernel();
  allow_next_kernel();

  std::conditional_t<(sizeof(Word) < sizeof(unsigned)), unsigned, Word> words[kWords] = {};
  reads.for_each_address<kWords>([&](int i, uint64_t address) { words[i] = global_word<Word>(address); });
  reads.for_each_slot<kWords>([&](int i, unsigned slot) { *reinterpret_cast<Word*>(box + slot) = words[i]; });
  __syncthreads();
  writes.for_each_slot<kWords>([&](int i, unsigned slot) { words[i] = *reinterpret_cast<const Word*>(box + slot); });
  __syncwarp();  // Keeps the compiler from sinking each load into a branch around its store.
  writes.for_each_address<kWords>([&](int i, uint64_t address) { global_word<Word>(address) = words[i]; });
}

// What one bit of the index stands for.
struct Bit {
  int axis = -1;
  int step = 0;
  unsigned slot = 0;
};

using Bits = std::array<Bit, kMaxBits>;

// Fills in all but the slots.
Bits lay_out(Order& order, const Plan& plan, uint64_t Axis::* side) {
  Bits bits;
  int count = 0;
  uint64_t carried = 0;
  for (const int axis : axes_by_stride(plan.layout, side)) {
    const uint64_t stride = plan.layout.axes[axis].*side;
    const int first = count;
    for (int step = 1; step < plan.tile[axis]; step *= 2, ++count) {
      bits[count] = {axis, step};
      if (count < kBoxThreadBits) continue;
      order.address_steps[count - kBoxThreadBits] = stride * step - carried;
      carried += stride * step;
    }
    const auto word_bit = [](int bit) { return std::max(bit - kBoxThreadBits, 0); };
    const int word_shift = first == count ? 0 : word_bit(first);
    const int period = first == count ? 1 : 1 << word_bit(count);
    order.fields[axis] = {stride, first, std::max(std::min(count, kBoxThreadBits) - first, 0), word_shift,
                          ~0U / (~0U >> (32 - period))};
  }
  return bits;
}

// Slots follow the reads' order, which is free of bank conflicts. A bit that tells apart the lanes of one write, but
// would leave them in one bank, also flips a bank bit that no other such bit does.
void assign_slots(Bits& reads, Bits& writes, int word_bytes) {
  const auto slot_of = [&](const Bit& bit) -> unsigned& {
    return std::ranges::find_if(reads, [&](const Bit& read) { return read.axis == bit.axis && read.step == bit.step; })
        ->slot;
  };
  for (int bit = 0; bit < kMaxBits; ++bit) reads[bit].slot = word_bytes << bit;
  const unsigned bank_step = std::max(word_bytes, kBankBytes);
  const std::span lanes = std::span(writes).first(std::countr_zero(kAllBanksBytes / bank_step));
  unsigned unused_banks = kAllBanksBytes - bank_step;
  for (const Bit& lane : lanes) unused_banks &= ~slot_of(lane);
  for (const Bit& lane : lanes) {
    unsigned& slot = slot_of(lane);
    if (slot < kAllBanksBytes) continue;
    slot |= std::bit_floor(unused_banks);
    unused_banks &= ~slot;
  }
  for (Bit& write : writes) write.slot = slot_of(write);
}

void tabulate_slots(Order& order, const Bits& bits) {
  for (int bit = 0; bit < kBoxThreadBits; ++bit) order.thread_slots[bit] = bits[bit].slot;
  unsigned flipped = 0;
  for (int bit = 0; bit < kMaxWordBits; ++bit) order.slot_steps[bit] = flipped ^= bits[kBoxThreadBits + bit].slot;
}

}  // namespace

void launch_boxes(GpuQueue& queue, const Plan& plan, LaunchShape shape) {
  const Layout& layout = plan.layout;
  Boxes boxes{.rank = layout.rank, .reads = {layout.source}, .writes = {layout.destination}};
  for (int axis = 0; axis < layout.rank; ++axis) {
    boxes.axes[axis] = {layout.axes[axis], Digit(plan.tiles_along(axis)), plan.tile[axis]};
  }
  Bits reads = lay_out(boxes.reads, plan, &Axis::source_stride);
  Bits writes = lay_out(boxes.writes, plan, &Axis::destination_stride);
  assign_slots(reads, writes, layout.element_bytes);
  tabulate_slots(boxes.reads, reads);
  tabulate_slots(boxes.writes, writes);
  queue.launch(with_word(layout.element_bytes, []<class Word>(Word) { return copy_boxes<Word>; }), shape, boxes);
}

}  // namespace gpuprim::tile_copy
