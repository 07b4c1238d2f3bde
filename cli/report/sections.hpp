// The content that the Markdown and HTML reports share.
#pragma once

#include <string>
#include <vector>

#include "results/results.hpp"

namespace gpuprim::cli {

// The rows of one benchmark.
struct Section {
  std::string benchmark;
  std::vector<const Row*> rows;
};

// In order of first appearance.
std::vector<Section> sections_of(const Results& results);

// Columns that would hold nothing are left out.
struct Table {
  struct Column {
    std::string name;
    bool numeric = false;
    std::vector<std::string> cells;
  };
  std::vector<Column> columns;
};

Table point_table(const Section& section, const Environment& environment);
Table setup_table(const Environment& environment);

std::string title_of(const Environment& environment);

}  // namespace gpuprim::cli
