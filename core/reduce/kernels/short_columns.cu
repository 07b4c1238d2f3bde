// Many neighbouring outputs of a few items each. A thread does several outputs alone, so there is no ladder to pay for.
#include "reduce/kernels/teams.cuh"

namespace gpuprim::reduce {
namespace {

template <class Op, class Raw>
__global__ void __launch_bounds__(kTeamThreads) reduce_short_columns(const __grid_constant__ PlainParams params) {
  constexpr int kBatch = 4;
  const Op op{params.recipe};
  const Layout<kPlainTensors>& layout = params.layout;
  const int64_t first = int64_t{blockIdx.x} * params.outputs_per_block + threadIdx.x;

  wait_for_previous_kernel();
  allow_next_kernel();
  const Extents extents = layout.extents(params.faults, first == 0);
  if (first >= extents.outputs) return;
  const int length = static_cast<int>(extents.run_length);
  const uint32_t present = mask_within<kColumnsPerThread>(extents.outputs - first, static_cast<int>(blockDim.x));
  Offsets<kPlainTensors> places[kColumnsPerThread];
  if (layout.kept.count == 1) {
    places[0] = layout.kept.axes[0].at(first);
#pragma unroll
    for (int i = 1; i < kColumnsPerThread; ++i) places[i] = layout.kept.axes[0].at(blockDim.x, places[i - 1]);
  } else {
#pragma unroll
    for (int i = 0; i < kColumnsPerThread; ++i) places[i] = layout.kept.locate(first + i * blockDim.x);
  }
  const Raw* columns[kColumnsPerThread];
  typename Op::State states[kColumnsPerThread];
#pragma unroll
  for (int i = 0; i < kColumnsPerThread; ++i) {
    const int64_t start = (present >> i & 1) != 0 ? places[i].of[kInput] : places[0].of[kInput];
    columns[i] = static_cast<const Raw*>(params.recipe.input) + start;
    states[i] = op.identity();
  }

#pragma unroll 1
  for (int row = 0; row < length; row += kBatch) {
    const uint32_t mask = low_bits(min(length - row, kBatch));
    const int64_t stride = layout.run.strides[kInput];
    Raw raw[kColumnsPerThread][kBatch];
#pragma unroll
    for (int i = 0; i < kColumnsPerThread; ++i) load_batch(raw[i], columns[i] + row * stride, stride, mask);
#pragma unroll
    for (int i = 0; i < kColumnsPerThread; ++i) {
      fold_elements<kBatch>(op, states[i], raw[i], mask, [&](int k) { return (row + k) * layout.run.strides[kFirst]; });
    }
  }
#pragma unroll
  for (int i = 0; i < kColumnsPerThread; ++i) {
    if ((present >> i & 1) != 0) op.finish(states[i], places[i], length);
  }
}

}  // namespace

void launch_short_columns(GpuQueue& queue, const DenseLaunch& launch) {
  visit_common_operator(launch.recipe, [&]<class Op, class Raw>() {
    queue.launch(reduce_short_columns<Op, Raw>, shape_of(queue, launch.plan.ladder), PlainParams::of(launch));
  });
}

}  // namespace gpuprim::reduce
