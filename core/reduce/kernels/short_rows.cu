// Packed rows too short to load well one by one: a block stages many, then a few lanes reduce each.
#include <gpuprim/dependent_launch.cuh>
#include <gpuprim/reduce.cuh>

#include "reduce/kernels/stage.cuh"
#include "reduce/kernels/visit.cuh"
#include "reduce/launch.hpp"

namespace gpuprim::reduce {
namespace {

template <class Op, class Raw>
__global__ void __launch_bounds__(kTeamThreads, kIsWide<Op> ? 2 : 4)
    reduce_short_rows(const __grid_constant__ PlainParams params) {
  extern __shared__ uint4 shared_memory[];
  const Op op{params.recipe};
  const BlockTeam team = BlockTeam::of_warps();
  const int length = static_cast<int>(params.layout.bounds.run_length);
  const int64_t first_row = int64_t{blockIdx.x} * params.outputs_per_block;
  const Raw* source = static_cast<const Raw*>(params.recipe.input) + first_row * length;
  wait_for_previous_kernel();
  allow_next_kernel();
  const int64_t outputs = params.layout.extents(params.faults, blockIdx.x == 0 && team.thread == 0).outputs;
  if (first_row >= outputs) return;
  const int rows = static_cast<int>(min(outputs - first_row, int64_t{params.outputs_per_block}));
  const Axis<kPlainTensors>& kept = params.layout.kept.axes[0];
  const int skew = Stage<Raw>::skew_of(source);
  const auto fill = [&](const auto& stage) {
    stage.fill(source, rows * length, team.thread, team.size * team.teams);
    __syncthreads();
  };

  // The shortest rows are bound by instructions, and have no bank conflicts to swizzle away.
  const auto by_items = [&]<int kCount>() {
    const Stage<Raw, false> stage(shared_memory);
    fill(stage);
    Offsets<kPlainTensors> output = kept.at(first_row + team.index);
#pragma unroll 1
    for (int row = team.index; row < rows; row += team.teams, output = kept.at(team.teams, output)) {
      const int begin = skew + row * length;
      typename Op::State state = op.identity();
      stage.template fold_few<kCount>(op, state, begin, begin + length, -begin);
      op.finish(state, output, length);
    }
  };
  if (team.size == 1) {
    if (length <= kFewItems) return by_items.template operator()<kFewItems>();
    if constexpr (sizeof(Raw) < 4) {
      if (length <= 2 * kFewItems) return by_items.template operator()<2 * kFewItems>();
      if (length < 4 * kFewItems) return by_items.template operator()<4 * kFewItems>();
    }
  }

  const Stage<Raw> stage(shared_memory);
  fill(stage);
#pragma unroll 1
  for (int first = 0; first < rows; first += team.teams) {
    const int row = first + team.index;
    const int begin = skew + row * length;
    typename Op::State state = op.identity();
    if (row < rows) stage.fold(op, state, begin, begin + length, team.rank, team.size, -begin);
    if (team.size > 1) state = lane_reduce(state, op, team.size);
    if (row < rows && team.rank == 0) op.finish(state, kept.at(first_row + row), length);
  }
}

}  // namespace

void launch_short_rows(GpuQueue& queue, const DenseLaunch& launch) {
  visit_operator(launch.recipe, [&]<class Op, class Raw>() {
    queue.launch(reduce_short_rows<Op, Raw>, shape_of(queue, launch.plan.ladder), PlainParams::of(launch));
  });
}

}  // namespace gpuprim::reduce
