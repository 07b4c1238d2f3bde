#pragma once

#include <string>
#include <vector>

#include "kit/device.hpp"
#include "results/results.hpp"

namespace gpuprim::cli {

// Reads a GPU's clocks and limits from NVML, which comes with the driver. Without it, they stay unknown.
class Telemetry {
 public:
  explicit Telemetry(const Device& device);

  void describe(Environment& environment) const;

  // What holds the clock down, if `mhz` is under the highest.
  [[nodiscard]] std::vector<std::string> throttle_causes(double mhz) const;

 private:
  template <class... Args>
  bool ask(const char* function, Args... args) const;

  void* library_ = nullptr;
  void* gpu_ = nullptr;
  unsigned max_sm_mhz_ = 0;
};

}  // namespace gpuprim::cli
