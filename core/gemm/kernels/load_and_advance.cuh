// Walks global memory at a stride that is known only at run time.
#pragma once

#include <cstdint>

namespace gpuprim::gemm {

// Left to itself, the compiler multiplies out every address, in several times the instructions and registers.
template <class T>
__device__ void advance(const T*& from, int64_t stride) {
  asm volatile("add.s64 %0, %0, %1;" : "+l"(from) : "l"(stride * sizeof(T)));
}

// Gives 0 unless the element exists.
template <class T>
__device__ T load_and_advance(const T*& from, int64_t stride, bool exists) {
  T value{};
  if constexpr (sizeof(T) == 4) {
    if (exists) asm volatile("ld.global.f32 %0, [%1];" : "=f"(value) : "l"(from) : "memory");
  } else {
    auto& bits = reinterpret_cast<uint16_t&>(value);
    if (exists) asm volatile("ld.global.b16 %0, [%1];" : "=h"(bits) : "l"(from) : "memory");
  }
  advance(from, stride);
  return value;
}

}  // namespace gpuprim::gemm
