// Which kernel copies a layout, and in what pieces.
#pragma once

#include <array>
#include <optional>

#include "runtime/device.hpp"
#include "tile_copy/fit.hpp"

namespace gpuprim::tile_copy {

enum class Kernel { kRuns, kTranspose, kInterleave, kRecords, kBoxes, kTma };
inline constexpr std::array kKernelNames{"runs", "transpose", "interleave", "records", "boxes", "tma"};

// What the queue's options force.
struct Choices {
  std::optional<Kernel> kernel;
  std::optional<int> tile_bytes;
  std::optional<int> stages;
  std::optional<int> cluster;
};

inline constexpr int kSmallestTileBytes = 4 << 10;
inline constexpr int kLargestTileBytes = 64 << 10;
inline constexpr int kMaxThreads = 1024;
inline constexpr int kRunVectorsPerThread = 2;
inline constexpr int kTransposedVectorsPerThread = 4;

struct Plan {
  Kernel kernel;
  Layout layout;   // In the elements that the kernel moves.
  int tile_bytes;  // That one block moves at a time.
  int threads;
  int64_t blocks;

  // A tile's extent along each axis. The runs kernel has none.
  std::array<int, kMaxRank> tile{1, 1, 1, 1, 1};
  // Elements that neighbouring tiles share along the first axis, so that each can write whole vectors of a misaligned
  // destination.
  int overlap = 0;

  // For the TMA kernel.
  int stages = 0;
  int cluster = 1;
  int shared_bytes = 0;

  int64_t tiles_along(int axis) const;
  int64_t tiles() const;
  // The share of the tiles' room that elements of the destination take.
  double fill() const;
};

// Refuses a forced kernel that cannot copy this layout.
Plan make_plan(const Layout& layout, const DeviceProperties& device, const Choices& choices = {});

inline constexpr int kTmaThreads = 64;
inline constexpr int kTmaRowBytes = 256;
inline constexpr int kMaxStages = 8;

inline constexpr int kBoxThreadBits = 8;
constexpr int box_words_per_thread(int word_bytes) { return word_bytes == 1 ? 32 : 64 / word_bytes; }

// The axes from the finest stride to the coarsest, on one side of the copy.
std::array<int, kMaxRank> axes_by_stride(const Layout& layout, uint64_t Axis::* stride);

}  // namespace gpuprim::tile_copy
