// A checked tile copy: destination[i] = source[origin + i], or zero where that lies outside the source.
#pragma once

#include <array>

#include "runtime/tensor.hpp"

namespace gpuprim::tile_copy {

inline constexpr int kMaxRank = 5;

struct Problem {
  Tensor source;
  Tensor destination;
  std::array<int64_t, kMaxRank> origin{};

  static Problem checked(const gpuprim_tile_copy_args& args);
};

void run_on_host(const Problem& problem);

}  // namespace gpuprim::tile_copy
