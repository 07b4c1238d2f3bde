#include "partition/plan.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace gpuprim::partition {
namespace {

constexpr int64_t kTileSteps = kTileItems / kRangeStep;
constexpr int kUsualDigitBits = 9;  // A wider digit leaves runs so short that one more pass is faster.
constexpr int64_t kMostNarrowBytes = 32 << 20;

int key_bits(uint32_t limit) { return std::max(static_cast<int>(std::bit_width(limit - 1)), 1); }

int64_t steps_of(const Problem& problem) { return std::max<int64_t>(ceil_div(problem.length.bound, kRangeStep), 1); }
int64_t tiles_of(const Problem& problem) { return ceil_div(steps_of(problem), kTileSteps); }

// One strip holds all the buckets, and gives each lane of a warp at least one.
int few_tiles_column_bits(int buckets) { return std::max(static_cast<int>(std::bit_width(buckets - 1U)), 5); }

// Every block reads all the counts, and all blocks should run at once.
int64_t most_few_tiles(int counts, const Problem& problem, const DeviceProperties& device) {
  return std::min(counts >> few_tiles_column_bits(problem.buckets), 2 * device.multiprocessors);
}

// Past the most buckets, the waves of blocks take longer than passes.
bool suits_slices(const Problem& problem) {
  return problem.length.bound <= kTileItems && problem.buckets > 256 && problem.buckets <= 1 << 19;
}

Method method_for(const Pass& pass, const DeviceProperties& device) {
  constexpr int kMostCounts = 1 << 17;  // Past this a kernel that sums them is faster.
  if (!pass.moves_keys() && suits_slices(pass)) return Method::kSlices;
  return tiles_of(pass) <= most_few_tiles(kMostCounts, pass, device) ? Method::kFewTiles : Method::kManyTiles;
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

Plan plan_many_tiles(const Pass& pass, const DeviceProperties& device, const Tuning& forced) {
  constexpr int64_t kMaxRangeItems = int64_t{1} << 31;  // A count has 32 bits.
  constexpr int64_t kMostCounts = 1 << 22;              // Bounds the scratch.
  constexpr int kPrefetchRanges = 200;

  // Ranges of one tile make the blocks that run together write neighbouring memory.
  const int64_t items = pass.length.bound;
  const int64_t steps = steps_of(pass);
  const int64_t most_ranges =
      pass.moves_keys() ? tiles_of(pass) : std::min<int64_t>(kMostCounts / pass.buckets, kMaxRanges);
  const int busy_blocks = (pass.buckets > 64 ? 1 : 2) * device.multiprocessors;
  const int64_t range_steps = tiles_of(pass) <= most_ranges ? std::min(ceil_div(steps, busy_blocks), kTileSteps)
                                                            : round_up(ceil_div(steps, most_ranges), kTileSteps);
  const int64_t ranges =
      std::max<int64_t>(forced.ranges.value_or(ceil_div(steps, range_steps)), ceil_div(items, kMaxRangeItems));
  require_supported(ranges <= kMaxRanges || pass.moves_keys(), "there are ", items, " keys; the most is ",
                    kMaxRanges * kMaxRangeItems);
  const int narrow_bytes = pass.moves_keys() ? 0 : narrow_bytes_for(pass, device, forced);
  // Longer ranges would push what they prefetch out of L2, and a narrow copy is there already.
  const bool prefetch = device.hopper && range_steps <= kTileSteps && narrow_bytes == 0;
  return {.method = Method::kManyTiles,
          .ranges = static_cast<int>(ranges),
          .column_bits = std::min(static_cast<int>(std::bit_width(pass.buckets / 64U)), kMaxSummedColumnBits),
          .narrow_bytes = narrow_bytes,
          .prefetch_ranges = prefetch ? kPrefetchRanges : 0};
}

}  // namespace

Digit Digits::at(int pass) const {
  const int bits = key_bits(limit);
  const int narrow_passes = passes - (bits % passes);
  const int shift = (pass * (bits / passes)) + std::max(pass - narrow_passes, 0);
  const uint32_t mask = (1U << ((bits / passes) + (pass < narrow_passes ? 0 : 1))) - 1;
  return {.shift = shift, .mask = mask, .values = std::min((limit - 1) >> shift, mask) + 1};
}

uint32_t Digits::most_values() const { return std::max(at(passes - 1).values, at(std::max(passes - 2, 0)).values); }

std::optional<Digits> digits_for(const Problem& problem, const Tuning& forced) {
  if (suits_slices(problem) && !forced.method && !forced.digit_bits) return std::nullopt;
  const int digit_bits = forced.digit_bits.value_or(kMaxDigitBits);
  if (problem.buckets <= 1 << digit_bits) return std::nullopt;
  require_supported(problem.length.bound <= UINT32_MAX, "there are ", problem.length.bound,
                    " keys; 2^32 or more need at most ", 1 << digit_bits, " buckets");
  const uint32_t limit = problem.keys.limit;
  const int passes = ceil_div(key_bits(limit), forced.digit_bits.value_or(kUsualDigitBits));
  const bool few_offsets = forced.search ? *forced.search == 0 : problem.buckets <= 2 * problem.length.bound;
  return Digits{.limit = limit,
                .passes = passes,
                .search = !few_offsets || passes == 1 || std::cmp_not_equal(limit, problem.buckets)};
}

Plan make_plan(const Pass& pass, const DeviceProperties& device, const Tuning& forced) {
  const Method method = forced.method ? static_cast<Method>(*forced.method) : method_for(pass, device);
  if (method == Method::kSlices) {
    return {.method = method,
            .ranges = 1,
            .narrow_slices = pass.buckets <= 2 * device.multiprocessors * kNarrowSliceBuckets};
  }
  return method == Method::kFewTiles ? plan_few_tiles(pass, device, forced) : plan_many_tiles(pass, device, forced);
}

}  // namespace gpuprim::partition
