// The kernel in which a team, or the same team of several blocks, walks the runs of its outputs and then climbs the
// ladder. A Reader says how items are loaded:
//   Op, kTensors, kKernel, kOutputs (per team) and kBatch (items of a run per thread and step)
//   fold(op, params, states, outputs, run, share) adds one thread's share of a run to its states
#pragma once

#include <gpuprim/dependent_launch.cuh>
#include <gpuprim/reduce.cuh>

#include "reduce/kernels/run.cuh"
#include "reduce/kernels/visit.cuh"
#include "reduce/launch.hpp"

namespace gpuprim::reduce {

template <int kTensors>
struct TeamParams {
  Crews crews;
  int parts;
  bool along_x;
  bool cluster;
  bool vector_loads;
  unsigned long long* slots;
  FaultWord faults;
  Recipe recipe;
  Layout<kTensors> layout;
};

// Which of kCount items, `step` apart, lie within the next `left`, which is positive.
template <int kCount>
__device__ uint32_t mask_within(int64_t left, int step) {
  if (left > int64_t{kCount - 1} * step) return kFullMask<kCount>;
  const int limit = static_cast<int>(left);
  uint32_t mask = 0;
#pragma unroll
  for (int i = 0; i < kCount; ++i) mask |= i * step < limit ? 1U << i : 0;
  return mask;
}

// Loads the items of `mask`, `step` elements apart.
template <class Raw, int kCount>
__device__ void load_batch(Raw (&raw)[kCount], const Raw* first, int64_t step, uint32_t mask) {
#pragma unroll
  for (int i = 0; i < kCount; ++i, first += step) raw[i] = (mask >> i & 1) != 0 ? *first : Raw{};
}

template <Kernel kKernel>
__device__ BlockTeam team_of(bool along_x) {
  if (kKernel == Kernel::kRuns) return BlockTeam::of_warps();
  BlockTeam team = BlockTeam::along(kKernel == Kernel::kStrided && along_x ? BlockAxis::kX : BlockAxis::kY);
  team.in_warps = false;  // Gathered loads are slow enough to hide shared memory, and it halves the ladder's code.
  return team;
}

template <class Op, int kOutputs>
struct TeamStates {
  typename Op::State of[kOutputs];
};

template <class Reader>
__global__ void __launch_bounds__(kTeamThreads,
                                  team_blocks(Reader::kKernel, Reader::Op::kFamily, kIsWide<typename Reader::Op>))
    reduce_teams(const __grid_constant__ TeamParams<Reader::kTensors> params) {
  using Op = typename Reader::Op;
  using States = TeamStates<Op, Reader::kOutputs>;
  constexpr int kTensors = Reader::kTensors;
  extern __shared__ uint4 shared_memory[];

  const Op op{params.recipe};
  const Layout<kTensors>& layout = params.layout;
  const BlockTeam team = team_of<Reader::kKernel>(params.along_x);
  const unsigned tile = blockIdx.x / params.parts;
  const int block = static_cast<int>(blockIdx.x - tile * params.parts);
  const int part = grid_reduce_part(block, params.parts);
  // A thread's outputs are neighbours if it loads them as a vector. Otherwise neighbouring threads' outputs are.
  const int64_t tile_start = int64_t{tile} * team.teams * Reader::kOutputs;
  const auto output = [&](int i) {
    const bool vector = Reader::kOutputs > 1 && params.vector_loads;
    return tile_start + (vector ? team.index * Reader::kOutputs + i : team.index + i * team.teams);
  };

  wait_for_previous_kernel();
  allow_next_kernel();
  const Extents extents = layout.extents(params.faults, blockIdx.x == 0 && team.thread == 0);
  if (tile_start >= extents.outputs) return;

  States states;
#pragma unroll
  for (auto& state : states.of) state = op.identity();
  const Crews& crews = params.crews;
  const int crew_in_team = team.rank >> crews.lane_bits;
  const unsigned crew = block * crews.per_team + crew_in_team;
  const unsigned first_chunk = crew / crews.across_runs;
  if (output(0) < extents.outputs && first_chunk < crews.along_run) {
    Offsets<kTensors> starts[Reader::kOutputs];
#pragma unroll
    for (int i = 0; i < Reader::kOutputs; ++i) starts[i] = layout.kept.locate(min(output(i), extents.outputs - 1));
    // Crews take chunks in turn, so that at any time the grid reads one region of memory.
    const int chunk_items = crews.lanes * Reader::kBatch;
    const Share share{extents.run_length, first_chunk * chunk_items, static_cast<int>(crews.along_run) * chunk_items,
                      team.rank - crew_in_team * crews.lanes, crews.lanes};
#pragma unroll 1
    for (int64_t run = crew - first_chunk * crews.across_runs; run < extents.runs; run += crews.across_runs) {
      Reader::fold(op, params, states.of, starts, layout.runs.locate(run), share);
    }
  }

  const auto merge = [&](States a, const States& b) {
#pragma unroll
    for (int i = 0; i < Reader::kOutputs; ++i) a.of[i] = op(a.of[i], b.of[i]);
    return a;
  };
  auto* shared = reinterpret_cast<States*>(shared_memory);
  if (params.cluster) {
    states = cluster_reduce(states, merge, team, shared);
  } else {
    unsigned long long* slots = params.slots + tile * grid_reduce_slots(sizeof(States), team.teams, params.parts);
    states = grid_reduce(states, merge, team, shared, slots, part, params.parts);
  }
  if (team.rank != 0 || (params.cluster ? block : part) != 0) return;
#pragma unroll 1
  for (int i = 0; i < Reader::kOutputs && output(i) < extents.outputs; ++i) {
    op.finish(states.of[0], layout.kept.locate(output(i)), extents.runs * extents.run_length);
    // Shifting instead of indexing keeps the states in registers without unrolling the stores.
#pragma unroll
    for (int j = 1; j < Reader::kOutputs; ++j) states.of[j - 1] = states.of[j];
  }
}

template <class Reader>
void launch_teams(GpuQueue& queue, const DenseLaunch& launch) {
  const DensePlan& plan = launch.plan;
  queue.launch(reduce_teams<Reader>, shape_of(queue, plan.ladder),
               {plan.crews, plan.ladder.parts, plan.ladder.along_x, plan.ladder.cluster, plan.vector_loads,
                launch.slots, launch.faults, launch.recipe, narrowed<Reader::kTensors>(launch.layout)});
}

// What readers have in common.
template <class OpType, class Raw, Kernel kKind, int kTensorCount = kPlainTensors>
struct ReaderBase {
  using Op = OpType;
  using State = typename Op::State;
  static constexpr Kernel kKernel = kKind;
  static constexpr int kTensors = kTensorCount;
  static constexpr int kOutputs = kKind == Kernel::kColumns ? kColumnsPerThread : 1;
  static constexpr int kBatch = batch_items(kKind, Op::kFamily, sizeof(Raw), kIsWide<Op>);
};

// One thread's batch of a chunk, for readers that load single elements.
template <int kBatch, int kTensors>
struct ElementBatch {
  const Axis<kTensors>& axis;
  const Offsets<kTensors>& run;
  int64_t first;
  int lanes;
  uint32_t mask;

  template <class Visit>
  __device__ static void for_each(const Axis<kTensors>& axis, const Offsets<kTensors>& run, const Share& share,
                                  Visit visit) {
#pragma unroll 1
    for (int64_t first = share.start + share.lane; first < share.run_length; first += share.advance) {
      visit(ElementBatch{axis, run, first, share.lanes, mask_within<kBatch>(share.run_length - first, share.lanes)});
    }
  }

  __device__ int64_t offset(int tensor) const { return run.of[tensor] + first * axis.strides[tensor]; }
  __device__ int64_t step(int tensor) const { return lanes * axis.strides[tensor]; }
  // The index of the batch's item i.
  __device__ int64_t operator()(int i) const { return offset(kFirst) + i * step(kFirst); }

  template <class Raw>
  __device__ void load(Raw (&raw)[kBatch], const void* data, int tensor, const Offsets<kTensors>& output) const {
    load_batch(raw, static_cast<const Raw*>(data) + output.of[tensor] + offset(tensor), step(tensor), mask);
  }
};

}  // namespace gpuprim::reduce
