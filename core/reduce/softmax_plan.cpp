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
constexpr int kTwoSectorsBytes = 64;
// Larger slices arrive sooner through shared memory than in registers.
constexpr int kLargestHeldSliceBytes = 32 << 10;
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

// Whether the output has the input's dtype, and each of its rows starts at the same place within a vector.
bool rows_share_vectors(const Recipe& recipe, const FullLayout& layout) {
  const auto apart = reinterpret_cast<uintptr_t>(recipe.input) - reinterpret_cast<uintptr_t>(recipe.first.data);
  return recipe.first.dtype == recipe.dtype && apart % kVectorBytes == 0 &&
         std::all_of(layout.kept.axes, layout.kept.axes + layout.kept.count, [&](const Axis<kAllTensors>& axis) {
           return (axis.strides[kInput] - axis.strides[kFirst]) * size_of(recipe.dtype) % kVectorBytes == 0;
         });
}

std::optional<SoftmaxPlan> plan_registers(const Recipe& recipe, const FullLayout& layout,
                                          const DeviceProperties& device, const Tuning& tuning) {
  const int64_t length = std::max<int64_t>(layout.bounds.run_length, 1);
  const int64_t threads = ceil_div(length, kSoftmaxHeldItems);
  const int most_parts = device.hopper ? kLargestCluster : 1;
  if (recipe.wide() || !rows_share_vectors(recipe, layout) || threads > most_parts * kSoftmaxThreads)
    return std::nullopt;
  const int64_t rows = std::max<int64_t>(layout.bounds.outputs, 1);
  const int64_t to_fill_gpu =
      std::min<int64_t>({device.multiprocessors / rows, threads / kUsualThreads, kPortableCluster});
  SoftmaxPlan plan{.kernel = SoftmaxKernel::kRegisters};
  Ladder& ladder = plan.ladder;
  ladder.parts = static_cast<int>(
      std::clamp<int64_t>(tuning.parts.value_or(to_fill_gpu), ceil_div(threads, kSoftmaxThreads), most_parts));
  ladder.cluster = ladder.parts > 1;
  plan.slice = static_cast<int>(round_up(ceil_div(length, ladder.parts), kStageLineBytes / size_of(recipe.dtype)));
  ladder.team = round_up(ceil_div(plan.slice, kSoftmaxHeldItems), kWarp);
  return plan;
}

// A length on the device must not end the rows within a vector.
bool rows_form_vectors(const Recipe& recipe, const FullLayout& layout) {
  const int element_bytes = size_of(recipe.dtype);
  const int width = kVectorBytes / element_bytes;
  const bool cut = layout.length.variable != nullptr && layout.leading == Leading::kOutputs;
  return recipe.first.dtype == recipe.dtype && (!cut || layout.per_length % width == 0) &&
         outputs_form_vectors(layout, kInput, recipe.input, element_bytes, width) &&
         outputs_form_vectors(layout, kFirst, recipe.first.data, element_bytes, width);
}

SoftmaxPlan plan_short_columns(const Recipe& recipe, const FullLayout& layout) {
  constexpr int kThreads = 128;
  return {.kernel = SoftmaxKernel::kShortColumns,
          .ladder = {.teams = kThreads,
                     .along_x = false,
                     .outputs_per_block = kThreads * kVectorBytes / size_of(recipe.dtype)},
          .slice = static_cast<int>(layout.bounds.run_length)};
}

SoftmaxPlan plan_strided(SoftmaxKernel kernel, const Recipe& recipe, const FullLayout& layout,
                         const DeviceProperties& device, const Tuning& tuning) {
  const int element_bytes = size_of(recipe.dtype);
  const int64_t rows = std::max<int64_t>(layout.bounds.outputs, 1);
  const int64_t length = std::max<int64_t>(layout.bounds.run_length, 1);
  const int64_t batches =
      ceil_div(length, batch_items(Kernel::kStrided, Family::kRescaled, element_bytes, recipe.wide()));
  SoftmaxPlan plan{.kernel = kernel, .ladder = {.along_x = false}};
  Ladder& ladder = plan.ladder;

  // Narrow tiles hold longer columns, but a tile narrower than two sectors wastes bandwidth.
  // Unaligned tiles share their outer sectors, so they grow to a line, or a warp's items, while a cluster holds them.
  const bool widen = kernel == SoftmaxKernel::kStrided && device.hopper &&
                     length * kStageLineBytes <= kPortableCluster * kUsualSliceBytes;
  const int tile_width = widen ? kStageLineBytes : kTwoSectorsBytes;
  const int narrowest = outputs_are_adjacent(layout) ? std::min(tile_width / element_bytes, kWarp) : 1;
  // Blocks of short rows have little to do between their barriers, which many small ones hide better.
  const int usual_threads = batches <= 2 && kernel == SoftmaxKernel::kColumns ? 2 * kWarp : kUsualThreads;
  const int threads = std::min(tuning.threads.value_or(usual_threads), kSoftmaxThreads);
  const int wanted = power_of_two_above(ceil_div(batches, 2), threads / power_of_two_above(rows, narrowest));
  const int width = kernel == SoftmaxKernel::kColumns ? kVectorBytes / element_bytes : 1;
  ladder.team = std::min(forced_team(tuning, threads).value_or(wanted), threads / width);
  const int64_t fitting =
      tuning.team ? rows : std::max<int64_t>(kUsualSliceBytes / (length * element_bytes), narrowest);
  ladder.teams = static_cast<int>(std::min<int64_t>({threads / ladder.team, rows, fitting}));
  if (width > 1) ladder.teams = std::max(ladder.teams / width, 1) * width;
  ladder.outputs_per_block = ladder.teams;

  split_rows(plan, length * element_bytes * ladder.teams, ceil_div(rows, ladder.teams), device, tuning);
  plan.slice = static_cast<int>(ceil_div(length, ladder.parts));
  plan.stage_bytes =
      plan.two_passes && width == 1 ? 0 : round_up(plan.slice * element_bytes * ladder.teams, kVectorBytes);
  ladder.shared_bytes = plan.stage_bytes;
  return plan;
}

SoftmaxPlan plan_kernel(const Recipe& recipe, const FullLayout& layout, const DeviceProperties& device,
                        const Tuning& tuning) {
  const auto allowed = [&](SoftmaxKernel kernel) { return tuning.softmax_kernel.value_or(kernel) == kernel; };
  // The kernels that hold rows in registers have one shape, which these options cannot change.
  const bool shaped = tuning.level || tuning.team || tuning.threads || tuning.tile_bytes;
  if (layout.contiguous_runs(kInput) && layout.contiguous_runs(kFirst)) {
    const Extents& bounds = layout.bounds;
    const bool one_wave =
        bounds.run_length >= kWarp * kSoftmaxHeldItems / 2 &&
        bounds.outputs * bounds.run_length <= device.multiprocessors * kSoftmaxThreads * kSoftmaxHeldItems;
    if (allowed(SoftmaxKernel::kRegisters) && !shaped && (tuning.softmax_kernel || one_wave)) {
      const auto plan = plan_registers(recipe, layout, device, tuning);
      if (plan && (tuning.softmax_kernel || plan->slice * size_of(recipe.dtype) <= kLargestHeldSliceBytes))
        return *plan;
    }
    if (allowed(SoftmaxKernel::kRows)) return plan_contiguous(recipe, layout, device, tuning);
  }
  if (rows_form_vectors(recipe, layout)) {
    const bool few_items = layout.bounds.run_length <= kLongestSoftmaxShortColumn;
    if (allowed(SoftmaxKernel::kShortColumns) && few_items && !shaped && !tuning.parts)
      return plan_short_columns(recipe, layout);
    if (allowed(SoftmaxKernel::kColumns)) return plan_strided(SoftmaxKernel::kColumns, recipe, layout, device, tuning);
  }
  require_supported(allowed(SoftmaxKernel::kStrided),
                    "option softmax.kernel forces a kernel that cannot take this problem or these options; use auto");
  return plan_strided(SoftmaxKernel::kStrided, recipe, layout, device, tuning);
}

}  // namespace

SoftmaxPlan plan_softmax(const Recipe& recipe, const FullLayout& layout, const DeviceProperties& device,
                         const Tuning& tuning) {
  require_cluster_if_forced(tuning, device);
  SoftmaxPlan plan = plan_kernel(recipe, layout, device, tuning);
  Ladder& ladder = plan.ladder;
  // A normaliser is the size of a state.
  const int states =
      plan.kernel == SoftmaxKernel::kShortColumns ? 0 : ladder.team * ladder.teams + ladder.outputs_per_block;
  ladder.shared_bytes += states * state_bytes(Family::kRescaled, recipe.wide());
  count_blocks(ladder, layout.bounds.outputs);
  return plan;
}

}  // namespace gpuprim::reduce
