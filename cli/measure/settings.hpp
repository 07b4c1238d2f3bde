#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace gpuprim::cli {

enum class Mode : uint8_t {
  kGraph,      // Calls replayed in a graph, over more buffers than L2 holds.
  kCold,       // One direct call, after L2 has been emptied.
  kHot,        // Calls replayed in a graph, all on the same buffers.
  kSustained,  // As kGraph, but for seconds without a pause, so that the power limit takes hold.
  kEnqueue,    // The time that the calling thread spends in a call.
};
inline constexpr std::array kModeNames = {"graph", "cold", "hot", "sustained", "enqueue"};
inline const char* name_of(Mode mode) { return kModeNames.at(static_cast<size_t>(mode)); }

inline constexpr size_t kFewestSamples = 7;
inline constexpr size_t kMostSamples = 1000;
inline constexpr double kShortestSustainedSeconds = 3;

// How every point of a run is measured.
struct Settings {
  std::optional<int32_t> device;  // By default GPU 0, or the host back end where there is no GPU.
  Mode mode = Mode::kGraph;
  int64_t seed = 1;
  size_t samples = 0;         // 0 leaves the number to the next two.
  double precision = 0.005;   // Sampling stops once every median is known to this fraction,
  double max_seconds = 0.05;  // or after this long.
  bool peers = true;
  bool large_on_host = false;
};

}  // namespace gpuprim::cli
