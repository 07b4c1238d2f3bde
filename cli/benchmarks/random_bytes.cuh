// Inputs for benchmarks that only move bytes.
#pragma once

#include <cstdint>

#include "kit/loops.cuh"
#include "kit/random.cuh"

namespace gpuprim::cli {

inline constexpr uint8_t kPoisonByte = 0xff;

// Never poison and never zero, so that a byte left unwritten or wrongly padded always shows.
__host__ __device__ inline uint64_t random_word(Random random, int64_t word) {
  return (random.bits(word) & 0xfdfdfdfdfdfdfdfd) | 0x0101010101010101;
}

__host__ __device__ inline uint8_t random_byte(Random random, int64_t offset) {
  return static_cast<uint8_t>(random_word(random, offset / 8) >> (offset % 8 * 8));
}

// Returns the address of new memory that will hold random_byte() at every offset.
inline uint64_t allocate_random_bytes(Device& device, int64_t bytes, Random random) {
  const int64_t count = (bytes + 7) / 8;
  auto* words = device.allocate<uint64_t>(count);
  for_each_index(device, count, [=] __host__ __device__(int64_t word) { words[word] = random_word(random, word); });
  return to_address(words);
}

}  // namespace gpuprim::cli
