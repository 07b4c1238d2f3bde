#pragma once

#include <gpuprim.h>

#include <cstdint>
#include <vector>

namespace gpuprim::cli {

// Hands out a queue's memory from large blocks and takes it all back at once. Allocating and freeing each buffer
// would take longer than measuring a small point.
class Arena {
 public:
  explicit Arena(gpuprim_queue* queue) : queue_(queue) {}
  Arena(const Arena&) = delete;
  Arena(Arena&&) = delete;
  Arena& operator=(const Arena&) = delete;
  Arena& operator=(Arena&&) = delete;
  ~Arena();

  // Uninitialised, and aligned to 256 bytes.
  uint64_t allocate(uint64_t bytes);

  // Ends the life of every allocation. The blocks stay for the next ones.
  void reset();

 private:
  struct Block {
    uint64_t address;
    uint64_t size;
    uint64_t used;
  };

  void free_unused_blocks();

  gpuprim_queue* queue_;
  std::vector<Block> blocks_;
};

}  // namespace gpuprim::cli
