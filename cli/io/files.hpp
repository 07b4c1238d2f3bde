#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace gpuprim::cli {

// Throws a UsageError if the file cannot be read or holds more than `limit` bytes.
std::string read_file(const std::string& path, size_t limit);

// A pipe, a terminal or the like: it can be written once, but not replaced.
bool is_stream(const std::string& path);

// Throws a UsageError unless `replace_file` has a chance, without touching the file.
void require_writable(const std::string& path);

// Throws a UsageError if writing `output` would destroy `input`.
void require_distinct(const std::string& input, const std::string& output);

// All or nothing: after a kill or an error, the file is whole, and either the earlier one or the new one.
void replace_file(const std::string& path, std::string_view content);

}  // namespace gpuprim::cli
