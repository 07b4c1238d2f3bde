#include "results/statistics.hpp"

#include <algorithm>
#include <cmath>

namespace gpuprim::cli {

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

std::optional<Interval> median_interval(std::vector<double> samples) {
  // The number of samples under the true median is binomial. Give up 2.5% of it at each end.
  const auto count = static_cast<double>(samples.size());
  double log_probability = -count * std::log(2.0);
  double tail = std::exp(log_probability);
  size_t rank = 0;
  while (tail <= 0.025) {
    const auto under = static_cast<double>(rank++);
    log_probability += std::log((count - under) / (under + 1));
    tail += std::exp(log_probability);
  }
  if (rank == 0) return std::nullopt;
  std::ranges::sort(samples);
  return Interval{samples[rank - 1], samples[samples.size() - rank]};
}

std::optional<double> median_uncertainty(const std::vector<double>& samples) {
  const std::optional<Interval> interval = median_interval(samples);
  if (!interval) return std::nullopt;
  return (interval->high - interval->low) / 2 / median(samples);
}

}  // namespace gpuprim::cli
