#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>

#include "commands/commands.hpp"
#include "kit/text.hpp"
#include "results/comparison.hpp"
#include "results/figures.hpp"
#include "results/result_json.hpp"
#include "results/tally.hpp"

namespace gpuprim::cli {
namespace {

const Row& either_row(const Comparison& comparison) {
  return comparison.after != nullptr ? *comparison.after : *comparison.before;
}

std::string change_text(double ratio) { return (ratio >= 1 ? "+" : "") + with_decimals((ratio - 1) * 100, 1) + "%"; }

std::string time_of(const Row* row) { return row != nullptr && row->ok() ? time_text(row->median_us()) : "-"; }

void add_notes(const std::string& side, const Row* row, const Row* other, std::vector<std::string>& notes) {
  if (row == nullptr) return;
  for (const std::string& warning : warnings_of(*row)) notes.push_back(side + " " + warning);
  if (other == nullptr) return;
  for (const auto& [name, value] : row->axes) {
    if (other->axis(name) == nullptr) notes.push_back("only " + side + " has " + name + "=" + to_text(value));
  }
}

void print_line(size_t id_width, const std::array<std::string, 6>& cells, const std::string& notes) {
  std::cout << std::left << std::setw(static_cast<int>(id_width)) << printable(cells[0]) << std::right;
  constexpr std::array kWidths = {0, 10, 10, 8, 18, 11};
  for (size_t i = 1; i < cells.size(); ++i) std::cout << ' ' << std::setw(kWidths.at(i)) << cells.at(i);
  std::cout << (notes.empty() ? "" : "  ") << printable(notes) << '\n';
}

void print_comparison(size_t id_width, const Comparison& comparison) {
  const auto& [before, after, verdict, ratio] = comparison;
  const bool both_timed = before != nullptr && after != nullptr && before->ok() && after->ok();
  std::vector<std::string> notes;
  add_notes("old", before, after, notes);
  add_notes("new", after, before, notes);
  if (both_timed && !ratio) notes.emplace_back("a verdict needs 6 samples of each");
  if (both_timed && before->plan != after->plan) notes.emplace_back("the plan changed");
  print_line(id_width,
             {either_row(comparison).id, time_of(before), time_of(after),
              both_timed ? change_text(after->median_us() / before->median_us()) : "-",
              ratio ? change_text(ratio->low) + " to " + change_text(ratio->high) : "-", name_of(verdict)},
             join(notes, "; "));
}

void print_setup_differences(const Environment& before, const Environment& after, double threshold) {
  std::vector<std::string> lines = setup_differences(before, after);
  if (std::abs(after.copy_gb_per_s - before.copy_gb_per_s) > threshold * before.copy_gb_per_s) {
    lines.push_back("copy_gb_per_s: " + three_digits(before.copy_gb_per_s) + ", then " +
                    three_digits(after.copy_gb_per_s));
  }
  if (before.is_host() && after.is_host()) std::cout << kHostWarning << '\n';
  if (!lines.empty()) std::cout << "The set-ups differ:\n  " << join(lines, "\n  ") << "\n\n";
}

}  // namespace

int run_compare(const CompareRequest& request) {
  const Results before = read_results(request.old_path);
  const Results after = read_results(request.new_path);
  const std::vector<Comparison> comparisons = compare_rows(before.rows, after.rows, request.threshold);
  if (comparisons.size() == before.rows.size() + after.rows.size()) {
    throw UsageError(printable(request.old_path) + " and " + printable(request.new_path) + " have no point in common");
  }
  print_setup_differences(before.environment, after.environment, request.threshold);

  Tally<kVerdictNames> tally;
  size_t id_width = 5;
  for (const Comparison& comparison : comparisons) {
    tally.add(comparison.verdict);
    id_width = std::max(id_width, std::min<size_t>(either_row(comparison).id.size(), 100));
  }
  print_line(id_width, {"point", "old us", "new us", "change", "between", "verdict"}, "");
  for (const Comparison& comparison : comparisons) print_comparison(id_width, comparison);
  std::cout << '\n' << tally.text() << '\n';
  return std::ranges::any_of(comparisons, &Comparison::is_regression) ? kExitFinding : kExitSuccess;
}

}  // namespace gpuprim::cli
