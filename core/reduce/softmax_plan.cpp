// Softmax keeps a row in shared memory, split over a cluster if need be. A longer row takes two passes.
#include <algorithm>
#include <bit>

#include "reduce/plan.hpp"
#include "runtime/arithmetic.hpp"

namespace gpuprim::reduce {
namespace {

constexpr int kUsualThreads = 256;
constexpr int kBytesPerThread = 128;
// Several blocks of this size share a multiprocessor, so that some load while others store.
constexpr int kUsualSliceBytes = 64 << 10;
constexpr int kPackedTileBytes = 16 << 10;
constexpr int kSmallestSliceBytes = 8 << 10;
constexpr int kPortableCluster = 8;
// For the ladder and the rows' normalisers.
constexpr int kReservedBytes = 16 << 10;
constexpr int kMostPackedRows = 1024;

// Decides how many blocks share a tile of `bytes`, of which there are `tiles`, and whether they form a cluster.
void split_rows(SoftmaxPlan& plan, int64_t bytes, int64_t tiles, const DeviceProperties& device, const Tuning& tuning) {
  const int64_t usual = tuning.tile_bytes.value_or(kUsualSliceBytes);
  const int64_t room = device.shared_bytes_per_block - kReservedBytes;
  int parts = 1;
  if (device.hopper && tuning.level.value_or(Level::kCluster) == Level::kCluster) {
    // Multiprocessors come in groups of uneven sizes, so many of the largest clusters would have to share some.
    const int roomy = 2 * tiles * kLargestCluster <= device.multiprocessors ? kLargestCluster : kPortableCluster;
    const int64_t to_fill_gpu = std::min(device.multiprocessors / tiles, bytes / kSmallestSliceBytes);
    const int largest = bytes > 2 * kPortableCluster * usual ? kLargestCluster : kPortableCluster;
    parts = std::max(power_of_two_above(ceil_div(bytes, usual), largest),
                     static_cast<int>(std::bit_floor<uint64_t>(std::min<int64_t>(to_fill_gpu, roomy))));
    parts = std::min(tuning.parts.value_or(std::max(parts, tuning.level ? 2 : 1)), kLargestCluster);
  }
  // Only half a multiprocessor each lets the largest cluster run on every Hopper card.
  const bool fits = ceil_div(bytes, parts) <= (parts > kPortableCluster ? room / 2 : room);
  require_supported(fits || tuning.level.value_or(Level::kGrid) == Level::kGrid, "option softmax.level keeps ", bytes,
                    " bytes of rows in shared memory, where they do not fit; use auto");
  plan.two_passes = !fits || tuning.level == Level::kGrid;
  plan.ladder.cluster = !plan.two_passes && parts > 1;
  const int64_t slices = std::max<int64_t>(ceil_div(bytes, tuning.tile_bytes.value_or(kPackedTileBytes)), 1);
  plan.ladder.parts = plan.two_passes ? static_cast<int>(std::min<int64_t>(slices, INT32_MAX)) : parts;
}

SoftmaxPlan plan_contiguous(const Recipe& recipe, const FullLayout& layout, const DeviceProperties& device,
                            const Tuning& tuning) {
  const int element_bytes = size_of(recipe.dtype);
  const int64_t rows = std::max<int64_t>(layout.bounds.outputs, 1);
  const int64_t length = std::max<int64_t>(layout.bounds.run_length, 1);
  SoftmaxPlan plan;
  Ladder& ladder = plan.ladder;
  split_rows(plan, length * element_bytes, rows, device, tuning);
  plan.slice = static_cast<int>(
      ladder.parts == 1 ? length : round_up(ceil_div(length, ladder.parts), kStageLineBytes / element_bytes));
  const int bytes = plan.slice * element_bytes;

  // Few rows get more threads each, to finish sooner.
  const int64_t spare =
      std::min<int64_t>(device.multiprocessors * kSoftmaxThreads / (rows * ladder.parts), bytes / (2 * kVectorBytes));
  const int wanted = power_of_two_above(std::max<int64_t>(ceil_div(bytes, kBytesPerThread), spare), kUsualThreads);
  ladder.team = forced_team(tuning, kSoftmaxThreads).value_or(wanted);
  const int threads = std::min(tuning.threads.value_or(128), kSoftmaxThreads);
  const auto fitting = static_cast<unsigned>(kUsualSliceBytes / 2 / stage_bytes(bytes));
  ladder.teams = std::max(std::min(threads / ladder.team, static_cast<int>(std::bit_floor(fitting))), 1);
  ladder.team = std::max(ladder.team, kWarp / ladder.teams);
  ladder.outputs_per_block = ladder.teams;

  plan.packed = ladder.parts == 1 && ladder.teams > 1 && layout.packed(kInput) && layout.packed(kFirst);
  if (plan.packed) {
    const int64_t tile_rows = std::min<int64_t>(
        {tuning.tile_bytes.value_or(kPackedTileBytes) / bytes, rows / (4 * device.multiprocessors), kMostPackedRows});
    ladder.outputs_per_block *= std::max(static_cast<int>(tile_rows / ladder.teams), 1);
  }
  plan.stage_bytes = static_cast<int>(stage_bytes(int64_t{bytes} * (plan.packed ? ladder.outputs_per_block : 1)));
  ladder.shared_bytes = plan.stage_bytes * (plan.packed ? 1 : ladder.teams);
  return plan;
}

SoftmaxPlan plan_strided(const Recipe& recipe, const FullLayout& layout, const DeviceProperties& device,
                         const Tuning& tuning) {
  const int element_bytes = size_of(recipe.dtype);
  const int64_t rows = std::max<int64_t>(layout.bounds.outputs, 1);
  const int64_t length = std::max<int64_t>(layout.bounds.run_length, 1);
  const int64_t batches =
      ceil_div(length, batch_items(Kernel::kStrided, Family::kRescaled, element_bytes, recipe.wide()));
  SoftmaxPlan plan{.contiguous = false, .ladder = {.along_x = false}};
  Ladder& ladder = plan.ladder;

  // Narrow tiles hold longer columns, but a tile narrower than two sectors wastes bandwidth.
  const int narrowest = outputs_are_adjacent(layout) ? 64 / element_bytes : 1;
  const int threads = std::min(tuning.threads.value_or(kUsualThreads), kSoftmaxThreads);
  const int wanted = power_of_two_above(ceil_div(batches, 2), threads / power_of_two_above(rows, narrowest));
  ladder.team = forced_team(tuning, threads).value_or(wanted);
  const int64_t fitting = std::max<int64_t>(kUsualSliceBytes / (length * element_bytes), narrowest);
  ladder.teams = static_cast<int>(std::min<int64_t>({threads / ladder.team, rows, fitting}));
  ladder.outputs_per_block = ladder.teams;

  split_rows(plan, length * element_bytes * ladder.teams, ceil_div(rows, ladder.teams), device, tuning);
  plan.slice = static_cast<int>(ceil_div(length, ladder.parts));
  plan.stage_bytes = plan.two_passes ? 0 : round_up(plan.slice * element_bytes * ladder.teams, kVectorBytes);
  ladder.shared_bytes = plan.stage_bytes;
  return plan;
}

}  // namespace

SoftmaxPlan plan_softmax(const Recipe& recipe, const FullLayout& layout, const DeviceProperties& device,
                         const Tuning& tuning) {
  require_cluster_if_forced(tuning, device);
  const bool contiguous = layout.contiguous_runs(kInput) && layout.contiguous_runs(kFirst);
  SoftmaxPlan plan =
      contiguous ? plan_contiguous(recipe, layout, device, tuning) : plan_strided(recipe, layout, device, tuning);
  Ladder& ladder = plan.ladder;
  // A normaliser is the size of a state.
  const int states = ladder.team * ladder.teams + (contiguous ? ladder.outputs_per_block : 0);
  ladder.shared_bytes += states * state_bytes(Family::kRescaled, recipe.wide());
  count_blocks(ladder, layout.bounds.outputs);
  return plan;
}

}  // namespace gpuprim::reduce
