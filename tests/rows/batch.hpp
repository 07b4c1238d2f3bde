// Random gathers and scatters, and what they must give.
#pragma once

#include <cstdint>
#include <ostream>
#include <random>
#include <vector>

#include "support/buffer.hpp"
#include "support/queue.hpp"

namespace gpuprim::test {

enum class Direction { kGather, kScatterUnique, kScatterLastWins };

// Rows of bytes within some memory.
struct RowsView {
  int64_t count;
  int64_t stride;
  int64_t start;
};

struct Batch {
  Direction direction;
  int64_t row_bytes;
  RowsView table;
  RowsView rows;
  gpuprim_dtype index_type = GPUPRIM_DTYPE_I64;
  int64_t index_stride = 1;
  std::vector<int64_t> indices;
  int64_t length = -1;  // Left out if negative.
};

std::ostream& operator<<(std::ostream& out, const Batch& batch);

// Sizes, strides and starts are multiples of `alignment`, and both views end within `most_bytes`.
Batch random_batch(std::mt19937_64& random, Direction direction, int alignment, int64_t most_bytes);

// Runs batches on one set of buffers.
class BatchChecker {
 public:
  BatchChecker(const TestQueue& queue, int64_t most_bytes, int64_t most_indices,
               int32_t table_memory = GPUPRIM_MEMORY_DEVICE);

  // Whether every byte in and near the output is right.
  bool gives_right_bytes(const Batch& batch) const;

 private:
  void run(const Batch& batch) const;

  const TestQueue& queue_;
  std::vector<uint8_t> values_;
  Buffer table_;
  Buffer rows_;
  Buffer indices_;
  Buffer length_;
};

}  // namespace gpuprim::test
