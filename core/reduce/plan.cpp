#include "reduce/plan.hpp"

#include <algorithm>
#include <bit>

#include "runtime/arithmetic.hpp"

namespace gpuprim::reduce {
namespace {

// Enough to pay for a thread's set-up and its share of the ladder.
constexpr int kBatchesPerThread = 4;
constexpr int kColumnBatchesPerThread = 12;
constexpr int kWeightedBatchesPerThread = 16;
constexpr int kLongestShortRowBytes = 2048;
constexpr int kUsualShortRowBytes = 1024;
constexpr int kUsualShortColumn = 128;
constexpr int64_t kLeastBlocksInWaves = 4096;
constexpr int64_t kMostSplitBlocks = 16384;
constexpr int kForcedParts = 4;

int64_t row_bytes(const Recipe& recipe, const FullLayout& layout) {
  return layout.bounds.run_length * size_of(recipe.dtype);
}

bool columns_are_vectors(const Recipe& recipe, const FullLayout& layout) {
  return outputs_form_vectors(layout, kInput, recipe.input, size_of(recipe.dtype), kColumnsPerThread);
}

bool has_block_rows_kernel(const Recipe& recipe) {
  constexpr std::array kOperators{Operator::kSum, Operator::kSumOfSquares, Operator::kMin,
                                  Operator::kMax, Operator::kArgMin,       Operator::kArgMax};
  const bool built = is_floating(recipe.dtype) ? std::ranges::count(kOperators, recipe.op) > 0
                                               : has_integer_block_rows(recipe.op) && size_of(recipe.dtype) != 2;
  return built && !recipe.wide() && !recipe.skip_nan && !recipe.accumulate;
}

bool can_serve(Kernel kernel, const Recipe& recipe, const FullLayout& layout, const Tuning& tuning) {
  const Family family = recipe.family();
  const bool common = is_common(family, size_of(recipe.dtype), recipe.wide());
  switch (kernel) {
    case Kernel::kRows:
      return family != Family::kWeighted && layout.contiguous_runs(kInput) && layout.single_runs() &&
             layout.kept.count == 1 && tuning.level != Level::kCluster;
    case Kernel::kBlockRows:
      return can_serve(Kernel::kRows, recipe, layout, {}) && has_block_rows_kernel(recipe) &&
             tuning.level.value_or(Level::kBlock) >= Level::kBlock;
    case Kernel::kRuns:
      return common && layout.contiguous_runs(kInput);
    case Kernel::kShortRows:
      return family != Family::kWeighted && layout.packed(kInput) && layout.bounds.run_length > 0 &&
             row_bytes(recipe, layout) <= kLongestShortRowBytes && tuning.level.value_or(Level::kWarp) <= Level::kWarp;
    case Kernel::kColumns:
      return common;
    case Kernel::kShortColumns:
      return common && layout.single_runs() && layout.bounds.run_length <= INT16_MAX &&
             tuning.level.value_or(Level::kThread) == Level::kThread;
    default:
      return true;
  }
}

Kernel choose_kernel(const Recipe& recipe, const FullLayout& layout, const Tuning& tuning) {
  const auto serves = [&](Kernel kernel) { return can_serve(kernel, recipe, layout, tuning); };
  if (tuning.kernel) {
    require_supported(serves(*tuning.kernel),
                      "option reduce.kernel forces a kernel that cannot take this dtype, layout or level; use auto");
    return *tuning.kernel;
  }
  const int64_t bytes = row_bytes(recipe, layout);
  if (serves(Kernel::kShortRows) && bytes <= kUsualShortRowBytes) return Kernel::kShortRows;
  if (bytes >= kRowVectors * kVectorBytes) {
    if (serves(Kernel::kRows)) return Kernel::kRows;
    if (serves(Kernel::kRuns)) return Kernel::kRuns;
  }
  if (serves(Kernel::kShortColumns) && layout.bounds.run_length <= kUsualShortColumn &&
      layout.bounds.outputs >= layout.bounds.run_length * kTeamThreads * kColumnsPerThread * 4) {
    return Kernel::kShortColumns;
  }
  const bool fills_warps = layout.bounds.outputs >= kWarp * kColumnsPerThread || columns_are_vectors(recipe, layout);
  return serves(Kernel::kColumns) && outputs_are_adjacent(layout) && fills_warps ? Kernel::kColumns : Kernel::kStrided;
}

DensePlan plan_short_rows(const Recipe& recipe, const FullLayout& layout, const DeviceProperties& device,
                          const Tuning& tuning) {
  constexpr int kBytesPerLane = 128;
  const int tile_bytes = (layout.bounds.run_length <= kFewItems ? 8 : 16) << 10;
  const int bytes = static_cast<int>(row_bytes(recipe, layout));
  const int64_t rows = layout.bounds.outputs;
  // Few rows get more lanes each, to finish sooner.
  const int64_t spare = std::min<int64_t>(device.multiprocessors * kTeamThreads / std::max<int64_t>(rows, 1),
                                          bytes / (kRowVectors * kVectorBytes));
  Ladder ladder;
  ladder.team = forced_team(tuning, kWarp)
                    .value_or(power_of_two_above(std::max<int64_t>(ceil_div(bytes, kBytesPerLane), spare), kWarp));
  const int most_teams = static_cast<int>(std::bit_floor<unsigned>(kWarp * kLongestShortRowBytes / bytes));
  ladder.teams = std::min(std::min(tuning.threads.value_or(128), kTeamThreads) / ladder.team, most_teams);
  const int64_t rounds_to_fill_gpu = rows / (ladder.teams * 4 * device.multiprocessors);
  const int64_t rounds = std::min<int64_t>(tuning.tile_bytes.value_or(tile_bytes) / (ladder.teams * bytes),
                                           tuning.tile_bytes ? INT32_MAX : rounds_to_fill_gpu);
  ladder.outputs_per_block = ladder.teams * std::max(static_cast<int>(rounds), 1);
  ladder.shared_bytes = static_cast<int>(stage_bytes(int64_t{ladder.outputs_per_block} * bytes));
  count_blocks(ladder, rows);
  return {.kernel = Kernel::kShortRows, .ladder = ladder};
}

DensePlan plan_short_columns(const FullLayout& layout, const Tuning& tuning) {
  Ladder ladder{.teams = std::min(tuning.threads.value_or(kTeamThreads), kTeamThreads), .along_x = false};
  ladder.outputs_per_block = ladder.teams * kColumnsPerThread;
  count_blocks(ladder, layout.bounds.outputs);
  return {.kernel = Kernel::kShortColumns, .ladder = ladder};
}

// What the shape of a team is chosen from.
struct Demand {
  int64_t teams;    // In the whole problem.
  int64_t batches;  // Per team.
  int64_t threads;  // That one team should get.
  int largest_block;
};

void shape_teams_along_x(Ladder& ladder, const Demand& demand, int coalescing_lanes, const Tuning& tuning) {
  const int64_t wanted = std::max(demand.threads, std::min<int64_t>(demand.batches, coalescing_lanes));
  ladder.team = forced_team(tuning, demand.largest_block).value_or(power_of_two_above(wanted, demand.largest_block));
  ladder.teams = std::max(
      {1, kWarp / ladder.team,
       power_of_two_above(demand.teams, std::min(tuning.threads.value_or(128), demand.largest_block) / ladder.team)});
}

void shape_teams_along_y(Ladder& ladder, const Demand& demand, int coalescing_lanes, const Tuning& tuning) {
  // Taking every column keeps a narrow matrix's loads contiguous across its rows.
  const int width = demand.teams < 2 * coalescing_lanes ? static_cast<int>(demand.teams) : coalescing_lanes;
  const int64_t threads = demand.teams > width ? power_of_two_above(demand.threads, kTeamThreads) : demand.threads;
  const int64_t wanted = std::min<int64_t>(threads, std::max(demand.largest_block / width, 2));
  ladder.team = forced_team(tuning, demand.largest_block).value_or(static_cast<int>(wanted));
  const int room = demand.largest_block / ladder.team;
  ladder.teams = static_cast<int>(std::min<int64_t>(demand.teams, room > kWarp ? room / kWarp * kWarp : room));
  if (demand.teams == width && width <= room) ladder.teams = width;
}

// Some multiprocessors get less bandwidth than others, which only several waves of smaller blocks even out.
int64_t usual_parts(const DensePlan& plan, const Demand& demand, int64_t tiles, int64_t resident_blocks) {
  const int team = plan.ladder.team;
  const int64_t wanted = ceil_div(demand.threads, team);
  const int64_t chunks = demand.batches / team;
  if (plan.kernel == Kernel::kBlockRows) {
    // Without enough for waves, few blocks: they meet in one round, and leave room for the next kernel to start.
    if (chunks * tiles < kLeastBlocksInWaves) return std::min(wanted, ceil_div(kTeamThreads, tiles));
    return std::clamp(chunks * tiles / 2, kLeastBlocksInWaves, kMostSplitBlocks) / tiles;
  }
  const int64_t in_waves = std::min(chunks / 8, kMostSplitBlocks / tiles);
  const bool waves = plan.kernel <= Kernel::kRuns && 2 * in_waves * tiles >= 5 * resident_blocks;
  return waves ? in_waves : std::min(wanted, resident_blocks / tiles);
}

void split_across_blocks(DensePlan& plan, const Demand& demand, int state_size, int64_t resident_threads,
                         const Tuning& tuning) {
  Ladder& ladder = plan.ladder;
  const int64_t tiles = ceil_div(demand.teams, ladder.teams);
  int64_t parts = usual_parts(plan, demand, tiles, resident_threads / round_up(ladder.team * ladder.teams, kWarp));
  if (tuning.level) parts = *tuning.level > Level::kBlock ? std::max<int64_t>(parts, kForcedParts) : 1;
  if (tuning.parts) parts = *tuning.parts;
  ladder.cluster = tuning.level == Level::kCluster;
  const int64_t slots_per_part = tiles * ladder.teams * (state_size / 4);
  const int64_t most = ladder.cluster ? kLargestCluster : (ladder.team > 1 ? kMostGridSlots / slots_per_part : 1);
  ladder.parts = static_cast<int>(std::max<int64_t>(std::min(parts, most), 1));
  if (!ladder.cluster && ladder.parts > 1) plan.slots = slots_per_part * ladder.parts;
}

Crews form_crews(const FullLayout& layout, const Ladder& ladder, int64_t batches_per_run) {
  const int64_t runs = layout.bounds.runs;
  const bool run_is_finest = layout.run.strides[kInput] <= layout.runs.axes[0].strides[kInput];
  Crews crews;
  if (runs == 1) {
    crews.lanes = ladder.team;
  } else if (ladder.along_x && run_is_finest) {
    crews.lanes = power_of_two_above(batches_per_run, ladder.team);
  }
  crews.lane_bits = static_cast<int>(std::bit_width<unsigned>(crews.lanes - 1));
  crews.per_team = ladder.team / crews.lanes;

  // The arrangement in which the busiest crew has the fewest chunks; of equals, the one that spans the most runs.
  const int64_t total = int64_t{crews.per_team} * ladder.parts;
  const int64_t chunks = ceil_div(batches_per_run, crews.lanes);
  const auto busiest = [&](int64_t across) { return ceil_div(runs, across) * ceil_div(chunks, total / across); };
  int64_t best = std::clamp<int64_t>(runs, 1, total);
  for (int64_t across = best / 2; across > 0; across /= 2) {
    if (busiest(across) < busiest(best)) best = across;
  }
  crews.across_runs = static_cast<unsigned>(best);
  crews.along_run = static_cast<unsigned>(total / best);
  return crews;
}

DensePlan plan_teams(Kernel kernel, const Recipe& recipe, const FullLayout& layout, const DeviceProperties& device,
                     const Tuning& tuning) {
  const Extents& bounds = layout.bounds;
  const Family family = recipe.family();
  const bool columns = kernel == Kernel::kColumns;
  const int per_thread = columns ? kColumnsPerThread : 1;
  const bool vector_runs = kernel <= Kernel::kRuns;
  const int64_t resident_threads =
      int64_t{device.multiprocessors} * kTeamThreads * team_blocks(kernel, family, recipe.wide());
  const int64_t batches_per_run =
      ceil_div(bounds.run_length, batch_items(kernel, family, size_of(recipe.dtype), recipe.wide()));

  Demand demand{.teams = std::max<int64_t>(ceil_div(bounds.outputs, per_thread), 1),
                .batches = std::max<int64_t>(bounds.runs * batches_per_run, 1),
                .largest_block = std::min(tuning.threads.value_or(kTeamThreads), kTeamThreads)};
  const int batches_each =
      family == Family::kWeighted ? kWeightedBatchesPerThread : (columns ? kColumnBatchesPerThread : kBatchesPerThread);
  demand.threads =
      std::clamp<int64_t>(std::max(demand.batches / batches_each, resident_threads / demand.teams), 1, demand.batches);

  // A thread's vector of columns makes its stores sparse, which shows when there are few rows.
  const bool vectors = columns && columns_are_vectors(recipe, layout) &&
                       (bounds.runs * bounds.run_length >= kWarp || bounds.outputs < kWarp * kColumnsPerThread);
  DensePlan plan{.kernel = kernel, .vector_loads = vectors};
  Ladder& ladder = plan.ladder;
  ladder.along_x = vector_runs || (!columns && !outputs_are_adjacent(layout));
  if (kernel == Kernel::kBlockRows) {
    ladder.team = kTeamThreads;
  } else if (ladder.along_x) {
    shape_teams_along_x(ladder, demand, vector_runs ? 8 : kWarp, tuning);
  } else {
    shape_teams_along_y(ladder, demand, vectors && size_of(recipe.dtype) == 4 ? 16 : kWarp, tuning);
  }
  const int state_size = per_thread * state_bytes(family, recipe.wide());
  split_across_blocks(plan, demand, state_size, resident_threads, tuning);
  // A cluster's blocks meet sooner than a grid's, which shows when there is little else to do.
  if (kernel == Kernel::kBlockRows && device.hopper && !tuning.level && ladder.parts > 1 &&
      ladder.parts <= kLargestCluster && demand.teams * ladder.parts <= device.multiprocessors / 2) {
    ladder.cluster = true;
    plan.slots = 0;
  }
  plan.crews = form_crews(layout, ladder, batches_per_run);
  ladder.outputs_per_block = ladder.teams * per_thread;
  if (kernel >= Kernel::kRuns) ladder.shared_bytes = ladder.team * ladder.teams * state_size;
  count_blocks(ladder, bounds.outputs);
  return plan;
}

}  // namespace

Level Ladder::level() const {
  if (parts > 1) return cluster ? Level::kCluster : Level::kGrid;
  if (team == 1) return Level::kThread;
  return team < kWarp ? Level::kLanes : (team == kWarp ? Level::kWarp : Level::kBlock);
}

int power_of_two_above(int64_t value, int limit) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(std::max<int64_t>(std::min<int64_t>(value, limit), 1))));
}

bool outputs_are_adjacent(const FullLayout& layout) {
  const auto distance = [](const Axis<kAllTensors>& axis) {
    return axis.size > 1 && axis.strides[kInput] > 0 ? axis.strides[kInput] : INT64_MAX;
  };
  return distance(layout.kept.axes[0]) < std::min(distance(layout.run), distance(layout.runs.axes[0]));
}

bool outputs_form_vectors(const FullLayout& layout, int tensor, const void* data, int element_bytes, int width) {
  const auto aligned = [=](const Axis<kAllTensors>& axis) { return axis.strides[tensor] % width == 0; };
  const Axis<kAllTensors>& inner = layout.kept.axes[0];
  return inner.strides[tensor] == 1 && inner.size % width == 0 && aligned(layout.run) &&
         reinterpret_cast<uintptr_t>(data) / element_bytes % width == 0 &&
         std::all_of(layout.kept.axes + 1, layout.kept.axes + layout.kept.count, aligned) &&
         std::all_of(layout.runs.axes, layout.runs.axes + layout.runs.count, aligned);
}

std::optional<int> forced_team(const Tuning& tuning, int largest) {
  if (tuning.team) return std::min(*tuning.team, largest);
  if (!tuning.level) return std::nullopt;
  constexpr std::array kTeams{1, 8, kWarp, 128, 64, 64};
  return std::min(kTeams.at(static_cast<size_t>(*tuning.level)), largest);
}

void require_cluster_if_forced(const Tuning& tuning, const DeviceProperties& device) {
  require_supported(device.hopper || tuning.level != Level::kCluster,
                    "the level option is cluster, which needs Hopper and portable=false; use auto");
}

// There is always a block, since it is what reports a bad length.
void count_blocks(Ladder& ladder, int64_t outputs) {
  const int64_t tiles = std::max<int64_t>(ceil_div(outputs, ladder.outputs_per_block), 1);
  require_supported(tiles <= INT32_MAX / ladder.parts, "the input has ", outputs,
                    " rows, more than one launch can take; split it along an axis that is not reduced");
  ladder.blocks = tiles * ladder.parts;
}

DensePlan plan_dense(const Recipe& recipe, const FullLayout& layout, const DeviceProperties& device,
                     const Tuning& tuning) {
  require_cluster_if_forced(tuning, device);
  const Kernel kernel = choose_kernel(recipe, layout, tuning);
  if (kernel == Kernel::kShortRows) return plan_short_rows(recipe, layout, device, tuning);
  if (kernel == Kernel::kShortColumns) return plan_short_columns(layout, tuning);
  const DensePlan plan = plan_teams(kernel, recipe, layout, device, tuning);
  if (!tuning.kernel && kernel == Kernel::kRows && plan.ladder.team == kTeamThreads &&
      can_serve(Kernel::kBlockRows, recipe, layout, tuning)) {
    return plan_teams(Kernel::kBlockRows, recipe, layout, device, tuning);
  }
  return plan;
}

SegmentPlan plan_segments(const SegmentedProblem& problem, const DeviceProperties& device, const Tuning& tuning) {
  constexpr int kLeastStepsPerWarp = 128;
  constexpr int kLongestScannedMean = 24;
  constexpr int kLeastLongMean = 1024;
  constexpr int kLeastWarpsPerBlock = 8;
  const Recipe& recipe = problem.recipe;
  const bool can_scan = scan_term_bytes(recipe.family(), recipe.wide(), !is_floating(recipe.dtype)) > 0 &&
                        recipe.op != Operator::kMinMax && !(recipe.family() == Family::kMoments && recipe.skip_nan);
  const bool mostly_short = problem.items / kLongestScannedMean < problem.segments.size;
  SegmentPlan plan{
      tuning.segment_kernel.value_or(can_scan && mostly_short ? SegmentKernel::kScan : SegmentKernel::kTeams)};
  const bool scans = plan.kernel == SegmentKernel::kScan;
  require_supported(can_scan || !scans,
                    "option segmented_reduce.kernel is scan, which cannot take this operator and dtype; use auto");
  plan.closing_shift = scans ? 3 : 4;
  // The fewer segments there are, the less they can move a stretch from where it is guessed to lie.
  plan.warm_bytes = (problem.items / kLeastLongMean < problem.segments.size ? 1 : 2) * kSegmentWindowBytes;

  const SegmentWarps each =
      segment_warps(plan.kernel, recipe.family(), size_of(recipe.dtype), recipe.wide(), !is_floating(recipe.dtype));
  const int warp_bytes = each.shared_bytes + kMostSegmentPieceBytes;
  const int most_warps = std::min(each.most, device.shared_bytes_per_block / warp_bytes);
  const int64_t warps = std::max<int64_t>(ceil_div(problem.items / 4 + problem.segments.size, kLeastStepsPerWarp), 1);
  const int64_t blocks = std::min<int64_t>(ceil_div(warps, kLeastWarpsPerBlock), device.multiprocessors);
  plan.warps = static_cast<int>(
      std::min<int64_t>(tuning.threads ? *tuning.threads / kWarp : ceil_div(warps, blocks), most_warps));
  plan.blocks = std::min(tuning.parts.value_or(static_cast<int>(blocks)), kMostSegmentBlocks);
  plan.shared_bytes = plan.warps * warp_bytes;
  return plan;
}

}  // namespace gpuprim::reduce
