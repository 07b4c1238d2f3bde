// Turns a warp's bit mask into lists of the selected items' numbers, in order.
#pragma once

#include <gpuprim/async_copy.cuh>
#include <gpuprim/compact.cuh>

#include "compact/plan.hpp"
#include "runtime/arithmetic.hpp"

namespace gpuprim::compact {

class MaskReader {
 public:
  // The mask has `selected` of its first `items` bits set, and zeros to the end of the chunk.
  __device__ MaskReader(const unsigned* mask, unsigned items, unsigned selected, uint16_t* list)
      : mask_(mask), list_(list), items_(items), chunks_(ceil_div(items, kChunkItems)), walk_chunks_(chunks_) {
    constexpr unsigned kComfortable = kListEntries * 7 / 8;
    if (selected * 4 > items) walk_from_ = chunks_;
    for (; selected > kComfortable && walk_from_ == 0; selected /= 2) walk_chunks_ = (walk_chunks_ + 1) / 2;
  }

  __device__ bool done() const { return next_ == chunks_; }
  __device__ unsigned chunks_read() const { return next_; }

  // Lists as much of the rest as suits, and returns the length of the list.
  __device__ int refill() {
    __syncwarp();
    unsigned listed = 0;
    if (items_ <= kStepItems && !done()) {
      listed = spread<1>(mask_[lane()], list_);
      ++next_;
    }
    if (next_ >= walk_from_ && !done()) listed = try_walk(min(walk_chunks_, chunks_ - next_));
    for (; next_ < walk_from_; ++next_) {
      const unsigned word = mask_[(next_ * 32) + lane()];
      const unsigned count = warp_total<unsigned>(__popc(word));
      if (listed + count > kListEntries) break;
      if (count != 0) spread<kChunkSteps>(word, list_ + listed);
      listed += count;
    }
    __syncwarp();
    return static_cast<int>(listed);
  }

 private:
  // A walk of more steps than this is slower than spreading.
  static constexpr unsigned kMostStepsPerChunk = 10;

  __device__ static unsigned lane() { return threadIdx.x % 32; }

  // For sparse masks: each lane takes `chunks` consecutive words and walks from set bit to set bit. If they turn out
  // too many or too uneven, it lists none and leaves these chunks to be spread.
  __device__ unsigned try_walk(unsigned chunks) {
    const unsigned first_word = (next_ * 32) + (lane() * chunks);
    const unsigned* const words = mask_ + first_word;
    unsigned count = 0;
    unsigned occupied = 0;  // A bit for each word.
    // Lanes start at different words, which keeps them in different banks.
    unsigned index = lane() * (chunks & -chunks) / 32;
#pragma unroll 4
    for (unsigned step = 0; step < chunks; ++step) {
      const unsigned word = words[index];
      count += __popc(word);
      occupied |= min(word, 1U) << index;
      index = index + 1 == chunks ? 0 : index + 1;
    }
    const Prefix<unsigned> prefix = warp_prefix(count);
    if (prefix.total > kListEntries || __any_sync(~0U, count > chunks * kMostStepsPerChunk)) {
      walk_from_ = next_ + chunks;
      return 0;
    }
    // From the top down, since finding the highest bit is one instruction and finding the lowest is two.
    const auto take_highest = [](unsigned& bits) {
      const unsigned bit = 31 - __clz(static_cast<int>(bits));
      bits ^= 1U << bit;
      return bit;
    };
    uint16_t* const entries = list_ + prefix.before;
#pragma unroll 1
    for (unsigned word = 0; count != 0;) {
      if (word == 0) {
        index = take_highest(occupied);
        word = words[index];
      }
      entries[--count] = ((first_word + index) * 32) + take_highest(word);
    }
    next_ += chunks;
    return prefix.total;
  }

  // For dense ones: lanes that each wrote a whole word's entries would meet in the same banks, so they take a byte
  // each.
  template <unsigned kSteps>
  __device__ unsigned spread(unsigned word, uint16_t* entries) const {
    const auto [before, total] = warp_prefix<unsigned>(__popc(word));
    const unsigned shift = lane() % 4 * 8;
    const unsigned first_item = (next_ * kChunkItems) + (lane() * 8);
#pragma unroll
    for (unsigned step = 0; step < kSteps; ++step) {
      const int owner = static_cast<int>((step * 8) + (lane() / 4));
      const unsigned bits = __shfl_sync(~0U, word, owner);
      unsigned entry = shared_address(entries + __shfl_sync(~0U, before, owner) + __popc(bits & ((1U << shift) - 1)));
      const unsigned own = bits >> shift;
#pragma unroll
      for (unsigned half = 0; half < 8; half += 4) {
        // With a byte for each bit, a dot product gives each entry's address, and none waits for the one before.
        const unsigned bytes = (own >> half & 0xf) * 0x00204081 & 0x01010101;
#pragma unroll
        for (unsigned bit = 0; bit < 4; ++bit) {
          const unsigned address = bit == 0 ? entry : __dp4a(bytes, 0x00020202U >> (24 - (8 * bit)), entry);
          if ((own & 1U << (half + bit)) != 0) {
            *static_cast<uint16_t*>(__cvta_shared_to_generic(address)) = first_item + (step * kStepItems) + half + bit;
          }
        }
        entry = __dp4a(bytes, 0x02020202U, entry);
      }
    }
    return total;
  }

  const unsigned* mask_;
  uint16_t* list_;
  unsigned items_;
  unsigned chunks_;
  unsigned walk_chunks_;    // How many to try at a time.
  unsigned walk_from_ = 0;  // Chunks before this one are spread.
  unsigned next_ = 0;
};

}  // namespace gpuprim::compact
