// The views that host code and kernels share.
#pragma once

#include <cstdint>

#include "gpuprim.h"
#include "runtime/dtype.hpp"

namespace gpuprim::gemm {

// A batch of matrices. Strides count elements.
struct Matrix {
  void* data = nullptr;  // Null if it is not used.
  Dtype dtype = Dtype::kNone;
  int64_t batch_stride = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 0;

  constexpr int64_t offset(int64_t batch, int64_t row, int64_t column) const {
    return batch * batch_stride + row * row_stride + column * column_stride;
  }

  Matrix transposed() const { return {data, dtype, batch_stride, column_stride, row_stride}; }

  // The part that starts at this element.
  Matrix from(int64_t batch, int64_t row, int64_t column) const {
    Matrix part = *this;
    if (data != nullptr) part.data = static_cast<char*>(data) + offset(batch, row, column) * size_of(dtype);
    return part;
  }
};

enum class Activation : int32_t {
  kNone = GPUPRIM_ACTIVATION_NONE,
  kRelu = GPUPRIM_ACTIVATION_RELU,
  kGelu = GPUPRIM_ACTIVATION_GELU,
  kSilu = GPUPRIM_ACTIVATION_SILU,
};

// d = activation(alpha * product + beta * c + bias). The bias is a matrix with a zero stride, batched like B.
struct Epilogue {
  Matrix c;
  Matrix bias;
  Matrix d;
  float alpha = 1;
  float beta = 0;
  Activation activation = Activation::kNone;
};

}  // namespace gpuprim::gemm
