// Runs one product on the GPU and on the host back end, and compares all of D's memory.
#pragma once

#include <optional>
#include <random>

#include "gemm/matrices.hpp"

namespace gpuprim::test {

struct Product {
  int64_t m = 1;
  int64_t n = 1;
  int64_t k = 1;
  gpuprim_dtype input = kBf16;
  gpuprim_dtype output = kBf16;
  Storage a;
  Storage b{.row_major = false};
  Storage d;
  std::optional<Storage> c;  // With a beta and no C of its own, D is updated in place.
  float alpha = 1;
  float beta = 0;
  gpuprim_dtype bias = GPUPRIM_DTYPE_NONE;
  bool bias_for_each_b = false;
  int32_t activation = GPUPRIM_ACTIVATION_NONE;
  int64_t batch = 0;  // 0 for plain matrices.
  std::vector<int64_t> offsets;
  std::optional<int64_t> length;
  bool has_one_running_sum = false;  // Over a long K, which only forcing a large fma tile brings about.
};

// Any layout, alignment, epilogue and batching, with sides of at most the given sizes.
Product random_product(std::mt19937& random, bool f32, int64_t m, int64_t n, int64_t k);

testing::AssertionResult matches_host(const TestQueue& gpu, const Product& product);

}  // namespace gpuprim::test
