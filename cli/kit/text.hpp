#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpuprim::cli {

// Without the white space around it.
std::string_view trim(std::string_view text);

std::string lowercase(std::string_view text);

// The pieces between separators, without the white space around them. Empty pieces are kept.
std::vector<std::string> split(std::string_view text, std::string_view separator);

std::string join(const std::vector<std::string>& pieces, std::string_view separator = ", ");

// The `name` of every item, separated by commas.
template <class Items>
std::string join_names(const Items& items) {
  std::vector<std::string> names;
  names.reserve(items.size());
  for (const auto& item : items) {
    names.push_back(item.name);
  }
  return join(names);
}

// At most `bytes` of the text, cut between UTF-8 characters.
std::string_view clip(std::string_view text, size_t bytes);

// With control characters replaced, so that it cannot steer a terminal.
std::string printable(std::string_view text);

// A user's text for a message: in quotes, cut short if long, and printable.
std::string quote(std::string_view text);

std::string with_decimals(double value, int decimals);

// With three significant digits, or all those before the point: "0.0123", "1.23", "1234".
std::string three_digits(double value);

// The shortest text that reads back as `value`.
std::string shortest(double value);

// "1 point", "2 points".
std::string counted(size_t count, std::string_view noun);

// "3.5 GiB".
std::string byte_size(double bytes);

}  // namespace gpuprim::cli
