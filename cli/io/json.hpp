#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

namespace gpuprim::cli {

using Json = nlohmann::ordered_json;

inline constexpr size_t kDeepestNesting = 16;
inline constexpr size_t kMostKeys = 256;

// Takes a byte-order mark and comments. Throws a UsageError for bad syntax, a repeated key, or a limit passed.
Json parse_json(std::string_view text);

}  // namespace gpuprim::cli
