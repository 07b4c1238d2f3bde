// The sizes that plans and kernels must agree on.
#pragma once

#include <cstdint>

#include "reduce/recipe.hpp"

namespace gpuprim::reduce {

inline constexpr int kWarp = 32;
inline constexpr int kTeamThreads = 256;  // The largest block of a dense reduction.
inline constexpr int kVectorBytes = 16;
inline constexpr int kStageLineBytes = 128;  // Shared memory is swizzled within lines, so a stage holds whole ones.
inline constexpr int kRowVectors = 4;        // That a thread of the rows kernel has in flight.
inline constexpr int kBlockRowsBlocks = 4;   // Per multiprocessor.
inline constexpr int kFewItems = 4;          // Rows and segments this short are read from shared memory item by item.
inline constexpr int kColumnsPerThread = 4;
inline constexpr int kSegmentWindowBytes = 4096;  // Of items, per warp.
inline constexpr int kScanItems = 16;             // Per lane. More would round an f32 sum too often.
inline constexpr int kSlabItems = kWarp * kScanItems;
inline constexpr int kSlabTableBytes = kSlabItems + kStageLineBytes / 2;
inline constexpr int kMostSegmentBlocks = 8192;
inline constexpr int kMostSegmentPieceBytes = 64;
inline constexpr int kMostSegmentTailBytes = 32;
inline constexpr int kSoftmaxThreads = 512;
inline constexpr int kSoftmaxHeldItems = 32;  // Per thread of the registers kernel.
inline constexpr int kLongestSoftmaxShortColumn = 8;
inline constexpr int kMostGridSlots = 1 << 18;

enum class Kernel : uint8_t {
  kRows,          // Evenly spaced contiguous rows, by vector loads.
  kBlockRows,     // The same for the commonest operators, with less latency.
  kRuns,          // Contiguous runs in any arrangement, likewise.
  kShortRows,     // Packed rows, staged in shared memory.
  kColumns,       // Contiguous outputs, several per thread.
  kShortColumns,  // Likewise, with few items each.
  kStrided,       // Any layout; the only kernel that takes weights.
};

enum class SegmentKernel : uint8_t {
  kTeams,  // Lanes share out the segments.
  kScan,   // Lanes share out the items.
};

enum class SoftmaxKernel : uint8_t {
  kRows,          // Contiguous rows, staged in shared memory.
  kRegisters,     // A few such rows, with less latency.
  kColumns,       // Rows that are neighbours in memory, by vectors.
  kShortColumns,  // Likewise, with few items each.
  kStrided,       // Any layout.
};

// How many items of a run one thread loads at once.
constexpr int batch_items(Kernel kernel, Family family, int element_bytes, bool wide) {
  if (kernel <= Kernel::kRuns) return kRowVectors * kVectorBytes / element_bytes;
  const bool costly_merge = family == Family::kArg || family == Family::kMoments;
  if (kernel == Kernel::kColumns) return element_bytes == 1 && costly_merge ? 16 : 8;
  return family == Family::kWeighted || wide ? 8 : 16;
}

// The runs and columns kernels are not built for 64-bit dtypes, whose single items are wide enough loads. Exponentials
// of doubles are too slow to gain from them.
constexpr bool is_common(Family family, int element_bytes, bool wide) {
  return element_bytes < 8 && family != Family::kWeighted && !(family == Family::kRescaled && wide);
}

// What the segment scan keeps for each item, or 0 if it is not built for the family.
constexpr int scan_term_bytes(Family family, bool wide, bool integers) {
  if (family == Family::kTotal) return wide || integers ? 8 : 4;
  if (family == Family::kRange) return wide ? 8 : 4;
  return wide ? 0 : (family == Family::kMoments ? 16 : 8);
}

// For 8- and 32-bit integers.
constexpr bool has_integer_block_rows(Operator op) {
  return op == Operator::kSum || op == Operator::kMin || op == Operator::kMax;
}

// How many blocks of kTeamThreads share a multiprocessor's registers.
constexpr int team_blocks(Kernel kernel, Family family, bool wide) {
  if (family == Family::kWeighted) return wide ? 1 : 2;
  return wide || kernel == Kernel::kColumns || (kernel == Kernel::kRuns && family == Family::kMoments) ? 2 : 3;
}

// The shared memory that staging `bytes` takes, wherever they start, with room to read a few items too many.
constexpr int64_t stage_bytes(int64_t bytes) {
  return (bytes + 3 * kVectorBytes + kStageLineBytes - 1) / kStageLineBytes * kStageLineBytes;
}

inline constexpr int kSegmentStageBytes = stage_bytes(kSegmentWindowBytes);

struct SegmentWarps {
  int most;          // On a multiprocessor. Fewer warps leave each more registers.
  int shared_bytes;  // Of one: its window and, for a scan, two tables and a slab of terms.
};

constexpr SegmentWarps segment_warps(SegmentKernel kernel, Family family, int element_bytes, bool wide, bool integers) {
  if (kernel == SegmentKernel::kScan) {
    const int term_bytes = scan_term_bytes(family, wide, integers);
    const int most = term_bytes >= 8 ? 16 : (element_bytes == 4 ? 24 : 20);
    return {most, kSegmentStageBytes + 2 * kSlabTableBytes + kSlabItems * term_bytes};
  }
  return {wide || family == Family::kMoments ? 16 : (family == Family::kArg ? 20 : 24), kSegmentStageBytes};
}

}  // namespace gpuprim::reduce
