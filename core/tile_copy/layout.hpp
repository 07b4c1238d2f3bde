// A tile copy in its simplest form, which is all that plans and kernels see.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "tile_copy/problem.hpp"
#include "tile_copy/vectors.hpp"

namespace gpuprim::tile_copy {

// Strides count bytes. They are unsigned, like addresses, so that positions outside the source may wrap around.
struct Axis {
  int64_t size = 1;
  uint64_t source_stride = 0;
  uint64_t destination_stride = 0;
  // Indices in [first, last) lie inside the source.
  int64_t first = 0;
  int64_t last = 1;
};

// No axis has size 1 unless it is the only one, and no two could be merged. They are sorted by destination stride.
struct Layout {
  uint64_t source = 0;  // Where the destination's first element would come from, even if that is outside the source.
  uint64_t destination = 0;
  AddressRange readable;
  int element_bytes = 1;
  int rank = 0;
  std::array<Axis, kMaxRank> axes{};

  // The destination is not empty.
  static Layout of(const Problem& problem);

  std::span<const Axis> used_axes() const { return std::span(axes).first(rank); }
  int64_t bytes() const;
  int64_t line_bytes(int axis) const { return axes[axis].size * element_bytes; }
  // The first axis is contiguous on both sides.
  bool has_runs() const;
  // The largest power of two, up to 16, that divides the address of every index 0 of the first axis.
  int destination_alignment() const;
  int source_alignment() const;
  // The same copy, in the widest elements that its runs and alignment allow.
  Layout widened() const;
  // The same copy, in elements of another size. It must have runs, which that size divides.
  Layout in_elements_of(int size) const;
};

}  // namespace gpuprim::tile_copy
