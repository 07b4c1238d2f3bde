#include "measure/stopping.hpp"

#include <algorithm>

#include "results/statistics.hpp"

namespace gpuprim::cli {

const char* reason_to_stop(const Settings& settings, const std::vector<const std::vector<double>*>& series,
                           double seconds) {
  const size_t count = series.front()->size();
  if (settings.samples != 0) return count >= settings.samples ? "samples" : nullptr;
  if (count < kFewestSamples) return nullptr;
  const auto is_precise = [&](const auto* samples) { return median_uncertainty(*samples) <= settings.precision; };
  if (std::ranges::all_of(series, is_precise)) return "precision";
  if (seconds >= settings.max_seconds) return "time";
  return count >= kMostSamples ? "sample_limit" : nullptr;
}

}  // namespace gpuprim::cli
