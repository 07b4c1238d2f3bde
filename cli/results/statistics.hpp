// Statistics that assume nothing about the distribution: timings are skewed and have outliers.
#pragma once

#include <optional>
#include <vector>

namespace gpuprim::cli {

struct Interval {
  double low;
  double high;
};

// Of at least one sample.
double median(std::vector<double> samples);

// Two of the samples that enclose the true median with 95% confidence or more. Fewer than six samples have none.
std::optional<Interval> median_interval(std::vector<double> samples);

// Half of that interval's width, as a fraction of the median.
std::optional<double> median_uncertainty(const std::vector<double>& samples);

}  // namespace gpuprim::cli
