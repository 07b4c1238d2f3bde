#pragma once

#include <driver_types.h>
#include <gpuprim.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "kit/address.hpp"
#include "kit/arena.hpp"
#include "kit/errors.hpp"

namespace gpuprim::cli {

gpuprim_device_info device_info(int32_t index);

// The dtype that the library calls `name`, such as "bf16".
gpuprim_dtype dtype_named(std::string_view name);

// The bytes from a tensor's first element to the end of its last.
uint64_t span_bytes(const gpuprim_tensor& tensor);

// A GPU or the host back end, with the queue that all work runs on and the memory of the point being measured.
class Device {
 public:
  // A GPU also becomes this thread's current CUDA device, for the command's own kernels and for peers.
  explicit Device(int32_t index);

  [[nodiscard]] int32_t index() const { return index_; }
  [[nodiscard]] bool is_host() const { return index_ == GPUPRIM_DEVICE_HOST; }
  [[nodiscard]] const gpuprim_device_info& info() const { return info_; }
  [[nodiscard]] gpuprim_queue* queue() const { return queue_.get(); }
  [[nodiscard]] cudaStream_t stream() const { return stream_; }
  [[nodiscard]] uint64_t total_bytes() const { return total_bytes_; }

  // Uninitialised memory, aligned to 256 bytes, that lives until the next point starts.
  template <class T>
  T* allocate(uint64_t count) {
    return to_pointer<T>(arena_.allocate(count * sizeof(T)));
  }
  // A row-major tensor in such memory.
  gpuprim_tensor allocate_tensor(gpuprim_dtype dtype, const std::vector<int64_t>& shape);
  void release_memory() { arena_.reset(); }

  // Queues setting every bit, which gives NaN in floating-point types and -1 in signed integers.
  void poison(const gpuprim_tensor& tensor) const;

  // One value from the device's memory, after the queue's work.
  template <class T>
  [[nodiscard]] T read(const T* source) const {
    T value{};
    call(gpuprim_download, queue(), &value, to_address(source), sizeof(T));
    return value;
  }

  void synchronize() const { call(gpuprim_queue_synchronize, queue()); }

  // How the library ran its last operation.
  [[nodiscard]] std::string plan() const;

 private:
  struct DestroyQueue {
    void operator()(gpuprim_queue* queue) const { gpuprim_queue_destroy(queue, nullptr); }
  };

  int32_t index_;
  gpuprim_device_info info_;
  std::unique_ptr<gpuprim_queue, DestroyQueue> queue_;
  Arena arena_;
  cudaStream_t stream_ = nullptr;
  uint64_t total_bytes_ = 0;
};

}  // namespace gpuprim::cli
