// The sweep files of cli/suites, which the build embeds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sweep/sweep.hpp"

namespace gpuprim::cli {

// Each suite, followed by its parts: "quick", "quick/gemm", ...
std::vector<std::string> suite_names();

std::vector<Sweep> suite_named(std::string_view name);

}  // namespace gpuprim::cli
