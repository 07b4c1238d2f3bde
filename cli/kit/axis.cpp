#include "kit/axis.hpp"

#include <gpuprim.h>

#include <algorithm>
#include <utility>

#include "kit/text.hpp"

namespace gpuprim::cli {
namespace {

struct ToText {
  std::string operator()(int64_t value) const { return std::to_string(value); }
  std::string operator()(double value) const { return shortest(value); }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(const Shape& shape) const {
    std::vector<std::string> extents(shape.size());
    std::ranges::transform(shape, extents.begin(), *this);
    return join(extents, "x");
  }
};

Axis make_axis(std::string name, std::string description, AxisKind kind, Value fallback, double lowest = 0,
               double highest = 0) {
  return {std::move(name), std::move(description), kind, std::move(fallback), lowest, highest, {}};
}

std::string integer_bounds(const Axis& axis) {
  const auto highest = static_cast<int64_t>(axis.highest);
  return "from " + std::to_string(static_cast<int64_t>(axis.lowest)) + " to " +
         (highest == kLargestInteger ? "2^53 - 1" : std::to_string(highest));
}

}  // namespace

std::string to_text(const Value& value) { return std::visit(ToText{}, value); }

Axis Axis::or_choices(std::vector<std::string> names) const {
  Axis axis = *this;
  axis.choices = std::move(names);
  return axis;
}

std::string Axis::accepted() const {
  const std::string alternatives = choices.empty() ? "" : ", or " + join(choices);
  switch (kind) {
    case AxisKind::kInteger:
      return "an integer " + integer_bounds(*this) + alternatives;
    case AxisKind::kReal:
      return "a number from " + shortest(lowest) + " to " + shortest(highest) + alternatives;
    case AxisKind::kBool:
      return "true or false" + alternatives;
    case AxisKind::kShape:
      return "a shape such as 4096x512, of up to " + std::to_string(GPUPRIM_MAX_RANK) + " extents " +
             integer_bounds(*this) + alternatives;
    case AxisKind::kChoice:
      break;
  }
  return "one of " + join(choices);
}

Axis integer_axis(std::string name, std::string description, int64_t fallback, int64_t lowest, int64_t highest) {
  return make_axis(std::move(name), std::move(description), AxisKind::kInteger, fallback, static_cast<double>(lowest),
                   static_cast<double>(highest));
}

Axis real_axis(std::string name, std::string description, double fallback, double lowest, double highest) {
  return make_axis(std::move(name), std::move(description), AxisKind::kReal, fallback, lowest, highest);
}

Axis choice_axis(std::string name, std::string description, std::vector<std::string> choices) {
  Axis axis = make_axis(std::move(name), std::move(description), AxisKind::kChoice, choices.at(0));
  axis.choices = std::move(choices);
  return axis;
}

Axis bool_axis(std::string name, std::string description, bool fallback) {
  return make_axis(std::move(name), std::move(description), AxisKind::kBool, fallback);
}

Axis shape_axis(std::string name, std::string description, Shape fallback) {
  return make_axis(std::move(name), std::move(description), AxisKind::kShape, std::move(fallback), 1,
                   static_cast<double>(kLargestInteger));
}

}  // namespace gpuprim::cli
