// A tile copy described without addresses, and what it must give.
#pragma once

#include <cstdint>
#include <ostream>
#include <random>
#include <vector>

#include "gpuprim.h"

namespace gpuprim::test {

struct View {
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
  int64_t start = 0;  // In elements.

  // One past the last element.
  int64_t end() const;
};

struct Window {
  gpuprim_dtype dtype;
  View source;
  View destination;
  std::vector<int64_t> origin;

  gpuprim_tile_copy_args args(uint64_t source_memory, uint64_t destination_memory) const;
  void apply(const std::vector<uint8_t>& source_memory, std::vector<uint8_t>& destination_memory) const;
};

std::ostream& operator<<(std::ostream& out, const Window& window);

enum class Style {
  kAny,
  kRows,         // Both tensors are contiguous along the same axis.
  kAlignedRows,  // Those rows, and the source's edges within them, lie at multiples of 16 bytes.
  kTransposed,   // They are contiguous along different axes.
  kPixels,       // One has planes, and the other short pixels, in which a source may have gaps.
  kRecords,      // Lists of records of up to three short axes, which the source stores in any order.
};

// Both tensors end within `most_bytes`.
Window random_window(std::mt19937_64& random, Style style, int64_t most_bytes);

}  // namespace gpuprim::test
