#include "partition/partition.hpp"

#include <array>

#include "partition/kernels.hpp"
#include "runtime/dispatch.hpp"

namespace gpuprim::partition {
namespace {

constexpr std::array kMethodNames{"count", "sort"};

const FaultSource kSource{"gpuprim_partition"};
const Option kMethod{
    "partition.method", "A counting sort, or CUB's radix sort", {kMethodNames.begin(), kMethodNames.end()}};
const Option kRanges{"partition.ranges", "Blocks of the counting sort", 1, kMaxRanges};
const Option kPrefetch{"partition.prefetch", "How many ranges ahead a block prefetches, on Hopper; 0 for none", 0,
                       4096};

void launch_counting_sort(GpuQueue& queue, const Problem& problem, const Plan& plan, FaultWord faults) {
  const size_t cells = static_cast<size_t>(problem.buckets) * plan.ranges;
  auto* const scratch = static_cast<uint64_t*>(
      queue.bulk_scratch(((cells + problem.buckets) * sizeof(uint64_t)) + (cells * sizeof(uint32_t))));
  const Counts counts{.counts = reinterpret_cast<uint32_t*>(scratch + cells + problem.buckets),
                      .sums = scratch,
                      .totals = scratch + cells,
                      .ranges = plan.ranges,
                      .range_items = Counts::items_per_range(problem.length.bound, plan.ranges)};
  const bool dependent = queue.dependent(plan.dependent);
  launch_count(queue, problem, counts, faults, dependent);
  launch_sum_counts(queue, problem.buckets, counts, dependent);
  launch_place(queue, problem, counts, plan.prefetch_ranges, dependent);
}

void run_on_gpu(GpuQueue& queue, const Problem& problem) {
  const Plan plan = make_plan(problem, queue.properties(),
                              {.method = queue.options().get(kMethod),
                               .ranges = queue.options().get(kRanges),
                               .prefetch = queue.options().get(kPrefetch)});
  const char* const kernel = kMethodNames.at(static_cast<size_t>(plan.method));
  if (plan.method == Method::kSort) {
    launch_sort(queue, problem, queue.fault_word(kSource));
    queue.plan().set({{"kernel", kernel}});
  } else {
    launch_counting_sort(queue, problem, plan, queue.fault_word(kSource));
    queue.plan().set({{"kernel", kernel}, {"ranges", plan.ranges}});
  }
}

}  // namespace

void run(Queue& queue, const gpuprim_partition_args& args) {
  dispatch(queue, kSource, Problem::checked(queue, args), run_on_host, run_on_gpu);
}

}  // namespace gpuprim::partition
