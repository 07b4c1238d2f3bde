// The rows kernel with a whole block as the team and the operator compiled in. A small reduction takes as long as its
// chain of instructions, and this halves the chain.
#include "reduce/kernels/rows.cuh"

namespace gpuprim::reduce {
namespace {

template <Operator kOperator, class Op, class Raw>
__global__ void __launch_bounds__(kTeamThreads, kBlockRowsBlocks)
    reduce_block_rows(const __grid_constant__ PlainParams params) {
  Recipe recipe = params.recipe;
  recipe.op = kOperator;
  recipe.skip_nan = false;
  recipe.accumulate = false;
  const int thread = static_cast<int>(threadIdx.x);
  reduce_team_row<Raw, true>(params, Op{recipe}, BlockTeam{true, thread, kTeamThreads, 0, 1, thread, 1});
}

template <Operator kOperator, template <class> class Op>
void launch_operator(GpuQueue& queue, const DenseLaunch& launch) {
  const Dtype dtype = launch.recipe.dtype;
  auto kernel = dtype == Dtype::kF32 ? reduce_block_rows<kOperator, Op<float>, uint32_t>
                                     : reduce_block_rows<kOperator, Op<float>, uint16_t>;
  if constexpr (has_integer_block_rows(kOperator)) {
    if (!is_floating(dtype)) {
      kernel = size_of(dtype) == 1 ? reduce_block_rows<kOperator, Op<uint32_t>, uint8_t>
                                   : reduce_block_rows<kOperator, Op<uint32_t>, uint32_t>;
    }
  }
  queue.launch(kernel, shape_of(queue, launch.plan.ladder), PlainParams::of(launch));
}

}  // namespace

void launch_block_rows(GpuQueue& queue, const DenseLaunch& launch) {
  switch (launch.recipe.op) {
    case Operator::kSum:
      return launch_operator<Operator::kSum, Total>(queue, launch);
    case Operator::kSumOfSquares:
      return launch_operator<Operator::kSumOfSquares, Total>(queue, launch);
    case Operator::kMin:
      return launch_operator<Operator::kMin, Range>(queue, launch);
    case Operator::kMax:
      return launch_operator<Operator::kMax, Range>(queue, launch);
    case Operator::kArgMin:
      return launch_operator<Operator::kArgMin, Arg>(queue, launch);
    case Operator::kArgMax:
      return launch_operator<Operator::kArgMax, Arg>(queue, launch);
    default:
      fail(GPUPRIM_ERROR_INTERNAL, "the planned kernel is not built for this operator");
  }
}

}  // namespace gpuprim::reduce
