// Values that are their own keys are read once. A warp's span waits in shared memory, where it is packed in place. In
// each round a lane takes a run of an odd number of vectors, which keeps lanes in different banks.
#pragma once

#include <gpuprim/async_copy.cuh>

#include "compact/runs.cuh"
#include "compact/selectors.cuh"
#include "compact/slab.cuh"
#include "runtime/arithmetic.hpp"

namespace gpuprim::compact {

// A warp writes packed values from shared memory, as far as there is room.
template <class Key>
__device__ void write_values(const Rows& rows, int64_t position, int count, const Key* values) {
  write_run(reinterpret_cast<Key*>(rows.output) + position, values, fitting(position, count, rows.capacity),
            [](Key value) { return value; });
}

template <class Key>
class HeldSpan {
 public:
  __device__ HeldSpan(std::byte* memory, int span_items, const Span& span)
      : places_(reinterpret_cast<Key*>(memory)),
        masks_(reinterpret_cast<unsigned*>(places_ + span_items) + lane()),
        begin_(span.begin),
        end_(span.end) {}

  // Each round is a group of copies, so that the first are tested while the last arrive.
  __device__ void start_loading(const Key* keys) const {
    const int first_whole = min(static_cast<int>(round_up(unsigned(begin_), kPerVector)), end_);
    const int end_of_whole = max(end_ & -kPerVector, first_whole);
#pragma unroll 1
    for (int first = 0; first < kMaxRounds * kRoundItems; first += kRoundItems, commit_copies()) {
      if (first >= end_) continue;
      const int mine = first + (lane() * kPerVector);
      Key* const to = pinned_shared(places_ + mine);
      const Key* const from = pinned(keys + mine);
#pragma unroll
      for (int offset = 0; offset < kRoundItems; offset += 32 * kPerVector) {
        // Spans start less than a line before the first key, so only a lane's first vector can lie before it.
        if (offset < end_of_whole - mine && (offset != 0 || mine >= first_whole)) {
          copy_async<sizeof(uint4)>(to + offset, from + offset);
        }
      }
    }
    const int edge = lane() < 16 ? begin_ + lane() : end_of_whole + lane() - 16;
    if (edge < (lane() < 16 ? first_whole : end_)) places_[edge] = keys[edge];
  }

  // Returns how many items this lane selected.
  __device__ unsigned select(const KeyTest& test) const {
    unsigned count = 0;
    for_each_run([&](int first, unsigned& mask) {
      wait_for_copies<kMaxRounds - 1>();
      commit_copies();  // An empty group keeps that number right for the next round.
      __syncwarp();
      unsigned bits = 0;
#pragma unroll
      for (int i = 0; i < kRunVectors; ++i)
        bits += KeySelector<Key>::select(vectors(first)[i], test) << (i * kPerVector);
      const auto before = [&](int item) { return (1U << max(min(item - first, kRunItems), 0)) - 1; };
      mask = (test.invert ? ~bits : bits) & before(end_) & ~before(begin_);
      count += __popc(mask);
    });
    return count;
  }

  __device__ void pack_values() const {
    pack([&](int first, Key(&run)[kRunItems]) {
      uint4 loaded[kRunVectors];
#pragma unroll
      for (int i = 0; i < kRunVectors; ++i) loaded[i] = vectors(first)[i];
      memcpy(run, loaded, sizeof(run));
    });
  }

  // For a sparse selection: each lane takes consecutive runs, and walks from set bit to set bit.
  __device__ void copy_selected(Key* to) const {
    const int rounds = ceil_div(end_, kRoundItems);
    const unsigned* const masks = masks_ + (lane() * (rounds - 1));
    unsigned count = 0;
    unsigned occupied = 0;  // A bit for each run.
#pragma unroll 4
    for (int run = 0; run < rounds; ++run) {
      count += __popc(masks[run]);
      occupied |= min(masks[run], 1U) << run;
    }
    to += warp_prefix(count).before;
    const Key* values = nullptr;
#pragma unroll 1
    for (unsigned mask = 0; count != 0; mask &= mask - 1, --count) {
      if (mask == 0) {
        const int run = __ffs(static_cast<int>(occupied)) - 1;
        occupied &= occupied - 1;
        mask = masks[run];
        values = places_ + (((lane() * rounds) + run) * kRunItems);
      }
      *to++ = values[__ffs(static_cast<int>(mask)) - 1];
    }
  }

  // Takes the packed values. Writing indices as well overwrites them.
  __device__ void write(const Slab& slab, int first_item, int64_t position, int selected) const {
    write_values(slab.rows, position, selected, places_);
    if (position >= slab.indices.size) return;
    pack_item_numbers();
    write_indices(slab.indices, position, selected, slab.index_base + first_item, places_);
  }

 private:
  static constexpr int kPerVector = KeySelector<Key>::kKeysPerVector;
  static constexpr int kRunItems = filter_run_items(sizeof(Key));
  static constexpr int kRunVectors = kRunItems / kPerVector;
  static constexpr int kRoundItems = 32 * kRunItems;

  __device__ static int lane() { return static_cast<int>(threadIdx.x % 32); }
  __device__ const uint4* vectors(int first) const { return reinterpret_cast<const uint4*>(places_ + first); }

  __device__ void pack_item_numbers() const {
    pack([](int first, Key(&run)[kRunItems]) {
#pragma unroll
      for (int i = 0; i < kRunItems; ++i) run[i] = first + i;
    });
  }

  // Calls body(first item, mask) for each of this lane's runs.
  template <class Body>
  __device__ void for_each_run(Body body) const {
#pragma unroll 1
    for (int round = 0; round * kRoundItems < end_; ++round) {
      body((round * kRoundItems) + (lane() * kRunItems), masks_[round * 32]);
    }
  }

  // A round's items never move past its end, so they overwrite nothing that a later round needs.
  template <class Fill>
  __device__ void pack(Fill fill) const {
    Key* next = places_;
    for_each_run([&](int first, unsigned mask) {
      Key run[kRunItems];
      fill(first, run);
      const Prefix<unsigned> prefix = warp_prefix<unsigned>(__popc(mask));
      unsigned address = shared_address(next + prefix.before);
      next += prefix.total;
      __syncwarp();
#pragma unroll
      for (int i = 0; i < kRunItems; ++i) {
        if ((mask & 1U << i) == 0) continue;
        *static_cast<Key*>(__cvta_shared_to_generic(address)) = run[i];
        address += sizeof(Key);
      }
    });
    __syncwarp();
  }

  Key* places_;
  unsigned* masks_;  // This lane's, one for each round.
  int begin_;
  int end_;
};

}  // namespace gpuprim::compact
