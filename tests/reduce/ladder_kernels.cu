#include <gpuprim/reduce.cuh>

#include "reduce/ladder_kernels.hpp"
#include "support/cuda_check.hpp"

namespace gpuprim::test::reduction {
namespace {

struct Join {
  __device__ Interval operator()(Interval a, Interval b) const {
    return {a.begin, b.end, a.end == b.begin ? a.merges + b.merges + 1 : -1000000};
  }
};

// A lane that is missing, repeated or stray changes the count of merges.
struct JoinWarps : Join {
  __device__ Interval identity() const { return {INT32_MAX, INT32_MIN, -1}; }
  __device__ Interval of_warp(Interval own) const {
    return {__reduce_min_sync(~0U, own.begin), __reduce_max_sync(~0U, own.end),
            static_cast<int32_t>(__reduce_add_sync(~0U, own.merges + 1)) - 1};
  }
};

template <ResultIn kResult, class Merge>
__global__ void __launch_bounds__(1024) climb(LadderCall call) {
  __shared__ Interval shared[1024];
  const Merge join{};
  const BlockTeam team = BlockTeam::along(static_cast<BlockAxis>(call.axis));
  const int block = static_cast<int>(blockIdx.x);
  const int part = call.rung == Rung::kGrid ? grid_reduce_part(block, call.blocks) : block;
  const int item = 100000 * team.index + part * team.size + team.rank;
  Interval state{item, item + 1, 0};
  if (call.rung == Rung::kLanes) state = lane_reduce<kResult>(state, join, call.lanes);
  if (call.rung == Rung::kBlock) {
    block_reduce<kResult>(Interval{}, join, team, shared);  // Shows that the shared memory is free again.
    state = block_reduce<kResult>(state, join, team, shared);
  }
  if (call.rung == Rung::kCluster) state = cluster_reduce<kResult>(state, join, team, shared);
  if (call.rung == Rung::kGrid) state = grid_reduce(state, join, team, shared, call.slots, part, call.blocks);
  call.results[(part * team.teams + team.index) * team.size + team.rank] = state;
}

}  // namespace

void climb_ladder(const LadderCall& call, void* stream) {
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {static_cast<unsigned>(call.blocks), 1, 1};
  const cudaLaunchConfig_t config{dim3(call.blocks),
                                  call.block,
                                  0,
                                  static_cast<cudaStream_t>(stream),
                                  &cluster,
                                  call.rung == Rung::kCluster ? 1U : 0U};
  const auto launch = [&]<class Merge>(Merge) {
    must(cudaLaunchKernelEx(&config, call.broadcast ? climb<ResultIn::kAll, Merge> : climb<ResultIn::kLeader, Merge>,
                            call));
  };
  call.whole_warps ? launch(JoinWarps{}) : launch(Join{});
}

}  // namespace gpuprim::test::reduction
