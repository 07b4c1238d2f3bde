// A row as people read it. The live table and the Markdown and HTML reports all show these.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "results/results.hpp"

namespace gpuprim::cli {

inline constexpr const char* kHostWarning = "HOST BACK END: plain CPU code, whose times say nothing about a GPU's";

using Figures = std::array<std::string, 7>;
Figures figure_names(const Environment& environment);
// A dash stands for what is unknown or does not apply.
Figures figures_of(const Row& row);

std::string time_text(double microseconds);

// Why the row is not ok, and whether it was throttled.
std::vector<std::string> warnings_of(const Row& row);

// "cuBLAS: 12.34 us", or why there is no time.
std::string describe(const PeerOutcome& peer);

// The lines that head a report: the count of points, the overall speed-up, and anything that is missing.
std::vector<std::string> summarize(const Results& results);

}  // namespace gpuprim::cli
