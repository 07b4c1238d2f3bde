#pragma once

#include <cstdint>

#include "kit/device.hpp"

namespace gpuprim::cli {

// Measures the multiprocessors' clock on the GPU itself. NVML's reading can be older than the whole point.
class ClockProbe {
 public:
  // Lives no longer than the point's memory.
  explicit ClockProbe(Device& device) : device_(&device), mhz_(device.allocate<double>(1)) {}

  // 0 on the host back end.
  [[nodiscard]] double mhz() const;

 private:
  const Device* device_;
  double* mhz_;
};

}  // namespace gpuprim::cli
