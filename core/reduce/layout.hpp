// A dense problem's axes in the form that kernels walk: sorted by stride, merged where possible, and in three groups.
// The items of one output are `runs` runs, each of `run_length` items along a single axis.
#pragma once

#include <cstdint>

#include "reduce/problem.hpp"

namespace gpuprim::reduce {

// At least one axis, the innermost first.
template <int kTensors>
struct Axes {
  int count = 1;
  Axis<kTensors> axes[GPUPRIM_MAX_RANK];

  GPUPRIM_HOST_DEVICE Offsets<kTensors> locate(uint64_t position) const {
    Offsets<kTensors> offsets;
#ifdef __CUDA_ARCH__
#pragma unroll 1
#endif
    for (int i = 0; i < count; ++i) {
      const uint64_t outer = i + 1 < count ? position / axes[i].size : 0;
      offsets = axes[i].at(static_cast<int64_t>(position - outer * axes[i].size), offsets);
      position = outer;
    }
    return offsets;
  }
};

struct Extents {
  int64_t outputs = 1;
  int64_t runs = 1;
  int64_t run_length = 1;
};

// Which extent a length on the device scales. The leading axis is then the outermost of that group.
enum class Leading : uint8_t { kOutputs, kRuns, kRunLength };

template <int kTensors>
struct Layout {
  Extents bounds;
  Length length{};
  int64_t per_length = 0;
  Leading leading = Leading::kOutputs;
  Axis<kTensors> run;
  Axes<kTensors> kept;
  Axes<kTensors> runs;

  GPUPRIM_HOST_DEVICE Extents extents(FaultWord faults, bool report) const {
    if (length.variable == nullptr) return bounds;
    const int64_t scaled = length.read(faults, report) * per_length;
    return {leading == Leading::kOutputs ? scaled : bounds.outputs, leading == Leading::kRuns ? scaled : bounds.runs,
            leading == Leading::kRunLength ? scaled : bounds.run_length};
  }

  // Whether each run is contiguous in this tensor.
  bool contiguous_runs(int tensor) const { return run.strides[tensor] == 1 || bounds.run_length <= 1; }

  bool single_runs() const { return bounds.runs == 1 && (length.variable == nullptr || leading != Leading::kRuns); }

  // Whether the outputs' runs are single and contiguous, and follow one another without gaps.
  bool packed(int tensor) const {
    const bool fixed_length = length.variable == nullptr || leading == Leading::kOutputs;
    return contiguous_runs(tensor) && fixed_length && bounds.runs == 1 && kept.count == 1 &&
           kept.axes[0].strides[tensor] == bounds.run_length;
  }
};

using FullLayout = Layout<kAllTensors>;

FullLayout arrange(const DenseProblem& problem);

// Drops the strides of the tensors that a kernel does not have.
template <int kTensors>
Layout<kTensors> narrowed(const FullLayout& full) {
  const auto copy = [](const Axis<kAllTensors>& from, Axis<kTensors>& to) {
    to.size = from.size;
    std::copy_n(from.strides, kTensors, to.strides);
  };
  Layout<kTensors> layout{full.bounds, full.length, full.per_length, full.leading};
  copy(full.run, layout.run);
  layout.kept.count = full.kept.count;
  layout.runs.count = full.runs.count;
  for (int i = 0; i < full.kept.count; ++i) copy(full.kept.axes[i], layout.kept.axes[i]);
  for (int i = 0; i < full.runs.count; ++i) copy(full.runs.axes[i], layout.runs.axes[i]);
  return layout;
}

}  // namespace gpuprim::reduce
