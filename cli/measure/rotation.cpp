#include "measure/rotation.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprim::cli {
namespace {

constexpr double kSampleMicroseconds = 1000;  // Starting a graph and recording an event take about 3.
constexpr double kMostCalls = 128;
constexpr double kEnqueuedCalls = 16;  // Few enough never to fill the driver's launch queue.

// In multiples of L2, which does not evict strictly by age.
constexpr double kWantedRotation = 8;
constexpr double kLeastRotation = 2;

constexpr double kAmpleBytes = 0x1p33;  // Filling more than this would take longer than the measurement.

double wanted_calls(double call_microseconds) {
  return std::clamp(std::ceil(kSampleMicroseconds / call_microseconds), 1.0, kMostCalls);
}

}  // namespace

size_t Rotation::sets(double call_microseconds) const {
  if ((mode != Mode::kGraph && mode != Mode::kSustained) || l2_bytes == 0 || cost.bytes == 0) return 1;
  const double set_bytes = cost.bytes + cost.idle_bytes;
  const double wanted = std::max(std::ceil(kWantedRotation * l2_bytes / cost.bytes), 2.0);
  const double affordable = std::min(std::max(kAmpleBytes / set_bytes, 2.0), memory_bytes / 2 / set_bytes);
  // Nothing empties L2 between the graphs of a sustained run, so there the sets alone must do it.
  const double usable = mode == Mode::kSustained ? kMostCalls : wanted_calls(call_microseconds);
  return static_cast<size_t>(std::max(std::min({wanted, affordable, usable}), 1.0));
}

size_t Rotation::calls(double call_microseconds, size_t sets) const {
  if (mode == Mode::kCold) return 1;
  const double wanted = wanted_calls(call_microseconds);
  if (mode == Mode::kEnqueue) return static_cast<size_t>(std::min(wanted * 4, kEnqueuedCalls));
  const auto set_count = static_cast<double>(sets);
  if (mode == Mode::kSustained) return static_cast<size_t>(std::ceil(wanted / set_count)) * sets;
  const bool reuse_would_hit =
      mode == Mode::kGraph && cost.bytes > 0 && set_count * cost.bytes < kLeastRotation * l2_bytes;
  return static_cast<size_t>(reuse_would_hit ? std::min(wanted, set_count) : wanted);
}

}  // namespace gpuprim::cli
