#include "partition/plan.hpp"

#include <algorithm>

namespace gpuprim::partition {

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Tuning& forced) {
  constexpr int64_t kMaxRangeItems = int64_t{1} << 31;  // A count has 32 bits.
  constexpr int64_t kMostCounts = 1 << 21;              // Bounds the scratch.

  const int64_t items = problem.length.bound;
  const bool countable = problem.buckets <= kMaxCountedBuckets;
  const auto method = static_cast<Method>(forced.method.value_or(countable ? 0 : 1));
  if (method == Method::kSort) {
    require_supported(items <= UINT32_MAX, "there are ", items, " keys; 2^32 or more need at most ", kMaxCountedBuckets,
                      " buckets, and partition.method on auto");
    return {.method = method};
  }
  require_supported(countable, "partition.method must be sort or auto for ", problem.buckets, " buckets");

  // Ranges of one tile make the blocks that run together write neighbouring memory.
  const int64_t steps = std::max<int64_t>(ceil_div(items, kRangeStep), 1);
  const int64_t most_ranges = std::min<int64_t>(kMostCounts / problem.buckets, kMaxRanges);
  constexpr int64_t kTileSteps = kTileItems / kRangeStep;
  const int64_t range_steps =
      std::max(std::min(ceil_div(steps, 2 * device.multiprocessors), kTileSteps),
               steps <= most_ranges * kTileSteps ? 1 : round_up(ceil_div(steps, most_ranges), kTileSteps));
  const int64_t ranges =
      std::max<int64_t>(forced.ranges.value_or(ceil_div(steps, range_steps)), ceil_div(items, kMaxRangeItems));
  require_supported(ranges <= kMaxRanges, "there are ", items, " keys; the most is ", kMaxRanges * kMaxRangeItems);
  return {.method = method,
          .ranges = static_cast<int>(ranges),
          .prefetch_ranges = device.hopper ? forced.prefetch.value_or(0) : 0,
          .dependent = true};
}

}  // namespace gpuprim::partition
