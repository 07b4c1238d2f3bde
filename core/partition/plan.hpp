// A counting sort. The keys are cut into ranges: one kernel counts each range's keys by bucket, and another, which
// knows from the counts where the range's share of each bucket starts, places them. Neither waits for other blocks.
// Many counts are added up by a kernel between the two. A few are added up by every placing block for itself, and a
// single range needs none. Too many buckets to count take such a sort for each digit of the keys.
#pragma once

#include <optional>

#include "partition/pass.hpp"
#include "runtime/arithmetic.hpp"
#include "runtime/device.hpp"

namespace gpuprim::partition {

inline constexpr int kMaxDigitBits = 10;
inline constexpr int kMaxCountedBuckets = 1 << kMaxDigitBits;
inline constexpr int kMaxRanges = 1 << 14;
inline constexpr int kMaxSummedColumnBits = 3;
inline constexpr int kRangeStep = 1024;  // Ranges are multiples of this many keys.
inline constexpr int kTileItems = 8192;  // The most that a block sorts at a time.

inline constexpr int kNarrowSliceBuckets = 127;
inline constexpr int kMostTileOffsets = 1 << 15;  // More would keep one block busy long after the others.

enum class Method : uint8_t { kFewTiles, kManyTiles, kSlices };

struct Tuning {
  std::optional<int> method;
  std::optional<int> ranges;
  std::optional<int> narrow;
  std::optional<int> digit_bits;
  std::optional<int> search;
};

// Cuts the keys below `limit` into digits that are as nearly equal as can be, the wider ones highest.
struct Digits {
  uint32_t limit;
  int passes;
  bool search;  // For the offsets. Otherwise the last pass writes them, unless too many fall to one tile.

  Digit at(int pass) const;
  uint32_t most_values() const;
};

// None if one counting sort can tell all the buckets apart.
std::optional<Digits> digits_for(const Problem& problem, const Tuning& forced);

struct Plan {
  Method method;
  int ranges;
  int column_bits;  // Both as in Counts.
  int narrow_bytes;
  int prefetch_ranges;  // How far ahead of its own range a placing block prefetches; 0 for not at all.
  bool narrow_slices;   // Otherwise a slice has kMaxCountedBuckets.
};

Plan make_plan(const Pass& pass, const DeviceProperties& device, const Tuning& forced);

struct Range {
  int64_t first;
  int64_t end;
};

// What the kernels of the counting sort pass on.
struct Counts {
  uint32_t* counts;   // [cell]
  uint64_t* sums;     // [cell]: of the earlier ranges' counts. Only for Method::kManyTiles, like the totals.
  uint64_t* totals;   // [bucket]
  void* narrow_keys;  // A copy that stays in L2 for the placing kernel, with the limit for each dropped key.
  int narrow_bytes;   // Of such a key, or 0 without the copy.
  int ranges;
  int column_bits;
  int64_t range_items;  // At the full length.

  // Buckets lie in strips of 2^column_bits, so that neither a walk over buckets nor one over ranges wastes sectors.
  // Method::kFewTiles has one strip.
  GPUPRIM_HOST_DEVICE int cell(int bucket, int range) const {
    return ((((bucket >> column_bits) * ranges) + range) << column_bits) + (bucket & ((1 << column_bits) - 1));
  }

  GPUPRIM_HOST_DEVICE static int64_t items_per_range(uint64_t items, int ranges) {
    return static_cast<int64_t>(ceil_div(ceil_div(items, kRangeStep), ranges) * kRangeStep);
  }

  // A length on the device is cut afresh, so that a short one is still shared by all blocks.
  GPUPRIM_HOST_DEVICE Range range(const Length& length, int64_t items, int index) const {
    const int64_t size = length.variable == nullptr ? range_items : items_per_range(items, ranges);
    return {size * index, size * (index + 1) < items ? size * (index + 1) : items};
  }
};

}  // namespace gpuprim::partition
