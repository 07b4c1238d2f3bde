// Memory on either back end, between guard bytes.
#pragma once

#include <cstdint>
#include <vector>

#include "gpuprim.h"

namespace gpuprim::test {

// Row-major unless strides are given.
gpuprim_tensor view_of(uint64_t address, gpuprim_dtype dtype, const std::vector<int64_t>& shape,
                       const std::vector<int64_t>& strides = {});

class Buffer {
 public:
  // What a new buffer and its guards hold. As f16, bf16, f32 or f64 it is a NaN.
  static constexpr uint8_t kPoison = 0xff;

  // Starts `offset` bytes past a 256-byte boundary.
  Buffer(gpuprim_queue* queue, size_t bytes, size_t offset = 0, int32_t kind = GPUPRIM_MEMORY_DEVICE);

  template <class T>
  Buffer(gpuprim_queue* queue, const std::vector<T>& values, size_t offset = 0, int32_t kind = GPUPRIM_MEMORY_DEVICE)
      : Buffer(queue, values.size() * sizeof(T), offset, kind) {
    write(values);
  }

  // Fails the test if a guard byte has changed.
  ~Buffer();
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  uint64_t address() const { return address_; }
  size_t bytes() const { return bytes_; }

  template <class T>
  T* data() const {
    return reinterpret_cast<T*>(address_);
  }

  gpuprim_tensor view(gpuprim_dtype dtype, const std::vector<int64_t>& shape,
                      const std::vector<int64_t>& strides = {}) const {
    return view_of(address_, dtype, shape, strides);
  }

  void fill(uint8_t value) const;

  template <class T>
  void write(const std::vector<T>& values, size_t first = 0) const {
    upload(first * sizeof(T), values.data(), values.size() * sizeof(T));
  }

  // Waits for the queue, and throws if it holds a fault.
  template <class T>
  std::vector<T> read(size_t first, size_t count) const {
    std::vector<T> values(count);
    download(values.data(), address_ + first * sizeof(T), count * sizeof(T));
    return values;
  }

  template <class T>
  std::vector<T> read() const {
    return read<T>(0, bytes_ / sizeof(T));
  }

 private:
  void upload(size_t offset, const void* source, size_t bytes) const;
  void download(void* destination, uint64_t source, size_t bytes) const;

  gpuprim_queue* queue_;
  size_t bytes_;
  uint64_t allocation_ = 0;
  uint64_t address_ = 0;
};

}  // namespace gpuprim::test
