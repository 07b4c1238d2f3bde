// How all_reduce turns a value into bits, and combines them. It uses no standard header, since NVRTC has none.
#pragma once

#include "gpu.cuh"

#ifndef __CUDACC__
#include <cstring>
#endif

namespace gpuprim {

enum class GridOp { kSum, kMin, kMax };

namespace barrier_detail {

template <unsigned kBytes>
struct Unsigned {
  static_assert(kBytes == 4, "all_reduce takes integers and floating-point numbers of 32 or 64 bits");
  using Type = unsigned;
};
template <>
struct Unsigned<8> {
  using Type = Word;
};

template <class To, class From>
GPUPRIM_BARRIER_INLINE To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof(to));
  return to;
}

// Minima and maxima of every type become the unsigned maximum of keys that sort the same way. That makes -0 less than
// +0, and gives NaN the largest key so that it propagates.
template <GridOp kOp, class T>
struct Operator {
  using Bits = typename Unsigned<sizeof(T)>::Type;

  static constexpr bool kFloat = static_cast<T>(0.5) != 0;
  static constexpr bool kSigned = static_cast<T>(-1) < static_cast<T>(1);
  static constexpr bool kCounted = kOp == GridOp::kSum && !kFloat && sizeof(T) == 4;  // Fits beside an arrival count.
  static constexpr Bits kSign = Bits{1} << (8 * sizeof(T) - 1);
  static constexpr Bits kIdentity = kOp == GridOp::kSum && kFloat ? kSign : 0;  // Adding -0 changes nothing.

  static GPUPRIM_BARRIER_INLINE Bits encode(T value) {
    const Bits bits = same_bits<Bits>(value);
    if (kOp == GridOp::kSum) return bits;
    if (value != value) return ~Bits{0};  // NOLINT(misc-redundant-expression)
    const Bits key = kFloat && (bits & kSign) != 0 ? ~bits : bits ^ (kSigned ? kSign : 0);
    return kOp == GridOp::kMax ? key : ~key;
  }

  static GPUPRIM_BARRIER_INLINE T decode(Bits bits) {
    if (kOp == GridOp::kSum) return same_bits<T>(bits);
    const Bits key = kOp == GridOp::kMax ? bits : ~bits;
    return same_bits<T>(kFloat && (key & kSign) == 0 ? ~key : key ^ (kSigned ? kSign : 0));
  }

  static GPUPRIM_BARRIER_INLINE Bits combine(Bits left, Bits right) {
    if (kOp != GridOp::kSum) return left > right ? left : right;
    return kFloat ? same_bits<Bits>(same_bits<T>(left) + same_bits<T>(right)) : left + right;
  }

  // Every lane gets the result.
  template <class Machine, unsigned kLanes>
  static GPUPRIM_BARRIER_INLINE Bits combine_lanes(Bits bits) {
    if constexpr (kLanes == kWarp && sizeof(T) == 4 && (kCounted || kOp != GridOp::kSum)) {
      return kCounted ? Machine::warp_sum(bits) : Machine::warp_max(bits);
    } else {
      for (int distance = kLanes / 2; distance != 0; distance /= 2) {
        bits = combine(bits, Machine::partner_lane(bits, distance));
      }
      return bits;
    }
  }
};

}  // namespace barrier_detail
}  // namespace gpuprim
