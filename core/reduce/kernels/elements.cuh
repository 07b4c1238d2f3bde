// Between memory and the values that operators work on. Kernels move Raw elements, which are unsigned integers of the
// dtype's size; what the bits mean is a run-time matter.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "reduce/geometry.hpp"
#include "reduce/recipe.hpp"
#include "runtime/prefetch.cuh"

namespace gpuprim::reduce {

template <class Raw>
inline constexpr int kPerVector = kVectorBytes / sizeof(Raw);

template <int kCount>
inline constexpr uint32_t kFullMask = (1U << kCount) - 1;

// The lowest `count` bits, for a count up to 31.
__device__ inline uint32_t low_bits(int count) { return (1U << count) - 1; }

template <class Raw>
__device__ int elements_past_boundary(const Raw* pointer) {
  return static_cast<int>(reinterpret_cast<uintptr_t>(pointer) % kVectorBytes / sizeof(Raw));
}

template <class Raw>
__device__ int elements_to_boundary(const Raw* pointer) {
  return -elements_past_boundary(pointer) & (kPerVector<Raw> - 1);
}

// Later blocks start after the previous kernel anyway.
inline constexpr unsigned kEarlyBlocks = 528;

// Starts to bring items into L2 while the previous kernel finishes. That is no access: L2 is where that kernel's
// writes arrive, so a later load sees them all the same.
template <class Raw>
__device__ void warm_l2(const Raw* items, int64_t count) {
  if (count > 0) prefetch_to_l2(items, static_cast<unsigned>(count * sizeof(Raw)));
}

template <class Real>
__device__ Real integer_as_real(uint64_t raw, uint64_t sign_bit) {
  if constexpr (sizeof(Real) == 4) {
    // For up to 16 bits. As the mantissa of 2^23 they need no conversion.
    const uint32_t bias = 0x4b000000U | static_cast<uint32_t>(sign_bit);
    return __uint_as_float(static_cast<uint32_t>(raw) ^ bias) - __uint_as_float(bias);
  } else {
    return sign_bit == 0 ? static_cast<Real>(raw)
                         : static_cast<Real>(static_cast<int64_t>((raw ^ sign_bit) - sign_bit));
  }
}

// Integers become unsigned keys if Value is an integer, and else their nearest real. The dtype is tested once a batch.
template <bool kMayBeInteger, class Value, class Raw, int kCount>
__device__ void decode(Value (&values)[kCount], const Raw* raw, Dtype dtype, uint64_t sign_bit) {
  const auto each = [&](auto convert) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] = convert(raw[i]);
  };
  if constexpr (std::is_integral_v<Value>) {
    each([&](Raw bits) { return static_cast<Value>(bits) ^ static_cast<Value>(sign_bit); });
  } else if constexpr (sizeof(Raw) == 4 && sizeof(Value) == 4) {
    if (!kMayBeInteger || dtype == Dtype::kF32) {
      each([](Raw bits) { return __uint_as_float(bits); });
    } else if (dtype == Dtype::kI32) {
      each([](Raw bits) { return static_cast<float>(static_cast<int32_t>(bits)); });
    } else {
      each([](Raw bits) { return static_cast<float>(bits); });
    }
  } else if constexpr (sizeof(Raw) == 1 || sizeof(Raw) == 4) {
    each([&](Raw bits) { return integer_as_real<Value>(bits, sign_bit); });
  } else if (kMayBeInteger && !is_floating(dtype)) {
    each([&](Raw bits) { return integer_as_real<Value>(bits, sign_bit); });
  } else if constexpr (sizeof(Raw) == 8) {
    each([](Raw bits) { return __longlong_as_double(static_cast<long long>(bits)); });
  } else if (dtype == Dtype::kBf16) {
    each([](Raw bits) { return __uint_as_float(static_cast<uint32_t>(bits) << 16); });
  } else {
    each([](Raw bits) { return __half2float(__ushort_as_half(bits)); });
  }
}

// Shifts rather than copies narrow elements out of their words, which keeps them all in registers.
template <class Raw, int kCount>
__device__ void unpack(Raw (&raw)[kCount], const void* packed) {
  if constexpr (sizeof(Raw) < 4) {
    constexpr int kPerWord = 4 / sizeof(Raw);
    uint32_t words[kCount / kPerWord];
    memcpy(words, packed, sizeof(words));
#pragma unroll
    for (int i = 0; i < kCount; ++i) raw[i] = static_cast<Raw>(words[i / kPerWord] >> (i % kPerWord * 8 * sizeof(Raw)));
  } else {
    memcpy(raw, packed, sizeof(raw));
  }
}

// As decode, for whole vectors. Narrow keys get their sign bits flipped a word at a time.
template <bool kMayBeInteger, class Raw, class Value, int kCount>
__device__ void decode_vectors(Value (&values)[kCount], const void* vectors, Dtype dtype, uint64_t sign_bit) {
  uint32_t words[kCount * sizeof(Raw) / 4];
  memcpy(words, vectors, sizeof(words));
  if constexpr (std::is_integral_v<Value> && sizeof(Raw) < 4) {
    const uint32_t sign_bits = static_cast<uint32_t>(sign_bit) * (sizeof(Raw) == 1 ? 0x01010101U : 0x00010001U);
#pragma unroll
    for (uint32_t& word : words) word ^= sign_bits;
    sign_bit = 0;
  }
  Raw raw[kCount];
  unpack(raw, words);
  decode<kMayBeInteger>(values, raw, dtype, sign_bit);
}

// Passes `visit` a store(at, value) for the target's dtype, which is thus tested once for many stores.
template <class Real, class Visit>
__device__ void with_real_store(const Target& target, Visit visit) {
  if (target.dtype == Dtype::kF32) {
    visit([&](int64_t at, Real value) { static_cast<float*>(target.data)[at] = static_cast<float>(value); });
  } else if (target.dtype == Dtype::kF64) {
    visit([&](int64_t at, Real value) { static_cast<double*>(target.data)[at] = value; });
  } else {
    visit([&](int64_t at, Real value) {
      const auto single = static_cast<float>(value);
      static_cast<uint16_t*>(target.data)[at] = target.dtype == Dtype::kF16
                                                    ? __half_as_ushort(__float2half_rn(single))
                                                    : __bfloat16_as_ushort(__float2bfloat16_rn(single));
    });
  }
}

template <class Real>
__device__ void store_real(const Target& target, int64_t at, Real value) {
  with_real_store<Real>(target, [&](auto store) { store(at, value); });
}

template <class Real>
__device__ Real load_real(const Target& target, int64_t at) {
  if (target.dtype == Dtype::kF32) return static_cast<const float*>(target.data)[at];
  if (target.dtype == Dtype::kF64) return static_cast<Real>(static_cast<const double*>(target.data)[at]);
  float value[1];
  decode<false>(value, static_cast<const uint16_t*>(target.data) + at, target.dtype, 0);
  return value[0];
}

// Calls `access` with the address of an integer output's element, as the unsigned type of its size.
template <class Access>
__device__ auto access_integer(const Target& target, int64_t at, Access access) {
  if (target.dtype >= Dtype::kU64) return access(static_cast<uint64_t*>(target.data) + at);
  if (target.dtype >= Dtype::kU32) return access(static_cast<uint32_t*>(target.data) + at);
  if (target.dtype >= Dtype::kU16) return access(static_cast<uint16_t*>(target.data) + at);
  return access(static_cast<uint8_t*>(target.data) + at);
}

__device__ inline void store_integer(const Target& target, int64_t at, uint64_t bits) {
  access_integer(target, at, [=]<class Raw>(Raw* element) { *element = static_cast<Raw>(bits); });
}

__device__ inline uint64_t load_integer(const Target& target, int64_t at) {
  return access_integer(target, at, [](const auto* element) { return static_cast<uint64_t>(*element); });
}

// For results that are one of the input's elements: a real, or an integer's key.
template <class Value>
__device__ void store_element(const Target& target, int64_t at, Value value, uint64_t sign_bit) {
  if constexpr (std::is_integral_v<Value>) {
    store_integer(target, at, value ^ sign_bit);
  } else {
    store_real(target, at, value);
  }
}

template <class Value>
__device__ Value load_element(const Target& target, int64_t at, uint64_t sign_bit) {
  if constexpr (std::is_integral_v<Value>) {
    return static_cast<Value>(load_integer(target, at) ^ sign_bit);
  } else {
    return load_real<Value>(target, at);
  }
}

}  // namespace gpuprim::reduce
