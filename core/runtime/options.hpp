// Named tuning choices that a queue can force.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpuprim {

// Define one at namespace scope beside the operation that reads it; it lists itself.
class Option {
 public:
  // Read back as the index of the choice.
  Option(const char* name, const char* description, std::vector<std::string> choices);
  Option(const char* name, const char* description, int lowest, int highest);
  Option(const Option&) = delete;
  Option& operator=(const Option&) = delete;

  // Sorted by name.
  static std::span<const Option* const> all();
  static const Option& named(std::string_view name);

  const char* name() const { return name_; }
  const char* description() const { return description_; }
  std::string values() const;
  int parse(std::string_view value) const;

 private:
  void enlist() const;

  const char* name_;
  const char* description_;
  std::vector<std::string> choices_;
  int lowest_ = 0;
  int highest_ = 0;
};

class OptionValues {
 public:
  void set(std::string_view name, std::string_view value);
  // Empty when the planner should choose.
  std::optional<int> get(const Option& option) const;

 private:
  std::vector<std::pair<const Option*, int>> forced_;
};

}  // namespace gpuprim
