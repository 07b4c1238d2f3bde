// Softmax along a strided axis. Neighbouring threads take neighbouring rows, and each keeps what it has loaded in its
// own places of shared memory until the ladder has found the sums.
#include "reduce/kernels/softmax.cuh"

namespace gpuprim::reduce {
namespace {

template <class Real, class Raw>
__global__ void __launch_bounds__(kSoftmaxThreads, sizeof(Real) == 4 ? 2 : 1)
    softmax_strided(const __grid_constant__ SoftmaxParams params) {
  using State = typename Rescaled<Real>::State;
  constexpr int kBatch = batch_items(Kernel::kStrided, Family::kRescaled, sizeof(Raw), sizeof(Real) == 8);
  extern __shared__ uint4 shared_memory[];
  const Recipe& recipe = params.recipe;
  const Rescaled<Real> op{recipe};
  const BlockTeam team = BlockTeam::along(BlockAxis::kY);
  const Axis<kPlainTensors>& run = params.layout.run;
  Raw* const held = reinterpret_cast<Raw*>(shared_memory) + team.index;
  const int held_step = team.size * team.teams;

  const SoftmaxTile tile = SoftmaxTile::claim(params, team, [](int64_t, int64_t) {});
  if (tile.rows == 0) return;
  const int64_t row = tile.first_row + min(team.index, tile.rows - 1);
  const int items = team.index < tile.rows ? tile.items : 0;
  const Offsets<kPlainTensors> start = params.layout.kept.locate(row);
  const auto offset = [&](int tensor, int item) {
    return start.of[tensor] + (tile.first_item + item) * run.strides[tensor];
  };
  const auto load = [&](Raw(&raw)[kBatch], int item, uint32_t mask) {
    load_batch(raw, static_cast<const Raw*>(recipe.input) + offset(kInput, item), team.size * run.strides[kInput],
               mask);
  };

  State state = op.identity();
  if (params.states == nullptr) {
    for_each_batch<kBatch>(items, team, [&](int item, uint32_t mask) {
      Raw raw[kBatch];
      load(raw, item, mask);
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if ((mask >> i & 1) != 0) held[item * team.teams + i * held_step] = raw[i];
      }
      fold_elements<kBatch>(op, state, raw, mask, [](int) { return 0; });
    });
    auto* shared = reinterpret_cast<State*>(shared_memory + params.stage_bytes / kVectorBytes);
    state = cluster_reduce<ResultIn::kAll>(state, op, team, shared);
  } else {
    state = static_cast<const State*>(params.states)[row];
  }

  const auto normaliser = Normaliser<Real>::of(state, params.mode);
  for_each_batch<kBatch>(items, team, [&](int item, uint32_t mask) {
    Raw raw[kBatch];
    if (params.states == nullptr) {
      load_batch(raw, held + item * team.teams, held_step, mask);
    } else {
      load(raw, item, mask);
    }
    Real values[kBatch];
    decode<false>(values, raw, recipe.dtype, 0);
    normalise(op, params.mode, values, [&](int) { return normaliser; });
    const auto store_all = [&](Dtype dtype) {
      const Target target{recipe.first.data, dtype};
      with_real_store<Real>(target, [&](auto store) {
        const int64_t step = team.size * run.strides[kFirst];
        int64_t at = offset(kFirst, item);
#pragma unroll
        for (int i = 0; i < kBatch; ++i, at += step) {
          if ((mask >> i & 1) != 0) store(at, values[i]);
        }
      });
    };
    // A constant spares each item the choice between the two 16-bit dtypes.
    recipe.first.dtype == Dtype::kF16 ? store_all(Dtype::kF16) : store_all(recipe.first.dtype);
  });
}

}  // namespace

void launch_softmax_strided(GpuQueue& queue, const SoftmaxLaunch& launch) {
  visit_floating(launch.recipe.dtype, [&]<class Real, class Raw>() {
    queue.launch(softmax_strided<Real, Raw>, shape_of(queue, launch.plan.ladder), SoftmaxParams::of(launch));
  });
}

}  // namespace gpuprim::reduce
