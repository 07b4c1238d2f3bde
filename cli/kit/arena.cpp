#include "kit/arena.hpp"

#include <algorithm>

#include "kit/errors.hpp"

namespace gpuprim::cli {
namespace {

constexpr uint64_t kAlignment = 256;
constexpr uint64_t kSmallestBlock = uint64_t{256} << 20;

}  // namespace

Arena::~Arena() {
  reset();
  free_unused_blocks();
}

uint64_t Arena::allocate(uint64_t bytes) {
  const uint64_t size = (std::max<uint64_t>(bytes, 1) + kAlignment - 1) / kAlignment * kAlignment;
  for (Block& block : blocks_) {
    if (size <= block.size - block.used) {
      block.used += size;
      return block.address + block.used - size;
    }
  }
  free_unused_blocks();  // They are too small, and may be in the way.
  Block block{.address = 0, .size = std::max(size, kSmallestBlock), .used = size};
  call(gpuprim_allocate, queue_, GPUPRIM_MEMORY_DEVICE, block.size, &block.address);
  blocks_.push_back(block);
  return block.address;
}

void Arena::reset() {
  for (Block& block : blocks_) {
    block.used = 0;
  }
}

void Arena::free_unused_blocks() {
  for (const Block& block : blocks_) {
    if (block.used == 0) {
      gpuprim_free(queue_, block.address, nullptr);
    }
  }
  std::erase_if(blocks_, [](const Block& block) { return block.used == 0; });
}

}  // namespace gpuprim::cli
