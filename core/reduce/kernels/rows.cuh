// Evenly spaced contiguous rows, or just one, by teams of any size in any number of blocks.
#pragma once

#include <gpuprim/dependent_launch.cuh>
#include <gpuprim/reduce.cuh>

#include "reduce/kernels/run.cuh"
#include "reduce/kernels/visit.cuh"
#include "reduce/launch.hpp"

namespace gpuprim::reduce {

// The body of a kernel. Whatever the caller has made constant in `op` and `team` is compiled in.
template <class Raw, bool kClusters, class Op>
__device__ void reduce_team_row(const PlainParams& params, const Op& op, const BlockTeam& team) {
  using State = typename Op::State;
  __shared__ State shared[kTeamThreads / kWarp];
  const int parts = params.parts;
  const unsigned tile = parts == 1 ? blockIdx.x : blockIdx.x / parts;
  const int block = static_cast<int>(blockIdx.x - tile * parts);
  const int64_t row = int64_t{tile} * team.teams + team.index;
  const Axis<kPlainTensors>& rows = params.layout.kept.axes[0];
  const Raw* run = static_cast<const Raw*>(params.recipe.input) + row * rows.strides[kInput];
  const int chunk_items = team.size * kRowVectors * kPerVector<Raw>;
  const int start = block * chunk_items;

  if (blockIdx.x < kEarlyBlocks && team.rank == 0 && team.size >= kWarp && row < params.layout.bounds.outputs) {
    warm_l2(run + start, min(params.layout.bounds.run_length - start, int64_t{chunk_items}));
  }
  // Unless the length comes from the previous kernel, all the set-up overlaps that kernel.
  if (params.layout.length.variable != nullptr) wait_for_previous_kernel();
  const Extents extents = params.layout.extents(params.faults, blockIdx.x == 0 && team.thread == 0);
  const Share share{row < extents.outputs ? extents.run_length : 0, start, parts * chunk_items, team.rank, team.size};
  // The next kernel's prefetches would compete with this one's loads, so a long walk lets that kernel start late.
  const bool long_walk = parts > 1 && share.run_length > int64_t{2} * share.advance;
  State state = op.identity();
  fold_run(
      op, state, run, share, [](int64_t item) { return item; },
      [=] {
        wait_for_previous_kernel();
        if (!long_walk) allow_next_kernel();
      });
  allow_next_kernel();

  int part = block;
  if (kClusters && params.cluster) {
    state = cluster_reduce(state, op, team, shared);
  } else {
    part = grid_reduce_part(block, parts);
    unsigned long long* slots = params.slots + tile * grid_reduce_slots(sizeof(State), team.teams, parts);
    state = grid_reduce(state, op, team, shared, slots, part, parts);
  }
  if (team.rank == 0 && part == 0 && row < extents.outputs) op.finish(state, rows.at(row), extents.run_length);
}

}  // namespace gpuprim::reduce
