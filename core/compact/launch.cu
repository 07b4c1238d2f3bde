#include <algorithm>

#include "compact/launch.hpp"
#include "compact/slab.cuh"

namespace gpuprim::compact {
namespace {

const std::byte* key_address(const Selection& selection, int64_t item) {
  const int64_t offset = selection.select == Select::kBits ? (selection.bit_offset + item) / 8
                                                           : item * selection.stride * size_of(selection.dtype);
  return static_cast<const std::byte*>(selection.keys) + offset;
}

Slab slab_from(int64_t origin, const Problem& problem, const Plan& plan, FaultWord faults) {
  const int64_t left = problem.length.bound - origin;
  Slab slab{.keys = key_address(problem.selection, origin),
            .key_stride = problem.selection.stride,
            .test = KeyTest::of(problem.selection),
            .length = problem.length,
            .origin = origin,
            .begin = static_cast<int>(std::max<int64_t>(-origin, 0)),
            .end = static_cast<int>(std::min(left, plan.slab_items)),
            .layout = plan.layout,
            .indices = problem.indices,
            .index_base = static_cast<uint64_t>(problem.index_base) + origin,
            .rows = problem.rows,
            .count = problem.count,
            .faults = faults};
  slab.rows.input += origin * problem.rows.input_pitch;
  if (origin > 0) slab.count.append = true;
  if (left > plan.slab_items) slab.count.room = Count::kLargest;  // Only the last slab knows the room needed.
  return slab;
}

SlabKernel kernel_for(Kernel kernel, const Selection& selection) {
  if (kernel == Kernel::kGather) return gather_kernel_for(selection);
  return kernel == Kernel::kFilter ? filter_kernel_for(selection) : stream_kernel_for(selection);
}

}  // namespace

void launch(GpuQueue& queue, const Problem& problem, const Plan& plan, FaultWord faults) {
  auto* const state = queue.control_words<ChainState<uint32_t>>();
  const SlabKernel kernel = kernel_for(plan.kernel, problem.selection);
  LaunchShape shape{.block = 32U * plan.warps,
                    .shared_bytes = static_cast<size_t>(plan.warps) * plan.layout.warp_shared_bytes,
                    .dependent = queue.dependent(true)};
  const int most_blocks = plan.kernel == Kernel::kStream
                              ? std::min(queue.resident_blocks(kernel, shape), plan.stream_blocks)
                              : kMaxChainTiles;
  int64_t origin = -plan.skew;
  do {
    const Slab slab = slab_from(origin, problem, plan, faults);
    shape.grid = std::min(plan.tiles_for(slab.end), most_blocks);
    queue.launch(kernel, shape, slab, state);
    origin += plan.slab_items;
  } while (origin < problem.length.bound);
}

}  // namespace gpuprim::compact
