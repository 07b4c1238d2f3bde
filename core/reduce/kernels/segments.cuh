// Segments of any lengths. Each warp walks one stretch, and then the segments that cross stretches are put together.
#pragma once

#include <gpuprim/dependent_launch.cuh>

#include "reduce/kernels/segment_seams.cuh"
#include "reduce/kernels/visit.cuh"
#include "reduce/launch.hpp"

namespace gpuprim::reduce {

// Where the stretch lies is not known before the offsets are, but this is where equal lengths would put it.
template <class Raw>
__device__ void warm_stretch(const SegmentParams& params, int stretch) {
  const SegmentedProblem& problem = params.problem;
  const auto guess = [&](int64_t total) {
    return static_cast<int64_t>(stretch * params.share * static_cast<double>(total));
  };
  const int64_t item = guess(problem.items);
  const int64_t items = min(problem.items - item, int64_t{params.warm_bytes / static_cast<int>(sizeof(Raw))});
  if (problem.item_stride == 1) warm_l2(static_cast<const Raw*>(problem.recipe.input) + item, items);
  prefetch_to_l2(params.address_of(guess(problem.segments.size)));
}

template <class Walk, class Op, class Raw>
inline constexpr SegmentWarps kWarpsOf =
    segment_warps(Walk::kKernel, Op::kFamily, sizeof(Raw), kIsWide<Op>, std::is_integral_v<typename Op::Value>);

template <class Walk, class Op, class Raw>
__global__ void __launch_bounds__(kWarp* kWarpsOf<Walk, Op, Raw>.most, 1)
    reduce_segments(const __grid_constant__ SegmentParams params) {
  using OurPiece = Piece<typename Op::State>;
  constexpr int kWalkBytes = kWarpsOf<Walk, Op, Raw>.shared_bytes;
  static_assert(kWalkBytes % kStageLineBytes == 0);
  static_assert(sizeof(OurPiece) <= kMostSegmentPieceBytes &&
                sizeof(BlockTail<typename Op::State>) <= kMostSegmentTailBytes);
  extern __shared__ __align__(kStageLineBytes) unsigned char walk_memory[];
  const Op op{params.problem.recipe};
  const int warp = static_cast<int>(threadIdx.y);
  const int warps = static_cast<int>(blockDim.y);
  const int index = static_cast<int>(blockIdx.x) * warps + warp;
  const auto memory_of = [&](int owner) { return walk_memory + owner * kWalkBytes; };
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

template <template <class, class> class Walk, class Op, class Raw>
void launch_walks(GpuQueue& queue, const SegmentLaunch& launch) {
  const auto& [problem, plan, faults, slots] = launch;
  const int64_t largest = problem.offsets_dtype == Dtype::kI32 ? INT32_MAX : INT64_MAX;
  const SegmentParams params{.problem = problem,
                             .largest_offset = std::min(problem.items, largest),
                             .offset_words = size_of(problem.offsets_dtype) / 4,
                             .closing_shift = plan.closing_shift,
                             .warm_bytes = plan.warm_bytes,
                             .share = 1.0 / (plan.blocks * plan.warps),
                             .slots = slots,
                             .faults = faults};
  const LaunchShape shape{.grid = dim3(plan.blocks),
                          .block = dim3(kWarp, plan.warps),
                          .shared_bytes = static_cast<size_t>(plan.shared_bytes),
                          .dependent = queue.dependent(true)};
  queue.launch(reduce_segments<Walk<Op, Raw>, Op, Raw>, shape, params);
}

}  // namespace gpuprim::reduce
