#pragma once

#include <gpuprim.h>

#include <string>
#include <string_view>
#include <vector>

#include "kit/axis.hpp"

namespace gpuprim::cli {

// Leaves a tuning choice to the library's planner.
inline constexpr const char* kAuto = "auto";

// A queue option of the library, seen as an axis: "gemm.tile" is the axis "tile" of the benchmark "gemm".
struct TuningOption {
  explicit TuningOption(const gpuprim_option_info& info);

  [[nodiscard]] bool applies_to(std::string_view benchmark) const {
    return operation.empty() || operation == benchmark;
  }

  std::string name;
  std::string operation;  // Empty for an option that every operation has.
  Axis axis;
};

const std::vector<TuningOption>& tuning_options();

}  // namespace gpuprim::cli
