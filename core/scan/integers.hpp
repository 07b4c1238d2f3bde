// Arrays of 32- or 64-bit integers: indices, offsets and sums.
#pragma once

#include <cstdint>
#include <gpuprim/fault.cuh>

#include "runtime/error.hpp"
#include "runtime/tensor.hpp"

namespace gpuprim {

constexpr bool is_signed_integer(Dtype dtype) {
  return dtype == Dtype::kI8 || dtype == Dtype::kI16 || dtype == Dtype::kI32 || dtype == Dtype::kI64;
}

// Of an integer dtype.
constexpr uint64_t largest_value(Dtype dtype) {
  return UINT64_MAX >> (64 - (8 * size_of(dtype)) + (is_signed_integer(dtype) ? 1 : 0));
}

struct IntegerArray {
  void* data = nullptr;
  int64_t size = 0;
  bool wide = false;  // 64 bits.

  static IntegerArray of(const Tensor& tensor) {
    tensor.require_dtype({Dtype::kI32, Dtype::kU32, Dtype::kI64, Dtype::kU64});
    tensor.require_rank(1);
    tensor.require_contiguous();
    return {tensor.data(), tensor.elements, size_of(tensor.dtype) == 8};
  }

  // For an array that has to hold values up to `largest`.
  static IntegerArray holding(const Tensor& tensor, uint64_t largest) {
    const IntegerArray array = of(tensor);
    require(largest <= largest_value(tensor.dtype), tensor.name, ".dtype is ", tensor.dtype, ", which cannot hold ",
            largest, "; use a wider type");
    return array;
  }

  GPUPRIM_HOST_DEVICE void store(int64_t position, uint64_t value) const {
    if (wide) {
      static_cast<uint64_t*>(data)[position] = value;
    } else {
      static_cast<uint32_t*>(data)[position] = static_cast<uint32_t>(value);
    }
  }
};

}  // namespace gpuprim
