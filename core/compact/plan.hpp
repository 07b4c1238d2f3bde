// A warp takes a span of items, a block a tile of spans, and a launch a slab of tiles.
#pragma once

#include <optional>

#include "compact/problem.hpp"
#include "runtime/device.hpp"

namespace gpuprim::compact {

inline constexpr int kChunkItems = 1024;  // A mask word for each lane.
inline constexpr int kMaxChunks = 32;     // In a span.
inline constexpr int kMaxWarps = 16;
inline constexpr int kMaxShareBits = 12;
inline constexpr int kResidentWarps = 32;  // On a multiprocessor, as registers allow.

// A warp's shared memory: a list of selected items, its span's mask, then any keys that it holds.
inline constexpr int kListEntries = kChunkItems;
inline constexpr int kListBytes = kListEntries * sizeof(uint16_t);

struct Tuning {
  std::optional<int> warps;
  std::optional<int> chunks;
  std::optional<int> share_bits;
  std::optional<int> hold;
  std::optional<int> prefetch;
  std::optional<int> max_tiles;
  std::optional<int> own;
  std::optional<int> values;
};

// What the kernel needs of a plan.
struct Layout {
  int span_items;  // A multiple of kChunkItems.
  int share_bits;  // 2^this warps take the same span and share the copying of its rows.
  int unit_bytes;  // Rows are copied in these.
  bool hold;       // The values are the keys, and wait in shared memory instead of being read twice.
  int warp_shared_bytes;
  int prefetch_tiles;  // How far ahead of its own tile a block prefetches keys; 0 for not at all.
  int prefetch_own;
  int prefetch_values;
};

struct Plan {
  Layout layout;
  int skew;  // Items between the first and the aligned address below it, where spans start.
  int warps;
  int64_t slab_items;
  bool dependent;

  int tiles_for(int64_t items) const;
};

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Tuning& forced);

}  // namespace gpuprim::compact
