// The first half of compaction: a warp turns its span of keys into a bit mask in shared memory.
#pragma once

#include <algorithm>

#include "compact/plan.hpp"
#include "compact/selectors.cuh"
#include "runtime/arithmetic.hpp"
#include "scan/caching.cuh"

namespace gpuprim::compact {

// Items [begin, end) of the span exist, and no other key is read. The mask is written up to the end of the last chunk.
template <class Selector>
struct MaskBuilder {
  using Key = typename Selector::Key;
  static constexpr int kItemsPerVector = Selector::kItemsPerVector;
  static constexpr bool kPacked = Selector::kItemsPerKey > 1;
  static constexpr int kBatch = 8;                                                     // Loads in flight per lane.
  static constexpr int kGroup = kPacked ? 1 : std::min(32 / kItemsPerVector, kBatch);  // Loads that fill a word.

  const Key* keys;  // Of the span's item 0.
  int begin;
  int end;
  const KeyTest& test;
  unsigned* mask;
  int lane;

  // Both return how many items this lane selected.
  __device__ unsigned from_contiguous() const {
    const Edge edge = load_edge();
    unsigned count = from_whole_vectors();
    __syncwarp();
    if (edge.valid != 0) {
      const unsigned bits = select_one(edge.key) & edge.valid;
      const int item = edge.index * Selector::kItemsPerKey;
      atomicOr(&mask[item / 32], bits << (item % 32));
      count += __popc(bits);
    }
    return count;
  }

  __device__ unsigned from_strided(int64_t stride) const {
    unsigned count = 0;
    for (int first = 0; first < round_up(end, kChunkItems); first += 32 * kBatch) {
      Key batch[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const int item = first + (32 * i) + lane;
        batch[i] = item < end ? keys[item * stride] : 0;
      }
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        const bool selected = first + (32 * i) + lane < end && (select_one(batch[i]) & 1) != 0;
        const unsigned word = __ballot_sync(~0U, selected);
        if (lane == 0) mask[(first / 32) + i] = word;
        count += selected ? 1 : 0;
      }
    }
    return count;
  }

 private:
  // A key in one of the two vectors that lie only partly inside the tensor.
  struct Edge {
    int index;
    unsigned valid;  // A bit for each of its items that exists.
    Key key;
  };

  __device__ int first_whole() const { return ceil_div(unsigned(begin), kItemsPerVector); }
  __device__ int end_of_whole() const { return max(static_cast<int>(unsigned(end) / kItemsPerVector), first_whole()); }
  __device__ unsigned inversion() const { return test.invert ? ~0U : 0; }

  __device__ unsigned select_one(Key key) const {
    if constexpr (kPacked) {
      return key ^ inversion();
    } else {
      const uint4 vector{static_cast<unsigned>(key), static_cast<unsigned>(uint64_t{key} >> 32), 0, 0};
      return Selector::select(vector, test) ^ inversion();
    }
  }

  // Half the warp takes the vector before the whole ones, and half the one after.
  __device__ Edge load_edge() const {
    if ((begin | end) % kItemsPerVector == 0 || lane % 16 >= Selector::kKeysPerVector) return {};
    const int vector = lane < 16 ? first_whole() - 1 : end_of_whole();
    const int index = (vector * Selector::kKeysPerVector) + (lane % 16);
    const int item = index * Selector::kItemsPerKey;
    const int from = max(begin - item, 0);
    const int to = min(end - item, Selector::kItemsPerKey);
    if (from >= to) return {};
    return {index, (1U << to) - (1U << from), keys[index]};
  }

  __device__ int vector_count() const { return round_up(unsigned(end), kChunkItems) / kItemsPerVector; }

  struct AllWhole {
    __device__ bool operator()(int /*offset*/) const { return true; }
  };

  // Calls body(first, is_whole), where is_whole(offset) is about the vector first + offset + lane.
  template <class Body>
  __device__ void for_each_batch(Body body) const {
    const int lowest = first_whole();
    const int beyond = end_of_whole();
#pragma unroll 1
    for (int first = 0; first < vector_count(); first += 32 * kBatch) {
      if (first >= lowest && first + (32 * kBatch) <= beyond) {
        body(first, AllWhole{});
      } else {
        body(first, [from = lowest - first - lane, to = beyond - first - lane](int offset) {
          return offset >= from && offset < to;
        });
      }
    }
  }

  __device__ unsigned from_whole_vectors() const {
    const auto* const source = reinterpret_cast<const uint4*>(keys) + lane;
    unsigned count = 0;
    for_each_batch([&]<class IsWhole>(int first, IsWhole is_whole) {
      uint4 batch[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i)
        batch[i] = is_whole(32 * i) ? load_streaming(source + first + (32 * i)) : uint4{};
#pragma unroll
      for (int i = 0; i < kBatch; i += kGroup) {
        const int group = first + (32 * i);
        if (!std::is_same_v<IsWhole, AllWhole> && group + (kPacked ? lane : 0) >= vector_count()) break;
        count += store_group(group, &batch[i], [&](int j) { return is_whole(32 * (i + j)); });
      }
    });
    return count;
  }

  // Writes the mask for kGroup vectors of each lane, and returns how many bits this lane set.
  template <class IsWhole>
  __device__ unsigned store_group(unsigned first, const uint4* data, IsWhole is_whole) const {
    if constexpr (kPacked) {
      const unsigned flip = is_whole(0) ? inversion() : 0;
      const uint4 bits{data->x ^ flip, data->y ^ flip, data->z ^ flip, data->w ^ flip};
      reinterpret_cast<uint4*>(mask)[first + lane] = bits;
      return __popc(bits.x) + __popc(bits.y) + __popc(bits.z) + __popc(bits.w);
    } else {
      unsigned bits = 0;
      unsigned valid = 0;
#pragma unroll
      for (int i = 0; i < kGroup; ++i) {
        bits += Selector::select(data[i], test) << (i * kItemsPerVector);
        valid |= is_whole(i) ? ((1U << kItemsPerVector) - 1) << (i * kItemsPerVector) : 0;
      }
      bits = transposed((bits ^ inversion()) & valid);
      using Piece = std::conditional_t<kGroup * kItemsPerVector == 32, uint32_t, uint16_t>;
      const unsigned vector = first + (unsigned(lane) % kGroup * 32) + (unsigned(lane) / kGroup * kGroup);
      reinterpret_cast<Piece*>(mask)[vector / kGroup] = bits;
      return __popc(bits);
    }
  }

  // A lane has a field of bits from each of kGroup loads. Afterwards it has one load's fields from kGroup lanes, which
  // are neighbours in the mask.
  __device__ unsigned transposed(unsigned bits) const {
#pragma unroll
    for (int lanes = 1; lanes < kGroup; lanes *= 2) {
      const int width = lanes * kItemsPerVector;
      const unsigned even_fields = ~0U / ((1U << width) + 1);
      const bool upper = (lane & lanes) != 0;
      const unsigned other = __shfl_xor_sync(~0U, bits, lanes);
      const unsigned kept = upper ? ~even_fields : even_fields;
      bits = (bits & kept) | (__funnelshift_l(other, other, upper ? 32 - width : width) & ~kept);
    }
    return bits;
  }
};

}  // namespace gpuprim::compact
