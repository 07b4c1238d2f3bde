#include "partition/partition.hpp"

#include <array>

#include "partition/kernels.hpp"
#include "runtime/dispatch.hpp"

namespace gpuprim::partition {
namespace {

constexpr std::array kMethodNames{"few_tiles", "many_tiles", "sort"};

const FaultSource kSource{"gpuprim_partition"};
const Option kMethod{"partition.method",
                     "A counting sort in up to two launches or in three, or CUB's radix sort",
                     {kMethodNames.begin(), kMethodNames.end()}};
const Option kRanges{"partition.ranges", "Blocks of the counting sort", 1, kMaxRanges};
const Option kNarrow{"partition.narrow", "Have many_tiles read its keys again from a narrow copy", {"false", "true"}};

Counts allocate_counts(GpuQueue& queue, const Problem& problem, const Plan& plan) {
  Counts counts{.narrow_bytes = plan.narrow_bytes,
                .ranges = plan.ranges,
                .column_bits = plan.column_bits,
                .range_items = Counts::items_per_range(problem.length.bound, plan.ranges)};
  const size_t columns = round_up(problem.buckets, 1 << plan.column_bits);
  const size_t cells = columns * plan.ranges;
  if (plan.method == Method::kManyTiles) {
    const size_t count_bytes = round_up(((cells + columns) * sizeof(uint64_t)) + (cells * sizeof(uint32_t)), 128);
    void* const scratch = queue.bulk_scratch(count_bytes + (problem.length.bound * plan.narrow_bytes));
    counts.sums = static_cast<uint64_t*>(scratch);
    counts.totals = counts.sums + cells;
    counts.counts = reinterpret_cast<uint32_t*>(counts.totals + columns);
    counts.narrow_keys = static_cast<std::byte*>(scratch) + count_bytes;
  } else if (plan.ranges > 1) {
    counts.counts = static_cast<uint32_t*>(queue.bulk_scratch(cells * sizeof(uint32_t)));
  }
  return counts;
}

void launch_counting_sort(GpuQueue& queue, const Problem& problem, const Plan& plan, FaultWord faults) {
  const bool dependent = queue.dependent(true);
  const Counts counts = allocate_counts(queue, problem, plan);
  if (counts.counts != nullptr) launch_count(queue, problem, counts, faults, dependent);
  if (counts.sums != nullptr) launch_sum_counts(queue, problem.buckets, counts, dependent);
  Problem placed = problem;
  if (plan.narrow_bytes != 0) {
    placed.keys.data = counts.narrow_keys;
    placed.keys.bytes = plan.narrow_bytes;
  }
  launch_place(queue, placed, counts, plan, faults, dependent);
}

void run_on_gpu(GpuQueue& queue, const Problem& problem) {
  const Plan plan = make_plan(problem, queue.properties(),
                              {.method = queue.options().get(kMethod),
                               .ranges = queue.options().get(kRanges),
                               .narrow = queue.options().get(kNarrow)});
  const char* const kernel = kMethodNames.at(static_cast<size_t>(plan.method));
  if (plan.method == Method::kSort) {
    launch_sort(queue, problem, queue.fault_word(kSource));
    queue.plan().set({{"kernel", kernel}});
  } else {
    launch_counting_sort(queue, problem, plan, queue.fault_word(kSource));
    queue.plan().set({{"kernel", kernel}, {"ranges", plan.ranges}, {"narrow_bytes", plan.narrow_bytes}});
  }
}

}  // namespace

void run(Queue& queue, const gpuprim_partition_args& args) {
  dispatch(queue, kSource, Problem::checked(queue, args), run_on_host, run_on_gpu);
}

}  // namespace gpuprim::partition
