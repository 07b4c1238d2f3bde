// The rows kernel for every operator, dtype and team.
#include "reduce/kernels/rows.cuh"

namespace gpuprim::reduce {
namespace {

template <class Op, class Raw>
__global__ void __launch_bounds__(kTeamThreads, team_blocks(Kernel::kRows, Op::kFamily, kIsWide<Op>))
    reduce_rows(const __grid_constant__ PlainParams params) {
  reduce_team_row<Raw, false>(params, Op{params.recipe}, BlockTeam::of_warps());
}

}  // namespace

void launch_rows(GpuQueue& queue, const DenseLaunch& launch) {
  visit_operator(launch.recipe, [&]<class Op, class Raw>() {
    queue.launch(reduce_rows<Op, Raw>, shape_of(queue, launch.plan.ladder), PlainParams::of(launch));
  });
}

}  // namespace gpuprim::reduce
