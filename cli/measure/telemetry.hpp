#pragma once

#include "kit/device.hpp"
#include "results/results.hpp"

namespace gpuprim::cli {

// Reads a GPU's clocks and limits from NVML, which comes with the driver. Without it, they stay unknown.
class Telemetry {
 public:
  explicit Telemetry(const Device& device);

  void describe(Environment& environment) const;

  // Notes the clock, keeping the lowest seen, and anything that holds it down.
  void observe(Row& row) const;

 private:
  template <class... Args>
  bool ask(const char* function, Args... args) const;

  void* library_ = nullptr;
  void* gpu_ = nullptr;
};

}  // namespace gpuprim::cli
