// The text that gives an axis its values.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "kit/axis.hpp"

namespace gpuprim::cli {

// Of one run, and so of one axis too.
inline constexpr size_t kMostPoints = 100'000;

// Reads a list, separated by commas, of names, numbers (4096, 4K, 2^12, 2^12+1, 1e6), ranges (1..8, 0..64:+16,
// 1..4096:x4) and shapes (16x3, whose extents may be ranges). Throws a UsageError that says what the axis takes.
std::vector<Value> parse_values(const Axis& axis, std::string_view text);

}  // namespace gpuprim::cli
