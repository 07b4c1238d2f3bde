#include <algorithm>
#include <filesystem>
#include <iostream>
#include <unordered_map>

#include "commands/commands.hpp"
#include "io/files.hpp"
#include "io/interrupt.hpp"
#include "kit/text.hpp"
#include "results/console.hpp"
#include "results/journal.hpp"
#include "results/result_json.hpp"
#include "results/tally.hpp"
#include "sweep/suites.hpp"
#include "sweep/sweep_file.hpp"

namespace gpuprim::cli {
namespace {

// Slips that would otherwise be taken for something else, or get a message that does not help.
void refuse_slips(const BenchRequest& request) {
  for (const std::string& word : request.benchmarks) {
    if (word.find_first_of("0123456789") == 0 || word.find('=') != std::string::npos) {
      throw UsageError(quote(word) + " is not a benchmark; an axis is set as in --m 1,2,4, with no spaces in the list");
    }
  }
  for (const AxisText& axis : request.refinement.axes) {
    if (axis.name == "output" && lowercase(axis.text).ends_with(".json")) {
      throw UsageError("--output is an axis; to name the result file, write -o " + printable(axis.text));
    }
  }
  if (report_format_of(request.output)) {
    throw UsageError("bench writes JSON; name a .json file, and `gpuprim report` will turn it into " +
                     quote(request.output));
  }
}

std::vector<Sweep> gather_sweeps(const BenchRequest& request) {
  std::vector<Sweep> sweeps;
  const auto append = [&](const std::vector<Sweep>& more) { sweeps.insert(sweeps.end(), more.begin(), more.end()); };
  for (const std::string& name : request.benchmarks) sweeps.push_back({.benchmark = &benchmark_named(name)});
  for (const std::string& name : request.suites) append(suite_named(name));
  for (const std::string& path : request.sweep_files)
    append(parse_sweep_file(read_file(path, kLargestSweepFile), path));
  if (sweeps.empty()) {
    throw UsageError("name a benchmark (" + join_names(benchmarks()) + "), or give --suite or --sweep");
  }
  return sweeps;
}

int print_dry_run(const std::vector<Point>& points) {
  double largest = 0;
  for (const Point& point : points) {
    std::cout << printable(point.id) << ": ";
    try {
      const Cost cost = point.benchmark->cost(point);
      largest = std::max(largest, cost.bytes + cost.idle_bytes);
      std::cout << byte_size(cost.bytes + cost.idle_bytes) << '\n';
    } catch (const Failure& failure) {
      std::cout << failure.what() << '\n';
    }
  }
  std::cout << counted(points.size(), "point") << "; the largest needs " << byte_size(largest)
            << " for one set of buffers\n";
  return kExitSuccess;
}

// The rows that an earlier run left, by the index of their point. One that this run would drop is an error.
// Those that were too large are tried again, since --large-on-host or freed memory may now let them run.
std::unordered_map<size_t, Row> match_rows(const Results& earlier, const std::vector<Point>& points,
                                           const std::string& path) {
  std::unordered_map<std::string, size_t> by_id;
  for (size_t index = 0; index < points.size(); ++index) by_id.emplace(points[index].id, index);
  std::unordered_map<size_t, Row> rows;
  for (const Row& row : earlier.rows) {
    const auto found = by_id.find(row.id);
    if (found == by_id.end() || start_row(points[found->second], row.mode).work() != row.work()) {
      throw UsageError("cannot resume: " + printable(path) + " holds the point " + quote(row.id) +
                       ", which this sweep lacks; repeat the earlier command, or write to another file");
    }
    if (row.status != Status::kTooLarge) rows.emplace(found->second, row);
  }
  return rows;
}

void require_same_setup(const Environment& earlier, const Environment& now, const std::string& path) {
  if (const std::vector<std::string> differences = setup_differences(earlier, now); !differences.empty()) {
    throw UsageError("cannot resume: " + printable(path) + " comes from another set-up (" + join(differences, "; ") +
                     "); write to another file");
  }
}

using StatusTally = Tally<kStatusNames>;

void set_bandwidth_share(Row& row, const Environment& environment) {
  if (row.has_rates() && row.bytes > 0) {
    row.bandwidth_share = row.gb_per_s(row.median_us()) / environment.copy_gb_per_s;
  }
}

void print_summary(const BenchRequest& request, const StatusTally& tally, size_t planned, double seconds) {
  std::cout << '\n' << tally.text() << ", in " << with_decimals(seconds, 1) << " s\n";
  if (tally.total() < planned) {
    std::cout << (interrupt_signal() != 0 ? "Interrupted" : "The budget ran out") << " with "
              << counted(planned - tally.total(), "point") << " to go"
              << (request.output.empty() ? "" : "; --resume continues") << '\n';
  }
  if (!request.output.empty() && tally.total() > 0) std::cout << "Results are in " << request.output << '\n';
}

int run_points(const BenchRequest& request, const std::vector<Point>& points) {
  const Stopwatch stopwatch;
  std::optional<Results> earlier;
  if (request.resume && std::filesystem::is_regular_file(request.output)) earlier = read_results(request.output);
  const auto finished = earlier ? match_rows(*earlier, points, request.output) : std::unordered_map<size_t, Row>();

  catch_interrupts();
  Worker worker(request.settings, request.isolation, points);
  std::optional<Environment> environment = worker.survey();
  if (!environment) return kExitSignalBase + interrupt_signal();
  if (earlier) require_same_setup(earlier->environment, *environment, request.output);
  environment->command = request.command;

  Journal journal(request.output, *environment, points.size());
  StatusTally tally;
  for (const auto& [index, row] : finished) {
    journal.add(index, row);
    tally.add(row.status);
  }
  if (earlier) std::cout << "Resuming after " << tally.text() << '\n';
  const LiveTable table(*environment, points);
  const bool skips_large = environment->is_host() && !request.settings.large_on_host;
  const ProgressBar progress(points.size());
  for (size_t index = 0; index < points.size() && interrupt_signal() == 0; ++index) {
    if (finished.contains(index)) continue;
    if (request.budget_seconds > 0 && stopwatch.seconds() >= request.budget_seconds) break;
    std::optional<Row> row = worker.measure(index, [&] {
      progress.show(tally.total(), points[index].id);
      journal.save_if_due();
    });
    progress.erase();
    if (!row) break;
    set_bandwidth_share(*row, *environment);
    tally.add(row->status);
    journal.add(index, *row);
    journal.save_if_due();
    if (!skips_large || row->status != Status::kTooLarge) table.print(*row);
  }
  journal.save();
  if (const size_t large = tally.count(Status::kTooLarge); skips_large && large != 0) {
    std::cout << "(" << counted(large, "large point") << " left out; --large-on-host runs them)\n";
  }
  print_summary(request, tally, points.size(), stopwatch.seconds());
  if (interrupt_signal() != 0) return kExitSignalBase + interrupt_signal();
  return tally.count(Status::kWrong) + tally.count(Status::kFailed) != 0 ? kExitFinding : kExitSuccess;
}

}  // namespace

int run_bench(const BenchRequest& request) {
  refuse_slips(request);
  const std::vector<Point> points = list_points(gather_sweeps(request), request.refinement);
  if (!request.output.empty()) require_writable(request.output);
  for (const std::string& path : request.sweep_files) require_distinct(path, request.output);
  return request.dry_run ? print_dry_run(points) : run_points(request, points);
}

}  // namespace gpuprim::cli
