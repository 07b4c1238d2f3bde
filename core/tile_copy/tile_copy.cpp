#include "tile_copy/tile_copy.hpp"

#include "runtime/dispatch.hpp"
#include "tile_copy/kernels.hpp"

namespace gpuprim::tile_copy {
namespace {

constexpr int kSmallestTileBytes = 4 << 10;

const FaultSource kFaultSource{"tile_copy"};
const Option kKernel{"tile_copy.kernel", "The kernel that copies", {kKernelNames.begin(), kKernelNames.end()}};
const Option kTile{"tile_copy.tile", "KiB that a block moves at a time", {"4", "8", "16", "32", "64"}};
const Option kTune{"tile_copy.tune", "Experiment", 0, 64};

Choices forced_choices(const OptionValues& options) {
  Choices choices{.tune = options.get(kTune)};
  if (const auto kernel = options.get(kKernel)) choices.kernel = static_cast<Kernel>(*kernel);
  if (const auto tile = options.get(kTile)) choices.tile_bytes = kSmallestTileBytes << *tile;
  return choices;
}

void launch(GpuQueue& queue, const Plan& plan) {
  constexpr std::array kLaunchers{launch_runs, launch_transpose, launch_boxes};
  const LaunchShape shape{.grid = static_cast<unsigned>(plan.blocks),
                          .block = static_cast<unsigned>(plan.threads),
                          .dependent = queue.dependent(true)};
  kLaunchers.at(static_cast<size_t>(plan.kernel))(queue, plan, shape);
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

}  // namespace gpuprim::tile_copy
