// How rows are copied, and in what slabs.
#pragma once

#include <array>
#include <optional>

#include "rows/problem.hpp"
#include "runtime/device.hpp"

namespace gpuprim::rows {

enum class Method { kRegisters, kShifted, kDrained, kStages2, kStages4, kStages8, kBulk };
inline constexpr std::array kMethodNames{"registers", "shifted", "drained", "stages2", "stages4", "stages8", "bulk"};

// What the queue's options force.
struct Choices {
  std::optional<Method> method;
  std::optional<int> occupancy;  // Percent of the GPU's threads.
};

inline constexpr int kMaxThreads = 256;
inline constexpr int kWordsPerThread = 4;
inline constexpr int kShiftedVectorsPerThread = 2;
inline constexpr int kBulkBytesPerWarp = 4096;
inline constexpr int kMostClaims = 1 << 21;  // The rows of a slab in which the last index must win.

struct Plan {
  Method method;
  int word_bytes;  // The widest access that suits every row.

  // One launch copies a slab of at most this many rows, and bytes of each. That keeps counts within 32 bits, and bounds
  // the scratch. Slabs run in order, so the last index still wins.
  int slab_rows = 0;
  int slab_row_bytes = 0;

  // A piece is what one thread is given at a time: a word, a vector, a bulk copy or, in a pipeline, a row.
  int pieces_per_row = 0;
  int pieces_per_warp = 0;

  int threads = 0;
  int blocks = 0;
};

// There is something to copy. Refuses a forced method that cannot do it.
Plan make_plan(const Problem& problem, const DeviceProperties& device, const Choices& choices = {});

}  // namespace gpuprim::rows
