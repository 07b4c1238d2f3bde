// At each step, block (x, y, z) loads two tiles of plane z of the source, from row bands y and x, and stores their sum.
// Its cluster's row shares the first tile and its column the second.
#pragma once

#include <gpuprim/tile.cuh>
#include <vector>

namespace gpuprim::test {

inline constexpr unsigned kRelayRows = 16;
inline constexpr unsigned kRelayGrid = 4;  // Along each axis.
inline constexpr unsigned kRelayBlocks = kRelayGrid * kRelayGrid * kRelayGrid;

constexpr unsigned relay_columns(Swizzle pattern) {
  return pattern == Swizzle::kNone ? 12 : static_cast<unsigned>(pattern) / 4;
}

struct Relay {
  const int32_t* source;
  int source_rows;
  int source_columns;
  int first_row;
  int first_column;
  int steps;
  int32_t* sums;  // Block, row, step, column.
  bool slow_producer;
  bool slow_consumer;
  bool producer_consumes;
};

struct RelayVariant {
  unsigned stages;
  dim3 cluster;
  Swizzle pattern;
  void (*launch)(const Relay&, cudaStream_t);
};

std::vector<RelayVariant> relay_variants();

}  // namespace gpuprim::test
