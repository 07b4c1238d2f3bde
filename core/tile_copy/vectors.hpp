// The host's side of moving bytes in 16-byte vectors.
#pragma once

#include <bit>
#include <cstdint>

#include "runtime/arithmetic.hpp"
#include "runtime/tensor.hpp"

namespace gpuprim {

inline constexpr int kWarpLanes = 32;
inline constexpr int kVectorBytes = 16;
// Kernels count within a run, and count its vectors, in 32 bits: with 64 they would be bound by arithmetic.
inline constexpr int64_t kLongestRunBytes = 1 << 30;
inline constexpr int64_t kMostVectors = 1 << 30;

struct AddressRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  static AddressRange of(const Tensor& tensor) { return {tensor.address, tensor.address + tensor.span_bytes}; }
};

// The widest access that suits all the addresses, sizes and strides that were or-ed into `bits`.
constexpr int widest_word(uint64_t bits) { return 1 << std::countr_zero(bits | kVectorBytes); }

// The most aligned vectors that a run touches, if it starts at a multiple of `alignment`.
constexpr int64_t vectors_touched(int64_t run_bytes, int alignment) {
  return ceil_div(run_bytes + kVectorBytes - alignment, kVectorBytes);
}

}  // namespace gpuprim
