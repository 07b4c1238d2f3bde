// From what the user asks for to the points that will be measured.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kit/benchmark.hpp"

namespace gpuprim::cli {

// An axis's values as they were written, for `parse_values`.
struct AxisText {
  std::string name;
  std::string text;
};

// Every combination of its axes' values, except that the axes of a tie advance together.
struct Sweep {
  std::string origin;  // For messages, such as "mine.json, sweep 2". Empty for the command line.
  std::string id;
  const Benchmark* benchmark = nullptr;
  std::vector<AxisText> axes;
  std::vector<std::vector<std::string>> ties;
};

// What the command line does to every sweep.
struct Refinement {
  std::vector<AxisText> axes;  // Replace or add to those of each sweep whose benchmark has them.
  std::vector<std::vector<std::string>> ties;
  std::vector<std::string> filters;  // If any, a point's id must contain one. `*` and `?` are wildcards.
};

// These two ignore letter case, and throw a UsageError that lists the valid names.
const Benchmark& benchmark_named(std::string_view name);
const Axis& axis_named(const Benchmark& benchmark, std::string_view name);

// In order, each once. Throws a UsageError for any mistake, and if no point is left.
std::vector<Point> list_points(const std::vector<Sweep>& sweeps, const Refinement& refinement = {});

}  // namespace gpuprim::cli
