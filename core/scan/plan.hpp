#pragma once

#include <optional>

#include "runtime/device.hpp"
#include "scan/problem.hpp"

namespace gpuprim::scan {

inline constexpr int kMaxWarps = 16;
inline constexpr int kMaxRunItems = 55;

struct Tuning {
  std::optional<int> warps;
  std::optional<int> run_items;
  std::optional<int> max_tiles;
  std::optional<int> prefetch;
};

struct Plan {
  int warps;
  int run_items;  // That a thread sums alone. Odd.
  int tile_items;
  int64_t slab_items;  // Of one launch.
  int prefetch_tiles;  // How far ahead of its own tile a block prefetches; 0 for not at all.
};

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Tuning& forced);

}  // namespace gpuprim::scan
