// Each command prints to standard output, returns its exit status, and throws a UsageError for bad input.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "measure/worker.hpp"
#include "sweep/sweep.hpp"

namespace gpuprim::cli {

inline constexpr int kExitSuccess = 0;
inline constexpr int kExitFinding = 1;  // A point was wrong or failed, or a comparison found a regression.
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitTrouble = 3;  // The device or the disk let the command down.
inline constexpr int kExitSignalBase = 128;

struct BenchRequest {
  std::vector<std::string> benchmarks;
  std::vector<std::string> suites;
  std::vector<std::string> sweep_files;
  Refinement refinement;
  Settings settings;
  Isolation isolation;
  std::string output;
  double budget_seconds = 0;  // 0 is no limit.
  bool resume = false;
  bool dry_run = false;
  std::string command;
};
int run_bench(const BenchRequest& request);

struct CompareRequest {
  std::string old_path;
  std::string new_path;
  double threshold = 0.02;  // Smaller changes do not count.
};
int run_compare(const CompareRequest& request);

struct ReportRequest {
  std::string input;
  std::string output;  // Empty for standard output.
  std::string format;  // Empty to go by the output's name.
};
int run_report(const ReportRequest& request);
// The format that a file's name implies: md, csv or html.
std::optional<std::string> report_format_of(const std::string& path);

// All benchmarks and suites, or the axes of the named benchmark.
int run_list(const std::string& benchmark);

int run_info(const Settings& settings);

// Parses the arguments, runs the command, and reports any error on standard error.
int run_command_line(int argc, const char* const* argv);

}  // namespace gpuprim::cli
