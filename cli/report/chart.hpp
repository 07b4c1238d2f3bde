// A line chart as SVG. It knows nothing of benchmarks.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "report/markup.hpp"

namespace gpuprim::cli {

inline constexpr size_t kColours = 6;  // The style sheet has a class for each: c0, c1, ...

struct Chart {
  struct Dot {
    std::string x;  // If every one is a number, the axis is numeric. Otherwise each is a category.
    double y;       // Not negative.
    std::string tooltip;
  };
  struct Line {
    std::string style;  // CSS classes.
    std::vector<Dot> dots;
    bool is_guide = false;  // Drawn without its dots, and as a level across each category.
  };

  std::string x_title;
  std::string y_title;
  std::vector<Line> lines;
};

// Nothing if there are only guides.
Markup draw(const Chart& chart);

}  // namespace gpuprim::cli
