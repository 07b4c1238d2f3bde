#include "rows/rows.hpp"

#include <algorithm>

#include "rows/kernels.hpp"
#include "runtime/dispatch.hpp"

namespace gpuprim::rows {
namespace {

// What gather and scatter each have under their own name.
struct Names {
  Names(const char* operation, const char* method_option, const char* occupancy_option)
      : faults(operation),
        method(method_option, "How rows are kept in flight", {kMethodNames.begin(), kMethodNames.end()}),
        occupancy(occupancy_option, "Percent of the GPU's threads to use, as inside a heavier kernel", 1, 100) {}

  FaultSource faults;
  Option method;
  Option occupancy;
};

const Names kGather{"gather", "gather.method", "gather.occupancy"};
const Names kScatter{"scatter", "scatter.method", "scatter.occupancy"};

const Names& names_of(const Problem& problem) { return problem.gathers() ? kGather : kScatter; }

Choices forced_choices(const OptionValues& options, const Names& names) {
  Choices choices{.occupancy = options.get(names.occupancy)};
  if (const auto method = options.get(names.method)) choices.method = static_cast<Method>(*method);
  return choices;
}

Slab slab_from(int64_t first_row, const Problem& problem, const Plan& plan, FaultWord faults) {
  const Dtype index_type = problem.indices.dtype;
  return {.table = problem.table.address,
          .table_stride = leading_stride(problem.table),
          .table_rows = static_cast<uint64_t>(problem.table.shape[0]),
          .rows = problem.rows.address + first_row * leading_stride(problem.rows),
          .rows_stride = leading_stride(problem.rows),
          .indices = problem.indices.address + first_row * leading_stride(problem.indices),
          .index_stride = leading_stride(problem.indices),
          .wide_indices = size_of(index_type) == sizeof(int64_t),
          .signed_indices = index_type == Dtype::kI32 || index_type == Dtype::kI64,
          .gathers = problem.gathers(),
          .first_row = first_row,
          .most_rows = static_cast<int>(std::min<int64_t>(plan.slab_rows, problem.length.bound - first_row)),
          .length = problem.length,
          .faults = faults,
          .readable = AddressRange::of(problem.source())};
}

void launch_copy(GpuQueue& queue, const Plan& plan, const Slab& slab) {
  const LaunchShape shape{.grid = static_cast<unsigned>(plan.blocks),
                          .block = static_cast<unsigned>(plan.threads),
                          .dependent = queue.dependent(true)};
  if (plan.method == Method::kRegisters || plan.method == Method::kShifted) {
    return launch_registers(queue, plan, slab, shape);
  }
#if GPUPRIM_HAS_SM90A
  if (plan.method == Method::kBulk) return launch_bulk(queue, plan, slab, shape);
#endif
  launch_pipelined(queue, plan, slab, shape);
}

void run_on_gpu(GpuQueue& queue, const Problem& problem) {
  if (problem.rows.empty()) return queue.plan().set({{"method", "none"}});
  const Names& names = names_of(problem);
  const Plan plan = make_plan(problem, queue.properties(), forced_choices(queue.options(), names));
  const FaultWord faults = queue.fault_word(names.faults);
  const bool last_wins = problem.operation == Operation::kScatterLastWins;
  void* scratch = last_wins ? queue.bulk_scratch(claims_scratch_bytes(plan.slab_rows)) : nullptr;

  for (int64_t first_row = 0; first_row < problem.length.bound; first_row += plan.slab_rows) {
    Slab slab = slab_from(first_row, problem, plan, faults);
    if (last_wins) slab.superseded = launch_claims(queue, slab, scratch);
    for (int64_t left = problem.row_bytes; left > 0; left -= slab.row_bytes) {
      slab.row_bytes = static_cast<int>(std::min<int64_t>(left, plan.slab_row_bytes));
      launch_copy(queue, plan, slab);
      slab.table += slab.row_bytes;
      slab.rows += slab.row_bytes;
    }
  }
  queue.plan().set({{"method", kMethodNames.at(static_cast<size_t>(plan.method))},
                    {"word", plan.word_bytes},
                    {"threads", plan.threads},
                    {"blocks", plan.blocks},
                    {"slabs", ceil_div(problem.length.bound, plan.slab_rows)}});
}

void run(Queue& queue, const Problem& problem) {
  queue.check_memory({problem.table, problem.rows, problem.indices, problem.length_tensor});
  dispatch(queue, names_of(problem).faults, problem, run_on_host, run_on_gpu);
}

}  // namespace

void gather(Queue& queue, const gpuprim_gather_args& args) { run(queue, Problem::checked(args)); }

void scatter(Queue& queue, const gpuprim_scatter_args& args) { run(queue, Problem::checked(args)); }

}  // namespace gpuprim::rows
