#include "tile_copy/tile_copy.hpp"

#include "runtime/dispatch.hpp"
#include "tile_copy/kernels.hpp"

namespace gpuprim::tile_copy {
namespace {

const FaultSource kFaultSource{"tile_copy"};
const Option kKernel{"tile_copy.kernel", "The kernel that copies", {kKernelNames.begin(), kKernelNames.end()}};
const Option kTile{"tile_copy.tile", "KiB that a block moves at a time", {"4", "8", "16", "32", "64"}};
const Option kStages{"tile_copy.stages", "Stages of the TMA kernel's pipeline", 1, kMaxStages};
const Option kCluster{"tile_copy.cluster", "Blocks that multicast their tiles to each other, in the TMA kernel", 1, 8};

Choices forced_choices(const OptionValues& options) {
  Choices choices{.stages = options.get(kStages), .cluster = options.get(kCluster)};
  if (const auto kernel = options.get(kKernel)) choices.kernel = static_cast<Kernel>(*kernel);
  if (const auto tile = options.get(kTile)) choices.tile_bytes = kSmallestTileBytes << *tile;
  return choices;
}

LaunchShape shape_of(GpuQueue& queue, const Plan& plan) {
  return {.grid = static_cast<unsigned>(plan.blocks),
          .block = static_cast<unsigned>(plan.threads),
          .dependent = queue.dependent(true)};
}

void launch(GpuQueue& queue, const Plan& plan) {
  const LaunchShape shape = shape_of(queue, plan);
  if (plan.kernel == Kernel::kRuns) launch_runs(queue, plan, shape);
  if (plan.kernel == Kernel::kTranspose) launch_transpose(queue, plan, shape);
  if (plan.kernel == Kernel::kInterleave) launch_interleave(queue, plan, shape);
  if (plan.kernel == Kernel::kRecords) launch_records(queue, plan, shape);
  if (plan.kernel == Kernel::kBoxes) launch_boxes(queue, plan, shape);
#if GPUPRIM_HAS_SM90A
  if (plan.kernel == Kernel::kTma) launch_tma(queue, plan, shape);
#endif
}

void run_on_gpu(GpuQueue& queue, const Problem& problem) {
  if (problem.destination.empty()) return queue.plan().set({{"kernel", "none"}});
  const Plan plan = make_plan(Layout::of(problem), queue.properties(), forced_choices(queue.options()));
  launch(queue, plan);
  queue.plan().set({{"kernel", kKernelNames.at(static_cast<size_t>(plan.kernel))},
                    {"rank", plan.layout.rank},
                    {"tile", plan.tile_bytes >> 10},
                    {"blocks", plan.blocks}});
  if (plan.kernel == Kernel::kBoxes) queue.plan().add({"word", plan.layout.element_bytes});
  if (plan.kernel == Kernel::kTma) {
    queue.plan().add({"stages", plan.stages});
    queue.plan().add({"cluster", plan.cluster});
  }
}

}  // namespace

void run(Queue& queue, const gpuprim_tile_copy_args& args) {
  const Problem problem = Problem::checked(args);
  queue.check_memory({problem.source, problem.destination});
  dispatch(queue, kFaultSource, problem, [](const Problem& copy, FaultWord) { run_on_host(copy); }, run_on_gpu);
}

void copy_on_gpu(GpuQueue& queue, const Tensor& source, const Tensor& destination) {
  if (!destination.empty()) launch(queue, make_plan(Layout::of({source, destination}), queue.properties()));
}

void copy_both_on_gpu(GpuQueue& queue, const Tensor& source_a, const Tensor& destination_a, const Tensor& source_b,
                      const Tensor& destination_b) {
  if (!destination_a.empty() && !destination_b.empty()) {
    const Plan a = make_plan(Layout::of({source_a, destination_a}), queue.properties());
    if (a.kernel == Kernel::kRuns) {
      const Plan b = make_plan(Layout::of({source_b, destination_b}), queue.properties(), {.tile_bytes = a.tile_bytes});
      if (b.kernel == Kernel::kRuns) return launch_runs_of_both(queue, a, b, shape_of(queue, a));
    }
  }
  copy_on_gpu(queue, source_a, destination_a);
  copy_on_gpu(queue, source_b, destination_b);
}

}  // namespace gpuprim::tile_copy
