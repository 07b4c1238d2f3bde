// What each kernel file offers to the operations.
#pragma once

#include "reduce/plan.hpp"
#include "runtime/gpu_queue.hpp"

namespace gpuprim::reduce {

struct DenseLaunch {
  const Recipe& recipe;
  const FullLayout& layout;
  const DensePlan& plan;
  FaultWord faults;
  unsigned long long* slots;  // For grid_reduce.
};

// The argument of the kernels that walk a single run per output.
struct PlainParams {
  int parts;
  int outputs_per_block;
  bool cluster;
  unsigned long long* slots;
  FaultWord faults;
  Recipe recipe;
  Layout<kPlainTensors> layout;

  static PlainParams of(const DenseLaunch& launch) {
    const Ladder& ladder = launch.plan.ladder;
    return {ladder.parts,
            ladder.outputs_per_block,
            ladder.cluster,
            launch.slots,
            launch.faults,
            launch.recipe,
            narrowed<kPlainTensors>(launch.layout)};
  }
};

struct SegmentLaunch {
  const SegmentedProblem& problem;
  const SegmentPlan& plan;
  FaultWord faults;
  unsigned long long* slots;
};

struct SoftmaxLaunch {
  const Recipe& recipe;
  const FullLayout& layout;
  const SoftmaxPlan& plan;
  SoftmaxMode mode;
  FaultWord faults;
  const void* states;  // Every row's anchor and sum, after a first pass; else null.
};

inline LaunchShape shape_of(GpuQueue& queue, const Ladder& ladder) {
  return {.grid = dim3(static_cast<unsigned>(ladder.blocks)),
          .block = ladder.along_x ? dim3(ladder.team, ladder.teams) : dim3(ladder.teams, ladder.team),
          .shared_bytes = static_cast<size_t>(ladder.shared_bytes),
          .cluster = dim3(ladder.cluster ? ladder.parts : 1),
          .dependent = queue.dependent(true)};
}

void launch_rows(GpuQueue& queue, const DenseLaunch& launch);
void launch_block_rows(GpuQueue& queue, const DenseLaunch& launch);
void launch_runs(GpuQueue& queue, const DenseLaunch& launch);
void launch_short_rows(GpuQueue& queue, const DenseLaunch& launch);
void launch_columns(GpuQueue& queue, const DenseLaunch& launch);
void launch_short_columns(GpuQueue& queue, const DenseLaunch& launch);
void launch_strided(GpuQueue& queue, const DenseLaunch& launch);
void launch_weighted(GpuQueue& queue, const DenseLaunch& launch);
void launch_segment_teams(GpuQueue& queue, const SegmentLaunch& launch);
void launch_segment_scans(GpuQueue& queue, const SegmentLaunch& launch);
void launch_softmax_rows(GpuQueue& queue, const SoftmaxLaunch& launch);
void launch_softmax_registers(GpuQueue& queue, const SoftmaxLaunch& launch);
void launch_softmax_columns(GpuQueue& queue, const SoftmaxLaunch& launch);
void launch_softmax_short_columns(GpuQueue& queue, const SoftmaxLaunch& launch);
void launch_softmax_strided(GpuQueue& queue, const SoftmaxLaunch& launch);

}  // namespace gpuprim::reduce
