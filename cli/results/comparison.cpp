#include "results/comparison.hpp"

#include <algorithm>
#include <string>
#include <unordered_map>

namespace gpuprim::cli {
namespace {

// An axis that only one row has is no conflict: it is a tuning choice, or newer than the other file.
bool axes_agree(const Row& one, const Row& other) {
  return one.benchmark == other.benchmark && std::ranges::all_of(one.axes, [&](const auto& axis) {
           const Value* value = other.axis(axis.first);
           return value == nullptr || to_text(*value) == to_text(axis.second);
         });
}

// Gives each comparison that has no old row yet the first unpaired one with the same key.
void pair_by(std::string (*key)(const Row&), std::vector<const Row*>& unpaired, std::vector<Comparison>& comparisons) {
  std::unordered_map<std::string, std::vector<size_t>> candidates;
  for (size_t index = unpaired.size(); index-- > 0;) {
    if (unpaired[index] != nullptr) candidates[key(*unpaired[index])].push_back(index);
  }
  for (Comparison& comparison : comparisons) {
    if (comparison.before != nullptr) continue;
    std::vector<size_t>& indices = candidates[key(*comparison.after)];
    if (indices.empty() || !axes_agree(*unpaired[indices.back()], *comparison.after)) continue;
    comparison.before = std::exchange(unpaired[indices.back()], nullptr);
    indices.pop_back();
  }
}

std::optional<Interval> bound_ratio(const Row& before, const Row& after) {
  const std::optional<Interval> old_time = median_interval(before.samples);
  const std::optional<Interval> new_time = median_interval(after.samples);
  if (!before.ok() || !after.ok() || !old_time || !new_time) return std::nullopt;
  return Interval{new_time->low / old_time->high, new_time->high / old_time->low};
}

Verdict judge(const Row& before, const Row& after, const std::optional<Interval>& ratio, double threshold) {
  if (!after.ok()) return before.ok() ? Verdict::kBroken : Verdict::kUntimed;
  if (!before.ok()) return Verdict::kFixed;
  if (!ratio) return Verdict::kUnclear;
  const double margin = 1 + threshold;
  if (ratio->low > margin) return Verdict::kSlower;
  if (ratio->high < 1 / margin) return Verdict::kFaster;
  return ratio->low >= 1 / margin && ratio->high <= margin ? Verdict::kSame : Verdict::kUnclear;
}

}  // namespace

std::vector<Comparison> compare_rows(const std::vector<Row>& before, const std::vector<Row>& after, double threshold) {
  std::vector<const Row*> unpaired;
  for (const Row& row : before) unpaired.push_back(&row);
  std::vector<Comparison> comparisons;
  for (const Row& row : after) comparisons.push_back({.after = &row, .verdict = Verdict::kOnlyNew});
  pair_by([](const Row& row) { return row.work(); }, unpaired, comparisons);
  pair_by([](const Row& row) { return row.id; }, unpaired, comparisons);

  for (Comparison& comparison : comparisons) {
    if (comparison.before == nullptr) continue;
    comparison.ratio = bound_ratio(*comparison.before, *comparison.after);
    comparison.verdict = judge(*comparison.before, *comparison.after, comparison.ratio, threshold);
  }
  for (const Row* row : unpaired) {
    if (row != nullptr) comparisons.push_back({.before = row, .verdict = Verdict::kOnlyOld});
  }
  return comparisons;
}

}  // namespace gpuprim::cli
