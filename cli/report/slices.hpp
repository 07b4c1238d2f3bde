// Finds the lines in a cloud of points: the rows that differ along one axis only.
#pragma once

#include <string>
#include <vector>

#include "results/results.hpp"

namespace gpuprim::cli {

struct Series {
  std::string label;  // The settings that tell it from the slice's other series.
  std::vector<const Row*> rows;
};

struct Slice {
  std::vector<std::string> axes;  // Several if they only ever change together, as tied axes do.
  std::string fixed;              // The settings that all its series share, among those that vary elsewhere.
  std::vector<Series> series;     // Of two or more rows each, the longest first.
};

// Of rows of one benchmark. Those that are not ok are left out.
std::vector<Slice> slices_of(const std::vector<const Row*>& rows);

// The row's value on an axis, which for a tuning axis may be auto.
std::string setting_of(const Row& row, const std::string& axis);

}  // namespace gpuprim::cli
