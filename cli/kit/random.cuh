#pragma once

#include <cstdint>
#include <cuda/std/bit>

namespace gpuprim::cli {

// An endless array of random numbers. Any element can be computed alone, with the same bits on the host and the GPU,
// so inputs are made where they are used and a verifier needs no copy of them.
class Random {
 public:
  // Different `stream`s of one seed are unrelated: give each tensor its own.
  __host__ __device__ explicit Random(uint64_t seed, uint64_t stream = 0) : key_(mix(mix(seed + kStep) + stream)) {}

  // SplitMix64.
  [[nodiscard]] __host__ __device__ uint64_t bits(uint64_t index) const { return mix(key_ + (index * kStep)); }

  // In [0, bound).
  [[nodiscard]] __host__ __device__ uint64_t below(uint64_t index, uint64_t bound) const { return bits(index) % bound; }

  // In [0, 1).
  [[nodiscard]] __host__ __device__ double uniform(uint64_t index) const {
    return static_cast<double>(bits(index) >> 11) * 0x1p-53;
  }

  // Mean 0 and variance 1, with tails to 5.9: 32 coin tosses, smoothed by two uniform numbers. It stays in integers
  // because log and cos round differently on the host and the GPU.
  [[nodiscard]] __host__ __device__ float normal(uint64_t index) const {
    constexpr int kOne = 1 << 16;
    constexpr float kScale = 0.34992711F / kOne;  // 1 / sqrt(32 / 4 + 2 / 12)
    const uint64_t word = bits(index);
    const int heads = cuda::std::popcount(static_cast<uint32_t>(word >> 32));
    const int smoothing = static_cast<uint16_t>(word) - static_cast<uint16_t>(word >> 16);
    return static_cast<float>(((heads - 16) * kOne) + smoothing) * kScale;
  }

 private:
  static constexpr uint64_t kStep = 0x9E3779B97F4A7C15;

  __host__ __device__ static uint64_t mix(uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }

  uint64_t key_;
};

}  // namespace gpuprim::cli
