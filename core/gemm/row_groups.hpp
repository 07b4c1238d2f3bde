// Which rows of A take part, and with which B, when only the device knows.
#pragma once

#include <cstdint>

#include "runtime/length.hpp"

namespace gpuprim::gemm {

inline constexpr int64_t kMaxGroups = 1 << 20;

struct RowGroups {
  Length length{};
  const void* offsets = nullptr;  // Null for one group of all rows.
  Dtype offset_dtype = Dtype::kNone;
  int64_t groups = 1;

  bool known_on_host() const { return length.variable == nullptr && offsets == nullptr; }

  // Where a group starts, before the length cuts it short. Group `groups` starts where the last one ends.
  GPUPRIM_HOST_DEVICE int64_t start(int64_t group) const {
    if (offsets == nullptr) return group == 0 ? 0 : length.bound;
    if (offset_dtype == Dtype::kI32) return static_cast<const int32_t*>(offsets)[group];
    if (offset_dtype == Dtype::kU32) return static_cast<const uint32_t*>(offsets)[group];
    return static_cast<const int64_t*>(offsets)[group];
  }

  // The position of an offset of this group that is negative, decreases or lies past M; or -1.
  GPUPRIM_HOST_DEVICE int64_t bad_offset(int64_t group) const {
    const int64_t first = start(group);
    const int64_t end = start(group + 1);
    if (first < 0 || first > length.bound) return group;
    return end < first || end > length.bound ? group + 1 : -1;
  }
};

}  // namespace gpuprim::gemm
