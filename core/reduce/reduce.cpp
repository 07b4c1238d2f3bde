// The four operations from top to bottom: check, plan, launch, report.
#include "reduce/reduce.hpp"

#include <span>

#include "reduce/host.hpp"
#include "reduce/launch.hpp"
#include "runtime/dispatch.hpp"

namespace gpuprim::reduce {
namespace {

const FaultSource kReduce{"gpuprim_reduce"};
const FaultSource kSegmentedReduce{"gpuprim_segmented_reduce"};
const FaultSource kRescaledReduce{"gpuprim_rescaled_reduce"};
const FaultSource kSoftmax{"gpuprim_softmax"};

constexpr std::array kKernelNames{"rows", "block_rows", "runs", "short_rows", "columns", "short_columns", "strided"};
constexpr std::array kSegmentKernelNames{"teams", "scan"};
constexpr std::array kSoftmaxKernelNames{"rows", "registers", "columns", "short_columns", "strided"};
constexpr std::array kLevelNames{"thread", "lanes", "warp", "block", "cluster", "grid"};

std::vector<std::string> powers_of_two(int lowest, int highest) {
  std::vector<std::string> names;
  for (int value = lowest; value <= highest; value *= 2) names.push_back(to_text(value));
  return names;
}

// The options that shape a ladder.
class LadderOptions {
 public:
  LadderOptions(const char* level, const char* threads, const char* team, const char* parts, const char* tile)
      : level_(level, "Who computes one output", {kLevelNames.begin(), kLevelNames.end()}),
        threads_(threads, "The most threads in a block", powers_of_two(kWarp, 512)),
        team_(team, "The threads of a block that share an output", powers_of_two(1, 512)),
        parts_(parts, "The blocks that share an output", 1, 16384),
        tile_(tile, "KiB that a block stages in shared memory", 1, 64) {}

  Tuning read(const OptionValues& values) const {
    Tuning tuning{.parts = values.get(parts_)};
    if (const auto level = values.get(level_)) tuning.level = static_cast<Level>(*level);
    if (const auto choice = values.get(threads_)) tuning.threads = kWarp << *choice;
    if (const auto choice = values.get(team_)) tuning.team = 1 << *choice;
    if (const auto kib = values.get(tile_)) tuning.tile_bytes = *kib << 10;
    return tuning;
  }

 private:
  Option level_;
  Option threads_;
  Option team_;
  Option parts_;
  Option tile_;
};

const Option kKernelOption{"reduce.kernel", "How items are loaded", {kKernelNames.begin(), kKernelNames.end()}};
const LadderOptions kReduceOptions{"reduce.level", "reduce.threads", "reduce.team", "reduce.parts", "reduce.tile"};
const LadderOptions kSoftmaxOptions{"softmax.level", "softmax.threads", "softmax.team", "softmax.parts",
                                    "softmax.tile"};
const Option kSoftmaxKernel{
    "softmax.kernel", "How items are loaded and held", {kSoftmaxKernelNames.begin(), kSoftmaxKernelNames.end()}};
const Option kSegmentKernel{"segmented_reduce.kernel",
                            "What the lanes of a warp share out",
                            {kSegmentKernelNames.begin(), kSegmentKernelNames.end()}};
const Option kSegmentWarps{"segmented_reduce.warps", "The most warps in a block", 1, 32};
const Option kSegmentBlocks{"segmented_reduce.blocks", "The blocks that share the work", 1, kMostSegmentBlocks};

template <int kCount>
struct GridSlots {
  unsigned long long words[kCount];
};

// Every graph gets its own copy, so most problems take the small set.
unsigned long long* grid_slots(GpuQueue& queue, int64_t count) {
  constexpr int kFewSlots = 8192;
  if (count == 0) return nullptr;
  return count <= kFewSlots ? queue.control_words<GridSlots<kFewSlots>>()->words
                            : queue.control_words<GridSlots<kMostGridSlots>>()->words;
}

void report(GpuQueue& queue, const char* kernel, Level level, const Ladder& ladder) {
  queue.plan().set({{"kernel", kernel},
                    {"level", kLevelNames.at(static_cast<size_t>(level))},
                    {"team", ladder.team},
                    {"teams", ladder.teams},
                    {"parts", ladder.parts},
                    {"blocks", ladder.blocks}});
}

DensePlan launch_dense(GpuQueue& queue, const Recipe& recipe, const FullLayout& layout, const Tuning& tuning,
                       FaultWord faults) {
  const DensePlan plan = plan_dense(recipe, layout, queue.properties(), tuning);
  constexpr std::array kLaunchers{launch_rows,    launch_block_rows,    launch_runs,   launch_short_rows,
                                  launch_columns, launch_short_columns, launch_strided};
  const auto launch = recipe.weights.count > 0 ? launch_weighted : kLaunchers.at(static_cast<size_t>(plan.kernel));
  launch(queue, {recipe, layout, plan, faults, grid_slots(queue, plan.slots)});
  return plan;
}

void run_dense(Queue& any_queue, const FaultSource& source, const DenseProblem& checked) {
  dispatch(any_queue, source, checked, reduce_on_host, [&](GpuQueue& queue, const DenseProblem& problem) {
    Tuning tuning = kReduceOptions.read(queue.options());
    if (const auto kernel = queue.options().get(kKernelOption)) tuning.kernel = static_cast<Kernel>(*kernel);
    const DensePlan plan = launch_dense(queue, problem.recipe, arrange(problem), tuning, queue.fault_word(source));
    report(queue, kKernelNames.at(static_cast<size_t>(plan.kernel)), plan.ladder.level(), plan.ladder);
  });
}

void segmented_reduce_on_gpu(GpuQueue& queue, const SegmentedProblem& problem) {
  Tuning tuning{.parts = queue.options().get(kSegmentBlocks)};
  if (const auto warps = queue.options().get(kSegmentWarps)) tuning.threads = *warps * kWarp;
  if (const auto kernel = queue.options().get(kSegmentKernel))
    tuning.segment_kernel = static_cast<SegmentKernel>(*kernel);
  const SegmentPlan plan = plan_segments(problem, queue.properties(), tuning);
  if (problem.segments.size > 0) {
    constexpr std::array kLaunchers{launch_segment_teams, launch_segment_scans};
    kLaunchers.at(static_cast<size_t>(plan.kernel))(queue,
                                                    {problem, plan, queue.fault_word(kSegmentedReduce),
                                                     grid_slots(queue, plan.blocks * kMostSegmentTailBytes / 4)});
  }
  queue.plan().set({{"kernel", kSegmentKernelNames.at(static_cast<size_t>(plan.kernel))},
                    {"warps", plan.warps},
                    {"blocks", plan.blocks}});
}

// Softmax's first pass: leaves each row's anchor and sum side by side in scratch memory, in the order of the rows.
const void* reduce_rows_to_states(GpuQueue& queue, Recipe recipe, FullLayout layout, FaultWord faults) {
  const Dtype dtype = recipe.wide() ? Dtype::kF64 : Dtype::kF32;
  auto* states =
      static_cast<char*>(queue.bulk_scratch(std::max<int64_t>(layout.bounds.outputs, 1) * 2 * size_of(dtype)));
  recipe.first = {states, dtype};
  recipe.second = {states + size_of(dtype), dtype};
  int64_t stride = 2;
  for (Axis<kAllTensors>& axis : std::span(layout.kept.axes, layout.kept.count)) {
    axis.strides[kFirst] = axis.strides[kSecond] = stride;
    stride *= axis.size;
  }
  launch_dense(queue, recipe, layout, {}, faults);
  return states;
}

void softmax_on_gpu(GpuQueue& queue, const SoftmaxProblem& problem) {
  const Recipe& recipe = problem.rows.recipe;
  const FullLayout layout = arrange(problem.rows);
  Tuning tuning = kSoftmaxOptions.read(queue.options());
  if (const auto kernel = queue.options().get(kSoftmaxKernel))
    tuning.softmax_kernel = static_cast<SoftmaxKernel>(*kernel);
  const SoftmaxPlan plan = plan_softmax(recipe, layout, queue.properties(), tuning);
  const FaultWord faults = queue.fault_word(kSoftmax);
  const void* states = plan.two_passes ? reduce_rows_to_states(queue, recipe, layout, faults) : nullptr;
  constexpr std::array kLaunchers{launch_softmax_rows, launch_softmax_registers, launch_softmax_columns,
                                  launch_softmax_short_columns, launch_softmax_strided};
  const auto kernel = static_cast<size_t>(plan.kernel);
  kLaunchers.at(kernel)(queue, {recipe, layout, plan, problem.mode, faults, states});
  report(queue, kSoftmaxKernelNames.at(kernel), plan.level(), plan.ladder);
}

}  // namespace

void run_reduce(Queue& queue, const gpuprim_reduce_args& args) {
  run_dense(queue, kReduce, check_problem(queue, args));
}

void run_rescaled_reduce(Queue& queue, const gpuprim_rescaled_reduce_args& args) {
  run_dense(queue, kRescaledReduce, check_problem(queue, args));
}

void run_segmented_reduce(Queue& queue, const gpuprim_segmented_reduce_args& args) {
  dispatch(queue, kSegmentedReduce, check_problem(queue, args), segmented_reduce_on_host, segmented_reduce_on_gpu);
}

void run_softmax(Queue& queue, const gpuprim_softmax_args& args) {
  dispatch(queue, kSoftmax, check_problem(queue, args), softmax_on_host, softmax_on_gpu);
}

}  // namespace gpuprim::reduce
