// A warp takes a span of items, a block a tile of spans, and a launch a slab of tiles.
#pragma once

#include <optional>

#include "compact/problem.hpp"
#include "runtime/device.hpp"

namespace gpuprim::compact {

inline constexpr int kMaxWarps = 16;
inline constexpr int kResidentWarps = 32;  // On a multiprocessor, as registers allow.

// The gathering kernel. A warp's shared memory holds a list of selected items, then its span's mask.
inline constexpr int kStepItems = 256;    // A mask byte for each lane.
inline constexpr int kChunkItems = 1024;  // A mask word for each lane.
inline constexpr int kChunkSteps = kChunkItems / kStepItems;
inline constexpr int kMaxChunks = 32;  // In a span.
inline constexpr int kListEntries = kChunkItems;
inline constexpr int kListBytes = kListEntries * sizeof(uint16_t);
inline constexpr int kMaxShareBits = 12;
inline constexpr int kRowEndBytes = 32;  // What realigning leaves, at each end of a row, to be copied in units.

// The filtering and streaming kernels. A warp's shared memory holds its span, then a mask word for each lane and round.
inline constexpr int kMaxRounds = 12;
inline constexpr int kAsideBytes = 3072;  // What a streaming block can keep of one tile while it loads the next.

// What a lane takes in a round: an odd number of vectors, and no more items than a mask word has bits.
GPUPRIM_HOST_DEVICE constexpr int filter_run_items(int key_bytes) { return (key_bytes == 2 ? 3 : 7) * 16 / key_bytes; }

enum class Kernel : uint8_t { kGather, kFilter, kStream };

struct Tuning {
  std::optional<int> filter;
  std::optional<int> stream;
  std::optional<int> stream_blocks;
  std::optional<int> warps;
  std::optional<int> steps;
  std::optional<int> rounds;
  std::optional<int> share_bits;
  std::optional<int> realign;
  std::optional<int> prefetch;
  std::optional<int> max_tiles;
};

// What a kernel needs of a plan.
struct Layout {
  int span_items;  // Whole steps or rounds.
  int warp_shared_bytes;
  int prefetch_tile;  // Whose keys a block prefetches, counting its own tile as 1; 0 for none.
  int share_bits;     // 2^this warps take the same span and share the copying of its rows.
  int unit_bytes;     // Rows are copied in these,
  bool realign;       // except for their middles, which go in 16-byte vectors whatever their alignment.
  bool prefetch_values;
};

struct Plan {
  Layout layout;
  Kernel kernel;
  int warps;
  int skew;  // Items between the first and the aligned address below it, where spans start.
  int64_t slab_items;
  int stream_blocks;  // The most, however many more the GPU would hold.

  int tiles_for(int64_t items) const;
};

Plan make_plan(const Problem& problem, const DeviceProperties& device, const Tuning& forced);

}  // namespace gpuprim::compact
