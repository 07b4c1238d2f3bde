#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

namespace gpuprim::cli {

using Shape = std::vector<int64_t>;

// One setting of an axis. A choice is held as its name.
using Value = std::variant<int64_t, double, bool, std::string, Shape>;

// The value as a user would write it.
std::string to_text(const Value& value);

enum class AxisKind : uint8_t { kChoice, kInteger, kReal, kBool, kShape };

// Numbers are parsed as doubles, which hold every integer up to this one.
inline constexpr int64_t kLargestInteger = (int64_t{1} << 53) - 1;

// One dimension of a sweep. Make it with the functions below.
struct Axis {
  std::string name;
  std::string description;
  AxisKind kind = AxisKind::kChoice;
  Value fallback;      // Used where a sweep leaves the axis out.
  double lowest = 0;   // Of a number, or of each extent of a shape.
  double highest = 0;  // Likewise.
  std::vector<std::string> choices;

  // The same axis, taking these names as well: `integer_axis("lengths", ...).or_choices({"power_law"})`.
  [[nodiscard]] Axis or_choices(std::vector<std::string> names) const;

  // What the axis takes, such as "an integer from 2 to 8, or auto".
  [[nodiscard]] std::string accepted() const;
};

Axis integer_axis(std::string name, std::string description, int64_t fallback, int64_t lowest = 1,
                  int64_t highest = kLargestInteger);
Axis real_axis(std::string name, std::string description, double fallback, double lowest, double highest);
// The first choice is the default.
Axis choice_axis(std::string name, std::string description, std::vector<std::string> choices);
Axis bool_axis(std::string name, std::string description, bool fallback);
Axis shape_axis(std::string name, std::string description, Shape fallback);

}  // namespace gpuprim::cli
