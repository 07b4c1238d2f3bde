// A selector turns 16 bytes of keys into one bit per item, before inversion.
#pragma once

#include "compact/key_test.hpp"

namespace gpuprim::compact {

template <class KeyType, int kItemsOfKey = 1>
struct SelectorTraits {
  using Key = KeyType;
  static constexpr int kKeysPerVector = 16 / sizeof(Key);
  static constexpr int kItemsPerKey = kItemsOfKey;
  static constexpr int kItemsPerVector = kKeysPerVector * kItemsPerKey;
};

// Its keys are a mask already.
struct BitSelector : SelectorTraits<uint8_t, 8> {};

// Packs the sixteen bytes that `mark` makes of a vector, each either 0 or 2^kShift.
template <int kShift, class Mark>
__device__ unsigned pack_bytes(uint4 keys, Mark mark) {
  constexpr unsigned kLowWeights = 0x08040201;
  constexpr unsigned kHighWeights = 0x80402010;
  const unsigned low = __dp4a(mark(keys.x), kLowWeights, __dp4a(mark(keys.y), kHighWeights, 0U));
  const unsigned high = __dp4a(mark(keys.z), kLowWeights, __dp4a(mark(keys.w), kHighWeights, 0U));
  return (low + (high << 8)) >> kShift;
}

struct FlagSelector : SelectorTraits<uint8_t> {
  __device__ static unsigned select(uint4 keys, const KeyTest& /*test*/) {
    return pack_bytes<7>(keys, [](unsigned four) { return (((four & 0x7f7f7f7f) + 0x7f7f7f7f) | four) & 0x80808080; });
  }
};

template <class Bits>
struct KeySelector : SelectorTraits<Bits> {
  __device__ static unsigned select(uint4 keys, const KeyTest& test) {
    if constexpr (sizeof(Bits) == 1) {
      // One byte at a time would be slower than memory.
      const auto spread = [](uint64_t value) { return static_cast<uint8_t>(value) * 0x01010101U; };
      return pack_bytes<0>(keys, [&](unsigned four) {
        return __vsetleu4(__vsub4(four & spread(~test.flip), spread(test.lowest)), spread(test.span));
      });
    } else if constexpr (sizeof(Bits) == 4) {
      // A carry shifts each result in, which saves an instruction for each key.
      unsigned outside = 0;
#pragma unroll
      for (const unsigned key : {keys.w, keys.z, keys.y, keys.x}) {
        asm("{ .reg .u32 sum; add.cc.u32 sum, %1, %2; addc.u32 %0, %0, %0; }"
            : "+r"(outside)
            : "r"(test.height(key)), "r"(~static_cast<unsigned>(test.span)));
      }
      return 15 - outside;
    } else {
      Bits each[16 / sizeof(Bits)];
      memcpy(each, &keys, sizeof(keys));
      unsigned selected = 0;
#pragma unroll
      for (unsigned i = 0; i < 16 / sizeof(Bits); ++i) selected |= test.in_range(each[i]) ? 1U << i : 0;
      return selected;
    }
  }
};

}  // namespace gpuprim::compact
