// Matrices for tests, in any type and arrangement.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "support/fixtures.hpp"

namespace gpuprim::test {

inline constexpr gpuprim_dtype kBf16 = GPUPRIM_DTYPE_BF16;
inline constexpr gpuprim_dtype kF16 = GPUPRIM_DTYPE_F16;
inline constexpr gpuprim_dtype kF32 = GPUPRIM_DTYPE_F32;

// All in elements.
struct Storage {
  bool row_major = true;
  int64_t align = 1;   // Lines are padded to a multiple of this.
  int64_t offset = 0;  // Of the first element, from an aligned address.
  int64_t spacing = 1;
  bool repeated = false;  // One matrix stands for the whole batch.
};

using Values = std::function<double(int64_t matrix, int64_t row, int64_t column)>;

inline Values all(double value) {
  return [=](int64_t, int64_t, int64_t) { return value; };
}

// `shape` is rows and columns, or a batch before them. Padding, and every element if there are no values, is NaN.
class TestMatrix {
 public:
  TestMatrix(gpuprim_queue* queue, gpuprim_dtype dtype, const std::vector<int64_t>& shape, const Values& values = {},
             const Storage& storage = {});

  operator gpuprim_tensor() const { return view_; }  // NOLINT(google-explicit-constructor)
  // As they lie in memory, padding included.
  std::vector<double> read() const;

 private:
  std::unique_ptr<Buffer> buffer_;
  gpuprim_tensor view_{};
};

gpuprim_gemm_args product_args(const gpuprim_tensor& a, const gpuprim_tensor& b, const gpuprim_tensor& d);

}  // namespace gpuprim::test
