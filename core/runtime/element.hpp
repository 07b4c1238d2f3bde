// From a dtype to its C++ type.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <type_traits>

#include "runtime/dtype.hpp"
#include "runtime/error.hpp"

namespace gpuprim {

// Calls visitor(std::type_identity<T>{}) with the dtype's element type.
template <class Visitor>
decltype(auto) visit_dtype(Dtype dtype, Visitor&& visitor) {
  switch (dtype) {
    case Dtype::kU8:
      return visitor(std::type_identity<uint8_t>{});
    case Dtype::kI8:
      return visitor(std::type_identity<int8_t>{});
    case Dtype::kU16:
      return visitor(std::type_identity<uint16_t>{});
    case Dtype::kI16:
      return visitor(std::type_identity<int16_t>{});
    case Dtype::kU32:
      return visitor(std::type_identity<uint32_t>{});
    case Dtype::kI32:
      return visitor(std::type_identity<int32_t>{});
    case Dtype::kU64:
      return visitor(std::type_identity<uint64_t>{});
    case Dtype::kI64:
      return visitor(std::type_identity<int64_t>{});
    case Dtype::kF16:
      return visitor(std::type_identity<__half>{});
    case Dtype::kBf16:
      return visitor(std::type_identity<__nv_bfloat16>{});
    case Dtype::kF32:
      return visitor(std::type_identity<float>{});
    case Dtype::kF64:
      return visitor(std::type_identity<double>{});
    case Dtype::kNone:
      break;
  }
  fail(GPUPRIM_ERROR_INTERNAL, "a tensor that was left out has no elements");
}

// For host versions: element `offset` of an array in host memory.
inline double load_as_double(Dtype dtype, const void* array, int64_t offset) {
  return visit_dtype(
      dtype, [&]<class T>(std::type_identity<T>) { return static_cast<double>(static_cast<const T*>(array)[offset]); });
}

inline void store_rounded(Dtype dtype, void* array, int64_t offset, double value) {
  visit_dtype(dtype, [&]<class T>(std::type_identity<T>) { static_cast<T*>(array)[offset] = static_cast<T>(value); });
}

}  // namespace gpuprim
