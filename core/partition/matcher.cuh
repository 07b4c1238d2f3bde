// Finds the lanes of a warp that hold the same bucket. The match instruction is slower: it takes a pass for each value.
#pragma once

namespace gpuprim::partition {

// Hidden from the compiler, which moves all the bits tested in a register to predicates with one instruction. Were it
// to see that two digits share a register, it would take all seven predicates and fail (error C7600 in CUDA 13.0).
static __constant__ unsigned digit_shifts[] = {0, 5, 10};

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

  // The lanes whose digit is this lane's number. The digit is the lowest bits of the argument.
  __device__ unsigned holders(unsigned digit, int bits = kBits) const {
    unsigned lanes = ~0U;
#pragma unroll
    for (int bit = 0; bit < kDigitBits && bit < bits; ++bit) lanes &= vote(digit & 1U << bit) ^ flips_[bit];
    return lanes;
  }

  __device__ unsigned lanes_alike(unsigned bucket) const {
    unsigned lanes = ~0U;
#pragma unroll
    for (int low = 0; low < kBits; low += kDigitBits) {
      const unsigned digit = low == 0 ? bucket : bucket >> digit_shifts[low / kDigitBits];
      lanes &= __shfl_sync(~0U, holders(digit, kBits - low), static_cast<int>(digit));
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
