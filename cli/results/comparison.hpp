// Pairs the rows of two runs, and judges each pair from its raw samples.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "results/results.hpp"
#include "results/statistics.hpp"

namespace gpuprim::cli {

enum class Verdict : uint8_t { kFaster, kSlower, kSame, kUnclear, kBroken, kFixed, kUntimed, kOnlyOld, kOnlyNew };
inline constexpr std::array kVerdictNames = {"faster", "slower",  "same",        "unclear",    "broken",
                                             "fixed",  "untimed", "only in old", "only in new"};
inline const char* name_of(Verdict verdict) { return kVerdictNames.at(static_cast<size_t>(verdict)); }

struct Comparison {
  [[nodiscard]] bool is_regression() const { return verdict == Verdict::kSlower || verdict == Verdict::kBroken; }

  const Row* before = nullptr;  // One of the two may be null.
  const Row* after = nullptr;
  Verdict verdict = Verdict::kUnclear;
  std::optional<Interval> ratio;  // Bounds on the new median over the old.
};

// Faster and slower mean that the whole of `ratio` lies beyond the threshold, a fraction; same, that it lies within.
// The new run's rows come first, in order, and then those that only the old run has.
std::vector<Comparison> compare_rows(const std::vector<Row>& before, const std::vector<Row>& after, double threshold);

}  // namespace gpuprim::cli
