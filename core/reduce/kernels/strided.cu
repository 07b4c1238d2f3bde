// Any layout, one element per load.
#include "reduce/kernels/teams.cuh"

namespace gpuprim::reduce {
namespace {

template <class Op, class Raw>
struct StridedReader : ReaderBase<Op, Raw, Kernel::kStrided> {
  __device__ static void fold(const Op& op, const TeamParams<kPlainTensors>& params, typename Op::State* state,
                              const Offsets<kPlainTensors>* output, const Offsets<kPlainTensors>& run,
                              const Share& share) {
    constexpr int kBatch = StridedReader::kBatch;
    ElementBatch<kBatch, kPlainTensors>::for_each(params.layout.run, run, share, [&](const auto& batch) {
      Raw raw[kBatch];
      batch.load(raw, params.recipe.input, kInput, *output);
      fold_elements<kBatch>(op, *state, raw, batch.mask, batch);
    });
  }
};

}  // namespace

void launch_strided(GpuQueue& queue, const DenseLaunch& launch) {
  visit_operator(launch.recipe, [&]<class Op, class Raw>() { launch_teams<StridedReader<Op, Raw>>(queue, launch); });
}

}  // namespace gpuprim::reduce
