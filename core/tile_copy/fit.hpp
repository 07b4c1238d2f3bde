// Which kernels can copy a layout. The boxes kernel can copy any.
#pragma once

#include <optional>

#include "runtime/device.hpp"
#include "tile_copy/layout.hpp"

namespace gpuprim::tile_copy {

inline constexpr int kWidestShuffledElement = 4;  // Bytes, for the transpose and interleave kernels.
inline constexpr int kLongestPixel = 127;         // Elements.
inline constexpr int kLongestRecordBytes = 4000;  // So that one fits the smallest tile.

int64_t vectors_in_runs(const Layout& layout);
bool runs_can_copy(const Layout& layout);

bool tma_can_copy(const Layout& layout, const DeviceProperties& device);

// The axis that the transpose kernel would swap with the first, or 0 if it cannot copy this layout.
int transposed_axis(const Layout& layout);

// One tensor has planes that are contiguous along `pixels`. The other keeps each pixel's elements together.
struct Packing {
  bool packs;  // That other is the destination.
  int pixel_axis;
  int plane_axis;
  Axis pixels;
  Axis planes;
  int pixel_bytes;  // From one packed pixel to the next. Only a source may have gaps.
};

std::optional<Packing> packing_of(const Layout& layout);

// The axes before `axis` make up a small record. Records follow each other without a gap in the destination, and
// without overlapping in the source.
struct Records {
  int axis;
  uint64_t first_read;  // From a record's index 0 to its first element inside the source.
  int read_bytes;       // From there to the end of its last.
};

// The largest such records.
std::optional<Records> records_of(const Layout& layout);

}  // namespace gpuprim::tile_copy
