// Segments of any lengths. Each warp walks one stretch, and then the segments that cross stretches are put together.
#include <gpuprim/dependent_launch.cuh>

#include "reduce/kernels/segment_scans.cuh"
#include "reduce/kernels/segment_seams.cuh"
#include "reduce/kernels/segment_teams.cuh"
#include "reduce/kernels/visit.cuh"
#include "reduce/launch.hpp"

namespace gpuprim::reduce {
namespace {

// Where the stretch lies is not known before the offsets are, but this is where equal lengths would put it.
template <class Raw>
__device__ void warm_stretch(const SegmentParams& params, int stretch) {
  const SegmentedProblem& problem = params.problem;
  const auto guess = [&](int64_t total) {
    return static_cast<int64_t>(stretch * params.share * static_cast<double>(total));
  };
  const int64_t item = guess(problem.items);
  const int64_t items = min(problem.items - item, int64_t{kSegmentWindowBytes / sizeof(Raw)});
  if (problem.item_stride == 1) warm_l2(static_cast<const Raw*>(problem.recipe.input) + item, items);
  prefetch(params.address_of(guess(problem.segments.size)));
}

template <SegmentKernel kKernel, class Op, class Raw>
__global__ void __launch_bounds__(kWarp* most_segment_warps(kKernel, Op::kFamily, sizeof(Raw), kIsWide<Op>), 1)
    reduce_segments(const __grid_constant__ SegmentParams params) {
  using OurPiece = Piece<typename Op::State>;
  using Walk = std::conditional_t<kKernel == SegmentKernel::kScan, ScanningWalk<Raw>, TeamWalk<Op, Raw>>;
  static_assert(segment_walk_bytes(kKernel) % kStageLineBytes == 0);
  static_assert(sizeof(OurPiece) <= kMostSegmentPieceBytes &&
                sizeof(BlockTail<typename Op::State>) <= kMostSegmentTailBytes);
  extern __shared__ __align__(kStageLineBytes) unsigned char walk_memory[];
  const Op op{params.problem.recipe};
  const int warp = static_cast<int>(threadIdx.y);
  const int warps = static_cast<int>(blockDim.y);
  const int index = static_cast<int>(blockIdx.x) * warps + warp;
  const auto memory_of = [&](int owner) { return walk_memory + owner * segment_walk_bytes(kKernel); };
  auto* pieces = reinterpret_cast<OurPiece*>(memory_of(warps));
  if (lane() == 0) {
    pieces[warp] = {-1, 0, op.identity(), op.identity()};
    warm_stretch<Raw>(params, index);
  }

  wait_for_previous_kernel();
  allow_next_kernel();
  Stretch stretch{};
  if (find_stretch(params, index, static_cast<int>(gridDim.x) * warps, stretch)) {
    const int64_t open = Walk(params, op, memory_of(warp), pieces[warp], stretch).run();
    if (open != stretch.end.segment && lane() == 0) params.faults.raise(Fault::kBadOffsets, open + 1);
  }
  __syncthreads();
  join_pieces(params, op, pieces);
}

}  // namespace

void launch_segments(GpuQueue& queue, const SegmentedProblem& problem, const SegmentPlan& plan, FaultWord faults,
                     unsigned long long* slots) {
  const int64_t largest = problem.offsets_dtype == Dtype::kI32 ? INT32_MAX : INT64_MAX;
  const SegmentParams params{.problem = problem,
                             .largest_offset = std::min(problem.items, largest),
                             .offset_words = size_of(problem.offsets_dtype) / 4,
                             .closing_shift = plan.closing_shift,
                             .share = 1.0 / (plan.blocks * plan.warps),
                             .slots = slots,
                             .faults = faults};
  const LaunchShape shape{.grid = dim3(plan.blocks),
                          .block = dim3(kWarp, plan.warps),
                          .shared_bytes = static_cast<size_t>(plan.shared_bytes),
                          .dependent = queue.dependent(true)};
  if (plan.kernel == SegmentKernel::kScan) {
    queue.launch(problem.recipe.dtype == Dtype::kF32 ? reduce_segments<SegmentKernel::kScan, Total<float>, uint32_t>
                                                     : reduce_segments<SegmentKernel::kScan, Total<float>, uint16_t>,
                 shape, params);
    return;
  }
  visit_operator(problem.recipe, [&]<class Op, class Raw>() {
    queue.launch(reduce_segments<SegmentKernel::kTeams, Op, Raw>, shape, params);
  });
}

}  // namespace gpuprim::reduce
