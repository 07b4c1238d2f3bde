#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kit/axis.hpp"

namespace gpuprim::cli {

struct Benchmark;

// One thing to measure: a benchmark, and a value on each of its axes.
struct Point {
  std::string id;
  const Benchmark* benchmark = nullptr;
  std::vector<std::pair<std::string, Value>> values;

  [[nodiscard]] const Value& value(std::string_view axis) const {
    for (const auto& [name, setting] : values) {
      if (name == axis) {
        return setting;
      }
    }
    throw std::logic_error("the benchmark reads an axis that it does not declare: " + std::string(axis));
  }

  [[nodiscard]] int64_t integer(std::string_view axis) const { return std::get<int64_t>(value(axis)); }
  [[nodiscard]] double real(std::string_view axis) const { return std::get<double>(value(axis)); }
  [[nodiscard]] bool flag(std::string_view axis) const { return std::get<bool>(value(axis)); }
  [[nodiscard]] const Shape& shape(std::string_view axis) const { return std::get<Shape>(value(axis)); }
  [[nodiscard]] const std::string& choice(std::string_view axis) const { return std::get<std::string>(value(axis)); }

  // Whether the axis holds this choice. Works on axes that take numbers too.
  [[nodiscard]] bool is(std::string_view axis, std::string_view name) const {
    const auto* held = std::get_if<std::string>(&value(axis));
    return held != nullptr && *held == name;
  }
};

}  // namespace gpuprim::cli
