// Maps a problem onto the ladder. Pure functions: no CUDA calls.
#pragma once

#include <optional>

#include "reduce/geometry.hpp"
#include "reduce/layout.hpp"
#include "runtime/device.hpp"

namespace gpuprim::reduce {

// Who computes one output. The first four are a team of 1, up to 31, 32, and more threads.
enum class Level : uint8_t { kThread, kLanes, kWarp, kBlock, kCluster, kGrid };

// What queue options have forced.
struct Tuning {
  std::optional<Kernel> kernel;
  std::optional<SegmentKernel> segment_kernel;
  std::optional<SoftmaxKernel> softmax_kernel;
  std::optional<Level> level;
  std::optional<int> threads;
  std::optional<int> team;
  std::optional<int> parts;
  std::optional<int> tile_bytes;
};

// A block is `teams` teams. The same team of `parts` consecutive blocks works on the same outputs.
struct Ladder {
  int team = 1;
  int teams = 1;
  int parts = 1;
  bool along_x =
      true;  // Neighbouring threads are in the same team, rather than at the same rank of neighbouring teams.
  bool cluster = false;
  int outputs_per_block = 1;
  int64_t blocks = 1;
  int shared_bytes = 0;

  Level level() const;
};

// The threads that share an output form crews of `lanes` neighbours, and the crews form a grid of runs by chunks.
struct Crews {
  int lanes = 1;
  int lane_bits = 0;  // Shifting a rank by this gives its crew.
  int per_team = 1;
  unsigned across_runs = 1;
  unsigned along_run = 1;
};

struct DensePlan {
  Kernel kernel = Kernel::kStrided;
  Ladder ladder;
  Crews crews;
  bool vector_loads = false;  // For the columns kernel.
  int64_t slots = 0;          // For grid_reduce.
};

struct SegmentPlan {
  SegmentKernel kernel = SegmentKernel::kTeams;
  int warps = 1;
  int blocks = 1;
  int shared_bytes = 0;
  int closing_shift = 0;
  int warm_bytes = 0;  // That each warp brings into L2 before it knows where its stretch lies.
};

struct SoftmaxPlan {
  SoftmaxKernel kernel = SoftmaxKernel::kRows;
  bool packed = false;      // A block stages its rows as one span.
  bool two_passes = false;  // A reduction comes first, and the blocks only normalise.
  Ladder ladder;
  int slice = 0;        // The items of a row that one block takes.
  int stage_bytes = 0;  // Of one span; of the whole block if the rows are not contiguous.

  Level level() const { return two_passes ? Level::kGrid : ladder.level(); }
};

DensePlan plan_dense(const Recipe& recipe, const FullLayout& layout, const DeviceProperties& device,
                     const Tuning& tuning);
SegmentPlan plan_segments(const SegmentedProblem& problem, const DeviceProperties& device, const Tuning& tuning);
SoftmaxPlan plan_softmax(const Recipe& recipe, const FullLayout& layout, const DeviceProperties& device,
                         const Tuning& tuning);

// Shared by the planners.
inline constexpr int kLargestCluster = 16;
int power_of_two_above(int64_t value, int limit);
// Whether neighbouring outputs lie closer together in the input than the items of one output.
bool outputs_are_adjacent(const FullLayout& layout);
// Whether the items of every `width` outputs lie side by side in `tensor`, as aligned vectors.
bool outputs_form_vectors(const FullLayout& layout, int tensor, const void* data, int element_bytes, int width);
// The team that the options force, if any, in a block that has room for `largest`.
std::optional<int> forced_team(const Tuning& tuning, int largest);
void require_cluster_if_forced(const Tuning& tuning, const DeviceProperties& device);
void count_blocks(Ladder& ladder, int64_t outputs);

}  // namespace gpuprim::reduce
