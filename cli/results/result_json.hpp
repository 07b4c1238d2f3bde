// Results as JSON text, in the form that cli/schemas/result.schema.json defines. The readers throw a UsageError.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "results/results.hpp"

namespace gpuprim::cli {

inline constexpr size_t kLargestResultFile = size_t{256} << 20;

// One line each.
std::string encode(const Environment& environment);
std::string encode(const Row& row);
Environment decode_environment(std::string_view text);
Row decode_row(std::string_view text);

// A whole file, from rows that are encoded already: it is written again after every point. Empty strings are left out.
std::string encode_file(const Environment& environment, const std::vector<std::string>& rows);
Results read_results(const std::string& path);

}  // namespace gpuprim::cli
