// Finds the lanes of a warp that hold the same bucket. The match instruction is slower: it takes a pass for each value.
#pragma once

namespace gpuprim::partition {

// Hidden from the compiler. Given literals, it moves seven bits to predicates at once, and then has none left for
// anything else (error C7600 in CUDA 13.0).
static __constant__ unsigned bit_masks[] = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024};

// After a ballot on each bit of a five-bit digit, lane j works out which lanes hold the digit j, and the others ask it.
template <int kBits>
class Matcher {
 public:
  static constexpr int kDigitBits = 5;

  __device__ Matcher() {
#pragma unroll
    for (int bit = 0; bit < kDigitBits; ++bit) {
      flips_[bit] = (threadIdx.x >> bit & 1) - 1;
      asm("" : "+r"(flips_[bit]));  // Or the compiler would work it out again for every key.
    }
  }

  // The lanes whose digit from bit `low` up is this lane's number.
  __device__ unsigned holders(unsigned bucket, int low) const {
    unsigned lanes = ~0U;
#pragma unroll
    for (int bit = 0; bit < kDigitBits && low + bit < kBits; ++bit) {
      lanes &= vote(bucket & (kBits < kDigitBits ? 1U << bit : bit_masks[low + bit])) ^ flips_[bit];
    }
    return lanes;
  }

  __device__ unsigned lanes_alike(unsigned bucket) const {
    unsigned lanes = ~0U;
#pragma unroll
    for (int low = 0; low < kBits; low += kDigitBits) {
      lanes &= __shfl_sync(~0U, holders(bucket, low), static_cast<int>(bucket >> low));
    }
    return lanes;
  }

 private:
  // From C++, the compiler would shift and mask before it tests.
  __device__ static unsigned vote(unsigned bit) {
    unsigned lanes = 0;
    asm volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, 0xffffffff; }"
                 : "=r"(lanes)
                 : "r"(bit));
    return lanes;
  }

  unsigned flips_[kDigitBits];
};

}  // namespace gpuprim::partition
