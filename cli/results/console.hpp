// What a sweep shows while it runs.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "kit/stopwatch.hpp"
#include "results/figures.hpp"

namespace gpuprim::cli {

// A table on standard output that grows by a row at a time.
class LiveTable {
 public:
  // Prints the heading.
  LiveTable(const Environment& environment, const std::vector<Point>& points);

  void print(const Row& row) const;

 private:
  void print_line(const std::string& label, const Figures& figures, const std::string& notes) const;

  size_t label_width_ = 5;
};

// One line on standard error, if that is a terminal.
class ProgressBar {
 public:
  explicit ProgressBar(size_t total);

  void show(size_t done, const std::string& current) const;
  void erase() const;

 private:
  size_t total_;
  bool visible_;
  Stopwatch stopwatch_;
};

}  // namespace gpuprim::cli
