#include "partition/plan.hpp"

#include <algorithm>
#include <bit>

namespace gpuprim::partition {
namespace {

constexpr int64_t kTileSteps = kTileItems / kRangeStep;
constexpr int64_t kMostNarrowBytes = 32 << 20;

int64_t steps_of(const Problem& problem) { return std::max<int64_t>(ceil_div(problem.length.bound, kRangeStep), 1); }
int64_t tiles_of(const Problem& problem) { return ceil_div(steps_of(problem), kTileSteps); }

// One strip holds all the buckets, and gives each lane of a warp at least one.
int few_tiles_column_bits(int buckets) { return std::max(static_cast<int>(std::bit_width(buckets - 1U)), 5); }

// Every block reads all the counts, and all blocks should run at once.
int64_t most_few_tiles(int counts, const Problem& problem, const DeviceProperties& device) {
  return std::min(counts >> few_tiles_column_bits(problem.buckets), 2 * device.multiprocessors);
}

Method method_for(const Problem& problem, const DeviceProperties& device) {
  constexpr int kMostCounts = 1 << 17;  // Past this a kernel that sums them is faster.
  if (problem.buckets > kMaxCountedBuckets) return Method::kSort;
  return tiles_of(problem) <= most_few_tiles(kMostCounts, problem, device) ? Method::kFewTiles : Method::kManyTiles;
}

Plan plan_few_tiles(const Problem& problem, const DeviceProperties& device, const Tuning& forced) {
  constexpr int kCheapCounts = 1 << 14;
  const int64_t steps = steps_of(problem);
  const int64_t range_steps =
      steps <= kTileSteps ? steps : ceil_div(steps, most_few_tiles(kCheapCounts, problem, device));
  const int64_t ranges = std::max<int64_t>(forced.ranges.value_or(ceil_div(steps, range_steps)), tiles_of(problem));
  require_supported(ranges <= kMaxRanges, "there are ", problem.length.bound,
                    " keys; partition.method=few_tiles takes ", kMaxRanges * kTileItems, " at most");
  return {.method = Method::kFewTiles,
          .ranges = static_cast<int>(ranges),
          .column_bits = few_tiles_column_bits(problem.buckets)};
}

// Worth making where the keys would have to come from memory twice, and the copy not at all.
int narrow_bytes_for(const Problem& problem, const DeviceProperties& device, const Tuning& forced) {
  const int bytes = problem.buckets <= UINT8_MAX ? 1 : 2;
  const int64_t items = problem.length.bound;
  const bool pays = problem.keys.bytes >= 4 * bytes && items * problem.keys.bytes > device.l2_bytes / 2 &&
                    items * bytes <= kMostNarrowBytes;
  return problem.keys.bytes >= 4 && forced.narrow.value_or(pays ? 1 : 0) == 1 ? bytes : 0;
}

Plan plan_many_tiles(const Problem& problem, const DeviceProperties& device, const Tuning& forced) {
  constexpr int64_t kMaxRangeItems = int64_t{1} << 31;  // A count has 32 bits.
  constexpr int64_t kMostCounts = 1 << 21;              // Bounds the scratch.
  constexpr int kPrefetchRanges = 200;

  // Ranges of one tile make the blocks that run together write neighbouring memory.
  const int64_t items = problem.length.bound;
  const int64_t steps = steps_of(problem);
  const int64_t most_ranges = std::min<int64_t>(kMostCounts / problem.buckets, kMaxRanges);
  const int busy_blocks = (problem.buckets > 64 ? 1 : 2) * device.multiprocessors;
  const int64_t range_steps = tiles_of(problem) <= most_ranges ? std::min(ceil_div(steps, busy_blocks), kTileSteps)
                                                               : round_up(ceil_div(steps, most_ranges), kTileSteps);
  const int64_t ranges =
      std::max<int64_t>(forced.ranges.value_or(ceil_div(steps, range_steps)), ceil_div(items, kMaxRangeItems));
  require_supported(ranges <= kMaxRanges, "there are ", items, " keys; the most is ", kMaxRanges * kMaxRangeItems);
  const int narrow_bytes = narrow_bytes_for(problem, device, forced);
  // Longer ranges would push what they prefetch out of L2, and a narrow copy is there already.
  const bool prefetch = device.hopper && range_steps <= kTileSteps && narrow_bytes == 0;
  return {.method = Method::kManyTiles,
          .ranges = static_cast<int>(ranges),
          .column_bits = std::min(static_cast<int>(std::bit_width(problem.buckets / 64U)), kMaxSummedColumnBits),
          .narrow_bytes = narrow_bytes,
          .prefetch_ranges = prefetch ? kPrefetchRanges : 0};
}

}  // namespace

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Tuning& forced) {
  const Method method = forced.method ? static_cast<Method>(*forced.method) : method_for(problem, device);
  if (method == Method::kSort) {
    require_supported(problem.length.bound <= UINT32_MAX, "there are ", problem.length.bound,
                      " keys; 2^32 or more need at most ", kMaxCountedBuckets,
                      " buckets, and partition.method on auto");
    return {.method = method};
  }
  require_supported(problem.buckets <= kMaxCountedBuckets, "partition.method must be sort or auto for ",
                    problem.buckets, " buckets");
  return method == Method::kFewTiles ? plan_few_tiles(problem, device, forced)
                                     : plan_many_tiles(problem, device, forced);
}

}  // namespace gpuprim::partition
