// The command's own passes over memory.
#pragma once

#include <cstdint>
#include <functional>

#include "kit/device.hpp"

namespace gpuprim::cli {

// Reads several times what L2 holds, which leaves it with clean lines of no use to the next call. It also keeps the GPU
// busy while the host queues that call, so the host's time stays out of the measurement.
class CacheEvictor {
 public:
  explicit CacheEvictor(const Device& device);

  // Queued. Does nothing on the host back end.
  void evict() const;

 private:
  const Device* device_;
  Arena arena_;
  uint64_t bytes_;
  uint64_t address_ = 0;
};

// A plain copy between large buffers: the yardstick for everything that is bound by memory.
struct PlainCopy {
  double bytes;  // Read plus written.
  std::function<void()> run;
};
PlainCopy prepare_plain_copy(Device& device);

}  // namespace gpuprim::cli
