#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "kit/text.hpp"

namespace gpuprim::cli {

// Counts points by an enumeration, given the names of its values.
template <const auto& kNames>
class Tally {
 public:
  template <class Kind>
  void add(Kind kind) {
    ++counts_.at(static_cast<size_t>(kind));
    ++total_;
  }

  template <class Kind>
  [[nodiscard]] size_t count(Kind kind) const {
    return counts_.at(static_cast<size_t>(kind));
  }

  [[nodiscard]] size_t total() const { return total_; }

  // "5 points: 4 ok, 1 wrong"
  [[nodiscard]] std::string text() const {
    std::vector<std::string> parts;
    for (size_t i = 0; i < counts_.size(); ++i) {
      if (counts_.at(i) != 0) parts.push_back(std::to_string(counts_.at(i)) + " " + kNames.at(i));
    }
    return counted(total_, "point") + (parts.empty() ? "" : ": " + join(parts));
  }

 private:
  std::array<size_t, kNames.size()> counts_{};
  size_t total_ = 0;
};

}  // namespace gpuprim::cli
