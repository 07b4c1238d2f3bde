#include "reduce/layout.hpp"

#include <algorithm>

namespace gpuprim::reduce {
namespace {

using FullAxis = Axis<kAllTensors>;
using FullAxes = Axes<kAllTensors>;

// A thread loads its batches along the run, so a shorter axis would leave most of each batch empty.
constexpr int64_t kShortestGoodRun = 16;

bool continues(const FullAxis& inner, const FullAxis& outer) {
  for (int tensor = 0; tensor < kAllTensors; ++tensor) {
    if (outer.strides[tensor] != inner.strides[tensor] * inner.size) return false;
  }
  return true;
}

FullAxes gather(const DenseProblem& problem, bool reduced) {
  const auto is_variable = [&](int axis) { return axis == 0 && problem.length.variable != nullptr; };
  // Broadcast axes go outside, since stepping along them reaches no new memory.
  const auto coarseness = [&](int axis) {
    const int64_t stride = problem.axes[axis].strides[kInput];
    return is_variable(axis) ? INT64_MAX : (stride == 0 ? INT64_MAX - 1 : stride);
  };
  std::array<int, GPUPRIM_MAX_RANK> order{};
  int count = 0;
  for (int axis = problem.rank - 1; axis >= 0; --axis) {
    if (problem.reduces(axis) != reduced || (problem.axes[axis].size == 1 && !is_variable(axis))) continue;
    int place = count++;
    for (; place > 0 && coarseness(order[place - 1]) > coarseness(axis); --place) order[place] = order[place - 1];
    order[place] = axis;
  }

  FullAxes group;
  for (int i = 0; i < count; ++i) {
    const FullAxis& axis = problem.axes[order[i]];
    if (i == 0) {
      group.axes[0] = axis;
    } else if (continues(group.axes[group.count - 1], axis)) {
      group.axes[group.count - 1].size *= axis.size;
    } else {
      group.axes[group.count++] = axis;
    }
  }
  return group;
}

int64_t volume(const FullAxes& group) {
  int64_t product = 1;
  for (int i = 0; i < group.count; ++i) product *= group.axes[i].size;
  return product;
}

}  // namespace

FullLayout arrange(const DenseProblem& problem) {
  FullLayout layout{.length = problem.length, .kept = gather(problem, false), .runs = gather(problem, true)};

  FullAxis* const begin = layout.runs.axes;
  FullAxis* const end = begin + layout.runs.count;
  FullAxis* const run =
      begin->size >= kShortestGoodRun ? begin : std::ranges::max_element(begin, end, {}, &FullAxis::size);
  layout.run = *run;
  std::copy(run + 1, end, run);
  end[-1] = {};
  layout.runs.count = std::max(layout.runs.count - 1, 1);
  layout.bounds = {volume(layout.kept), volume(layout.runs), layout.run.size};

  int64_t scaled = layout.bounds.outputs;
  if (problem.reduces(0)) {
    layout.leading = run + 1 == end ? Leading::kRunLength : Leading::kRuns;
    scaled = run + 1 == end ? layout.bounds.run_length : layout.bounds.runs;
  }
  layout.per_length = scaled / std::max<int64_t>(problem.length.bound, 1);
  return layout;
}

}  // namespace gpuprim::reduce
