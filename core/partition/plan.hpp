// A counting sort. The keys are cut into ranges: one kernel counts each range's keys by bucket, and another, which
// knows from the counts where the range's share of each bucket starts, places them. Neither waits for other blocks.
#pragma once

#include <optional>

#include "partition/problem.hpp"
#include "runtime/arithmetic.hpp"
#include "runtime/device.hpp"

namespace gpuprim::partition {

inline constexpr int kMaxCountedBuckets = 1024;
inline constexpr int kMaxRanges = 8192;
inline constexpr int kRangeStep = 1024;  // Ranges are multiples of this many keys.
inline constexpr int kTileItems = 8192;  // The most that a block sorts at a time.

enum class Method : uint8_t { kCount, kSort };

struct Tuning {
  std::optional<int> method;
  std::optional<int> ranges;
  std::optional<int> prefetch;
};

struct Plan {
  Method method;
  int ranges;
  int prefetch_ranges;  // How far ahead of its own range a placing block prefetches; 0 for not at all.
  bool dependent;
};

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Tuning& forced);

struct Range {
  int64_t first;
  int64_t end;
};

// What the kernels of the counting sort pass on.
struct Counts {
  uint32_t* counts;  // [bucket][range]
  uint64_t* sums;    // [bucket][range]: of the earlier ranges' counts.
  uint64_t* totals;  // [bucket]
  int ranges;
  int64_t range_items;  // At the full length.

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
