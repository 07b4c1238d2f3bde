// Contiguous runs in any arrangement, such as the planes of one channel in a batch of images.
#include "reduce/kernels/teams.cuh"

namespace gpuprim::reduce {
namespace {

template <class Op, class Raw>
struct RunReader : ReaderBase<Op, Raw, Kernel::kRuns> {
  __device__ static void fold(const Op& op, const TeamParams<kPlainTensors>& params, typename Op::State* state,
                              const Offsets<kPlainTensors>* output, const Offsets<kPlainTensors>& run,
                              const Share& share) {
    fold_run(
        op, *state, static_cast<const Raw*>(params.recipe.input) + output->of[kInput] + run.of[kInput], share,
        [&](int64_t item) { return run.of[kFirst] + item * params.layout.run.strides[kFirst]; }, [] {});
  }
};

}  // namespace

void launch_runs(GpuQueue& queue, const DenseLaunch& launch) {
  visit_common_operator(launch.recipe, [&]<class Op, class Raw>() { launch_teams<RunReader<Op, Raw>>(queue, launch); });
}

}  // namespace gpuprim::reduce
