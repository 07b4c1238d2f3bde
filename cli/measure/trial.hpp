#pragma once

#include <vector>

#include "kit/benchmark.hpp"
#include "kit/peer.hpp"
#include "measure/sampler.hpp"
#include "measure/telemetry.hpp"
#include "results/results.hpp"

namespace gpuprim::cli {

// What lasts from one point to the next.
struct Rig {
  Rig(const Settings& settings, int32_t device_index)
      : settings(settings), device(device_index), timer(device), telemetry(device) {}

  Settings settings;
  Device device;
  Timer timer;
  Telemetry telemetry;
  std::vector<Peer> peers;
};

// Times and verifies the library and its peers at one point. Whatever goes wrong becomes the row's status.
Row run_trial(Rig& rig, const Point& point);

}  // namespace gpuprim::cli
