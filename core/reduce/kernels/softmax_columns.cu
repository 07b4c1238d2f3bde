// Softmax of rows that are neighbours in memory. A tile enters and leaves shared memory by 16-byte vectors, each with
// one item of several rows. In between, a team reduces each row.
#include <gpuprim/async_copy.cuh>

#include "reduce/kernels/softmax.cuh"

namespace gpuprim::reduce {
namespace {

// This thread's share of the row that starts at `row` in a staged tile.
template <class Real, class Raw>
__device__ typename Rescaled<Real>::State fold_staged(const Rescaled<Real>& op, const Raw* row, int items,
                                                      const BlockTeam& team) {
  constexpr int kBatch = kFoldItems<Rescaled<Real>, Raw>;
  auto state = op.identity();
  for_each_batch<kBatch>(items, team, [&](int item, uint32_t mask) {
    Raw raw[kBatch];
    load_batch(raw, row + item * team.teams, team.size * team.teams, mask);
    fold_elements<kBatch>(op, state, raw, mask, [](int) { return 0; });
  });
  return state;
}

template <class Real, class Raw>
__global__ void __launch_bounds__(kSoftmaxThreads, sizeof(Real) == 4 ? 2 : 1)
    softmax_columns(const __grid_constant__ SoftmaxParams params) {
  using State = typename Rescaled<Real>::State;
  constexpr int kWidth = kPerVector<Raw>;
  extern __shared__ uint4 shared_memory[];
  const Recipe& recipe = params.recipe;
  const Rescaled<Real> op{recipe};
  const BlockTeam team = BlockTeam::along(BlockAxis::kY);
  const Axis<kPlainTensors>& run = params.layout.run;
  auto* normalisers = reinterpret_cast<Normaliser<Real>*>(shared_memory + params.stage_bytes / kVectorBytes);
  // A thread moves vectors of the same rows throughout.
  const int first_item = team.thread / (team.teams / kWidth);
  const int first_row = team.thread * kWidth - first_item * team.teams;
  const int item_step = team.size * kWidth;

  const SoftmaxTile tile = SoftmaxTile::claim(params, team, [](int64_t, int64_t) {});
  if (tile.rows == 0) return;
  const Offsets<kPlainTensors> start =
      run.at(tile.first_item + first_item, params.layout.kept.locate(tile.first_row + first_row));
  const auto for_each_vector = [&](auto* data, int tensor, auto visit) {
    auto* global = data + start.of[tensor];
    uint4* staged = shared_memory + team.thread;
#pragma unroll 2
    for (int item = first_row < tile.rows ? first_item : tile.items; item < tile.items; item += item_step) {
      visit(staged, global);
      staged += team.size * team.teams;
      global += item_step * run.strides[tensor];
    }
  };
  for_each_vector(static_cast<const Raw*>(recipe.input), kInput,
                  [](uint4* staged, const Raw* source) { copy_async<kVectorBytes>(staged, source); });
  commit_copies();

  const bool has_row = team.index < tile.rows;
  State state = op.identity();
  if (params.states != nullptr && has_row)
    state = static_cast<const State*>(params.states)[tile.first_row + team.index];
  wait_for_copies();
  if (params.states == nullptr) {
    __syncthreads();
    state = fold_staged(op, reinterpret_cast<const Raw*>(shared_memory) + team.index, has_row ? tile.items : 0, team);
    state = cluster_reduce<ResultIn::kAll>(state, op, team, reinterpret_cast<State*>(normalisers + team.teams));
  }
  if (team.rank == 0) normalisers[team.index] = Normaliser<Real>::of(state, params.mode);
  __syncthreads();

  Normaliser<Real> own[kWidth];
#pragma unroll
  for (int i = 0; i < kWidth; ++i) own[i] = normalisers[first_row + i];
  for_each_vector(static_cast<Raw*>(recipe.first.data), kFirst, [&](const uint4* staged, Raw* destination) {
    const uint4 vector = *staged;
    Real values[kWidth];
    decode_vectors<false, Raw>(values, &vector, recipe.dtype, 0);
    normalise(op, params.mode, values, [&](int i) { return own[i]; });
    *reinterpret_cast<uint4*>(destination) = pack(values, recipe.dtype);
  });
}

}  // namespace

void launch_softmax_columns(GpuQueue& queue, const SoftmaxLaunch& launch) {
  visit_floating(launch.recipe.dtype, [&]<class Real, class Raw>() {
    queue.launch(softmax_columns<Real, Raw>, shape_of(queue, launch.plan.ladder), SoftmaxParams::of(launch));
  });
}

}  // namespace gpuprim::reduce
