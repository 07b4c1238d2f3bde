#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "kit/stopwatch.hpp"
#include "results/results.hpp"

namespace gpuprim::cli {

// Keeps a result file up to date while a sweep runs. An earlier file stays as it is until there is a new row.
class Journal {
 public:
  // With an empty path, nothing is written.
  Journal(std::string path, Environment environment, size_t points);
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  // Saves what it can, in case an error has ended the sweep.
  ~Journal();

  // Rows appear in the order of `index`.
  void add(size_t index, const Row& row);

  // Saves, unless the file has grown so large that saving after every point would slow the sweep.
  void save_if_due();
  void save();

 private:
  std::string path_;
  Environment environment_;
  std::vector<std::string> rows_;
  bool changed_ = false;
  Stopwatch since_save_;
  size_t saved_bytes_ = 0;
};

}  // namespace gpuprim::cli
