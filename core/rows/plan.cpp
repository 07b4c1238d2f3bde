#include "rows/plan.hpp"

#include <algorithm>

#include "runtime/error.hpp"
#include "tile_copy/vectors.hpp"

namespace gpuprim::rows {
namespace {

constexpr int kPipelinedBytesPerWarp = 8 << 10;
// The grid for a length that only the GPU knows: enough to balance a full batch, and cheap to launch for an empty one.
constexpr int kWavesForUnknownLength = 4;

int alignment_of_rows(const Tensor& tensor) { return widest_word(tensor.address | leading_stride(tensor)); }

Method choose_method(const Problem& problem, int word_bytes, const DeviceProperties& device) {
  // Shifting costs partial stores at both ends of a row, which pays once it replaces enough narrow words. Those cost
  // more in a table, where no neighbouring row completes the sector.
  const int64_t words = problem.row_bytes / word_bytes;
  if (word_bytes <= 4 && words >= (problem.gathers() ? 24 : 96)) return Method::kShifted;

  // A pipeline spends nothing on a row that loses, but gives each row to a single warp.
  const bool may_lose_much = problem.operation == Operation::kScatterLastWins && words >= kWarpLanes;
  const int64_t warps = device.multiprocessors * device.threads_per_multiprocessor / kWarpLanes;
  const bool fills_gpu = problem.row_bytes <= kPipelinedBytesPerWarp &&
                         problem.length.bound * problem.row_bytes >= warps * kPipelinedBytesPerWarp;
  return word_bytes == kVectorBytes && may_lose_much && fills_gpu ? Method::kStages4 : Method::kRegisters;
}

void cut_into_pieces(Plan& plan, const Problem& problem) {
  const int bytes = plan.slab_row_bytes;
  const auto lanes_for = [&](int budget) { return std::clamp(budget / bytes, 1, kWarpLanes); };
  switch (plan.method) {
    case Method::kRegisters:
      plan.pieces_per_row = bytes / plan.word_bytes;
      plan.pieces_per_warp = kWarpLanes * kWordsPerThread;
      break;
    case Method::kShifted:
      plan.pieces_per_row = static_cast<int>(vectors_touched(bytes, alignment_of_rows(problem.destination())));
      plan.pieces_per_warp = kWarpLanes * kShiftedVectorsPerThread;
      break;
    case Method::kBulk:
      plan.pieces_per_row = ceil_div(bytes, kBulkBytesPerWarp);
      plan.pieces_per_warp = lanes_for(kBulkBytesPerWarp);
      break;
    default:
      plan.pieces_per_row = 1;
      plan.pieces_per_warp = lanes_for(kPipelinedBytesPerWarp);
  }
}

void size_grid(Plan& plan, const Problem& problem, const DeviceProperties& device, std::optional<int> occupancy) {
  const int warps = ceil_div(plan.slab_rows * plan.pieces_per_row, plan.pieces_per_warp);
  // A small batch gets small blocks, so that it still spreads over the whole GPU.
  const int warps_per_block = std::clamp(warps / device.multiprocessors, 1, kMaxThreads / kWarpLanes);
  plan.threads = warps_per_block * kWarpLanes;
  plan.blocks = ceil_div(warps, warps_per_block);
  const auto limit_to = [&](int percent) {
    const int per_multiprocessor = ceil_div(device.threads_per_multiprocessor * percent, 100 * plan.threads);
    plan.blocks = std::min(plan.blocks, per_multiprocessor * device.multiprocessors);
  };
  if (problem.length.variable != nullptr) limit_to(100 * kWavesForUnknownLength);
  if (occupancy) limit_to(*occupancy);
}

}  // namespace

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Choices& choices) {
  const int word_bytes =
      widest_word(problem.row_bytes | alignment_of_rows(problem.table) | alignment_of_rows(problem.rows));
  Plan plan{choices.method.value_or(choose_method(problem, word_bytes, device)), word_bytes};
  const bool any_alignment = plan.method == Method::kRegisters || plan.method == Method::kShifted;
  require_supported(any_alignment || word_bytes == kVectorBytes, "the method ",
                    kMethodNames.at(static_cast<size_t>(plan.method)),
                    " needs rows whose size, addresses and strides are multiples of 16 bytes; use auto");
  require_supported(plan.method != Method::kBulk || device.hopper, "the method bulk needs Hopper; use auto");

  plan.slab_row_bytes = static_cast<int>(std::min(problem.row_bytes, kLongestRunBytes));
  cut_into_pieces(plan, problem);
  int64_t slab_rows = std::min(problem.length.bound, kMostVectors / plan.pieces_per_row);
  if (problem.operation == Operation::kScatterLastWins) slab_rows = std::min<int64_t>(slab_rows, kMostClaims);
  plan.slab_rows = static_cast<int>(slab_rows);
  size_grid(plan, problem, device, choices.occupancy);
  return plan;
}

}  // namespace gpuprim::rows
