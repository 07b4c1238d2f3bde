#pragma once

#include <cstdint>

#include "gpuprim.h"

namespace gpuprim {

// All that a plan may know about a GPU. The defaults are an H100 SXM's, for tests of plans.
struct DeviceProperties {
  int multiprocessors = 132;
  int threads_per_multiprocessor = 2048;
  int shared_bytes_per_block = 227 << 10;
  int shared_bytes_per_multiprocessor = 228 << 10;
  int64_t l2_bytes = 50 << 20;
  // TMA, wgmma, clusters and dependent launch: the card and the build have them, and `portable` is not forced.
  bool hopper = true;

  bool operator==(const DeviceProperties&) const = default;
};

int device_count();
gpuprim_device_info device_info(int device);
// Refuses a card that is too old for any kernel.
DeviceProperties device_properties(int device);

}  // namespace gpuprim
