// Floating-point tensors whose dtype is known only at run time.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <gpuprim.h>

#include <cstdint>

#include "kit/loops.cuh"
#include "kit/random.cuh"

namespace gpuprim::cli {

// The nearest value that `dtype` holds.
__host__ __device__ inline float round_to(gpuprim_dtype dtype, float value) {
  switch (dtype) {
    case GPUPRIM_DTYPE_BF16:
      return __bfloat162float(__float2bfloat16(value));
    case GPUPRIM_DTYPE_F16:
      return __half2float(__float2half(value));
    default:
      return value;
  }
}

// The most that rounding to `dtype` (bf16, f16 or f32) changes a number of this magnitude.
__host__ __device__ inline double rounding_error(gpuprim_dtype dtype, double magnitude) {
  switch (dtype) {
    case GPUPRIM_DTYPE_BF16:
      return 0x1p-8 * magnitude;
    case GPUPRIM_DTYPE_F16:
      return (0x1p-11 * magnitude) + 0x1p-25;  // Below 2^-14, the spacing stops shrinking.
    default:
      return 0x1p-24 * magnitude;
  }
}

// The elements of a bf16, f16 or f32 tensor, by their offset in memory.
class Floats {
 public:
  explicit Floats(const gpuprim_tensor& tensor) : data_(to_pointer(tensor.address)), dtype_(tensor.dtype) {}

  [[nodiscard]] __host__ __device__ gpuprim_dtype dtype() const { return dtype_; }

  [[nodiscard]] __host__ __device__ float load(int64_t offset) const {
    switch (dtype_) {
      case GPUPRIM_DTYPE_BF16:
        return __bfloat162float(static_cast<const __nv_bfloat16*>(data_)[offset]);
      case GPUPRIM_DTYPE_F16:
        return __half2float(static_cast<const __half*>(data_)[offset]);
      default:
        return static_cast<const float*>(data_)[offset];
    }
  }

  __host__ __device__ void store(int64_t offset, float value) const {
    switch (dtype_) {
      case GPUPRIM_DTYPE_BF16:
        static_cast<__nv_bfloat16*>(data_)[offset] = __float2bfloat16(value);
        break;
      case GPUPRIM_DTYPE_F16:
        static_cast<__half*>(data_)[offset] = __float2half(value);
        break;
      default:
        static_cast<float*>(data_)[offset] = value;
    }
  }

 private:
  void* data_;
  gpuprim_dtype dtype_;
};

// Not lambdas: nvcc's wrapper for one in an inline function crashes on the host once two files use that function.
namespace detail {

struct StoreNormal {
  __host__ __device__ void operator()(int64_t offset) const { elements.store(offset, random.normal(offset)); }

  Floats elements;
  Random random;
};

struct CopyElement {
  __host__ __device__ void operator()(int64_t /*index*/) const { *copy = elements.load(offset); }

  Floats elements;
  int64_t offset;
  float* copy;
};

}  // namespace detail

// Queues storing `random.normal(offset)`, rounded, at every offset of the tensor.
inline void fill_normal(const Device& device, const gpuprim_tensor& tensor, Random random) {
  for_each_index(device, static_cast<int64_t>(span_bytes(tensor) / gpuprim_dtype_size(tensor.dtype)),
                 detail::StoreNormal{Floats(tensor), random});
}

// One element, for a message.
inline float read_element(Device& device, Floats elements, int64_t offset) {
  auto* copy = device.allocate<float>(1);
  for_each_index(device, 1, detail::CopyElement{elements, offset, copy});
  return device.read(copy);
}

}  // namespace gpuprim::cli
