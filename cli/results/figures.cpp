#include "results/figures.hpp"

#include <algorithm>
#include <cmath>

#include "kit/text.hpp"
#include "results/statistics.hpp"
#include "results/tally.hpp"

namespace gpuprim::cli {
namespace {

std::string complaint(const Outcome& outcome) {
  return std::string(outcome.status == Status::kWrong ? "WRONG" : name_of(outcome.status)) + ": " + outcome.reason;
}

std::string percent(double fraction) { return with_decimals(fraction * 100, 1) + "%"; }

std::string times(double factor) { return with_decimals(factor, factor < 10 ? 3 : 1) + "x"; }

}  // namespace

Figures figure_names(const Environment& environment) {
  return {environment.is_host() ? "host us" : "time us", "+-", "GB/s", "of copy", "TFLOP/s", "peer us", "speed-up"};
}

std::string time_text(double microseconds) { return with_decimals(microseconds, microseconds < 10 ? 3 : 2); }

Figures figures_of(const Row& row) {
  const std::optional<double> uncertainty = median_uncertainty(row.samples);
  const PeerOutcome* peer = row.fastest_peer();
  const std::optional<double> speedup = row.speedup();
  return {row.timed() ? time_text(row.median_us()) : "-",
          uncertainty ? percent(*uncertainty) : "-",
          row.has_rates() && row.bytes > 0 ? three_digits(row.gb_per_s(row.median_us())) : "-",
          row.bandwidth_share ? percent(*row.bandwidth_share) : "-",
          row.has_rates() && row.flops > 0 ? three_digits(row.tflop_per_s(row.median_us())) : "-",
          peer != nullptr ? time_text(peer->median_us()) : "-",
          speedup ? times(*speedup) : "-"};
}

std::vector<std::string> warnings_of(const Row& row) {
  std::vector<std::string> warnings;
  if (!row.ok()) warnings.push_back(complaint(row));
  if (!row.throttled.empty()) warnings.push_back("throttled (" + join(row.throttled) + ")");
  return warnings;
}

std::string describe(const PeerOutcome& peer) {
  std::vector<std::string> parts;
  if (peer.timed()) parts.push_back(time_text(peer.median_us()) + " us");
  if (!peer.ok()) parts.push_back(complaint(peer));
  return peer.name + (peer.for_reference ? " (for reference)" : "") + ": " + join(parts);
}

std::vector<std::string> summarize(const Results& results) {
  Tally<kStatusNames> tally;
  std::vector<double> speedups;
  double log_sum = 0;
  for (const Row& row : results.rows) {
    tally.add(row.status);
    if (const std::optional<double> speedup = row.speedup()) log_sum += std::log(speedups.emplace_back(*speedup));
  }
  std::vector<std::string> lines;
  if (results.environment.is_host()) lines.push_back(std::string(kHostWarning) + ".");
  lines.push_back(tally.text() + ".");
  if (std::cmp_greater(results.points_planned, tally.total())) {
    lines.push_back("The run stopped with " + counted(results.points_planned - tally.total(), "point") + " to go.");
  }
  if (!speedups.empty()) {
    const auto [worst, best] = std::ranges::minmax(speedups);
    lines.push_back("Speed-up over the fastest peer, at " + counted(speedups.size(), "point") + ": geometric mean " +
                    times(std::exp(log_sum / static_cast<double>(speedups.size()))) + ", worst " + times(worst) +
                    ", best " + times(best) + ".");
  }
  return lines;
}

}  // namespace gpuprim::cli
