// A result file may come from anyone, so in each format its text can only ever be text.
#pragma once

#include <string>

#include "results/results.hpp"

namespace gpuprim::cli {

std::string markdown_report(const Results& results);
// One line per point, with full precision.
std::string csv_report(const Results& results);
// One page with no script and nothing to fetch.
std::string html_report(const Results& results);

}  // namespace gpuprim::cli
