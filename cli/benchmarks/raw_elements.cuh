// Tensors whose elements are only moved or compared as bits.
#pragma once

#include <gpuprim.h>

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include "kit/device.hpp"

namespace gpuprim::cli {

// The elements of a tensor of any dtype, as unsigned integers, by their offset in memory.
class RawElements {
 public:
  explicit RawElements(const gpuprim_tensor& tensor)
      : data_(to_pointer(tensor.address)), bytes_(gpuprim_dtype_size(tensor.dtype)) {}

  [[nodiscard]] __host__ __device__ bool present() const { return bytes_ != 0; }

  // What an element keeps of `bits`.
  [[nodiscard]] __host__ __device__ uint64_t truncated(uint64_t bits) const {
    return bits & (UINT64_MAX >> (64 - (8 * bytes_)));
  }

  [[nodiscard]] __host__ __device__ uint64_t load(int64_t offset) const {
    uint64_t bits = 0;
    visit([&](const auto* elements) { bits = elements[offset]; });
    return bits;
  }

  __host__ __device__ void store(int64_t offset, uint64_t bits) const {
    visit([&](auto* elements) { elements[offset] = bits; });
  }

 private:
  template <class Visitor>
  __host__ __device__ void visit(Visitor visitor) const {
    switch (bytes_) {
      case 1:
        return visitor(static_cast<uint8_t*>(data_));
      case 2:
        return visitor(static_cast<uint16_t*>(data_));
      case 4:
        return visitor(static_cast<uint32_t*>(data_));
      default:
        return visitor(static_cast<uint64_t*>(data_));
    }
  }

  void* data_;
  uint32_t bytes_;
};

// A row-major tensor that starts `offset` elements past an aligned address.
inline gpuprim_tensor allocate_shifted(Device& device, gpuprim_dtype dtype, const std::vector<int64_t>& shape,
                                       int64_t offset) {
  const int64_t elements = std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
  gpuprim_tensor tensor = device.allocate_tensor(dtype, {elements + offset});
  tensor.address += offset * gpuprim_dtype_size(dtype);
  tensor.rank = static_cast<int32_t>(shape.size());
  std::copy(shape.begin(), shape.end(), std::begin(tensor.shape));
  return tensor;
}

}  // namespace gpuprim::cli
