#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "sweep/sweep.hpp"

namespace gpuprim::cli {

inline constexpr size_t kLargestSweepFile = size_t{4} << 20;

// The sweeps in a file's text, at least one. `name` begins every message.
std::vector<Sweep> parse_sweep_file(std::string_view text, const std::string& name);

}  // namespace gpuprim::cli
