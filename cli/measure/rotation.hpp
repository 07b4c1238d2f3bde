// How many calls make one sample, and over how many sets of buffers. Pure functions.
#pragma once

#include <cstddef>

#include "kit/benchmark.hpp"
#include "measure/settings.hpp"

namespace gpuprim::cli {

struct Rotation {
  // Enough sets that a call never finds its data in L2, for calls of about this duration.
  [[nodiscard]] size_t sets(double call_microseconds) const;
  // Enough calls to dwarf the cost of launching a graph, as far as `sets` keeps them cold.
  [[nodiscard]] size_t calls(double call_microseconds, size_t sets) const;

  Mode mode;
  Cost cost;
  double l2_bytes;  // 0 on the host back end, which needs one set.
  double memory_bytes;
};

}  // namespace gpuprim::cli
