// Softmax of neighbouring rows of a few items each. A thread holds one vector's worth of rows whole, in registers.
#include "reduce/kernels/softmax.cuh"

namespace gpuprim::reduce {
namespace {

template <class Real, class Raw, int kItems>
__global__ void __launch_bounds__(kTeamThreads) softmax_short_columns(const __grid_constant__ SoftmaxParams params) {
  constexpr int kWidth = kPerVector<Raw>;
  const Recipe& recipe = params.recipe;
  const Rescaled<Real> op{recipe};
  const Axis<kPlainTensors>& run = params.layout.run;
  const BlockTeam team = BlockTeam::along(BlockAxis::kY);
  const SoftmaxTile tile = SoftmaxTile::claim(params, team, [](int64_t, int64_t) {});
  if (team.index * kWidth >= tile.rows) return;
  const Offsets<kPlainTensors> start = params.layout.kept.locate(tile.first_row + team.index * kWidth);

  uint4 vectors[kItems];
  load_batch(vectors, reinterpret_cast<const uint4*>(static_cast<const Raw*>(recipe.input) + start.of[kInput]),
             run.strides[kInput] / kWidth, low_bits(tile.items));
  Real values[kItems][kWidth];
#pragma unroll
  for (int item = 0; item < kItems; ++item) decode_vectors<false, Raw>(values[item], vectors + item, recipe.dtype, 0);

  Normaliser<Real> normalisers[kWidth];
#pragma unroll
  for (int row = 0; row < kWidth; ++row) {
    Real items[kItems];
#pragma unroll
    for (int item = 0; item < kItems; ++item)
      items[item] = item < tile.items ? op.scaled(values[item][row]) : kLowest<Real>;
    auto state = op.identity();
    op.admit(state, items);
    normalisers[row] = Normaliser<Real>::of(state, params.mode);
  }

  Raw* destination = static_cast<Raw*>(recipe.first.data) + start.of[kFirst];
#pragma unroll
  for (int item = 0; item < kItems; ++item, destination += run.strides[kFirst]) {
    if (item >= tile.items) break;
    normalise(op, params.mode, values[item], [&](int row) { return normalisers[row]; });
    *reinterpret_cast<uint4*>(destination) = pack(values[item], recipe.dtype);
  }
}

}  // namespace

void launch_softmax_short_columns(GpuQueue& queue, const SoftmaxLaunch& launch) {
  visit_floating(launch.recipe.dtype, [&]<class Real, class Raw>() {
    queue.launch(launch.plan.slice <= kFewItems ? softmax_short_columns<Real, Raw, kFewItems>
                                                : softmax_short_columns<Real, Raw, kLongestSoftmaxShortColumn>,
                 shape_of(queue, launch.plan.ladder), SoftmaxParams::of(launch));
  });
}

}  // namespace gpuprim::reduce
