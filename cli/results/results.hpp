// What a run produces. docs/benchmarking.md describes each field.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kit/point.hpp"

namespace gpuprim::cli {

inline constexpr int kSchemaVersion = 1;

enum class Status : uint8_t { kOk, kWrong, kFailed, kUnsupported, kTooLarge };
inline constexpr std::array kStatusNames = {"ok", "wrong", "failed", "unsupported", "too_large"};
inline const char* name_of(Status status) { return kStatusNames.at(static_cast<size_t>(status)); }

// How the library or a peer fared at one point.
struct Outcome {
  [[nodiscard]] bool ok() const { return status == Status::kOk; }
  [[nodiscard]] bool is_fault() const { return status == Status::kWrong || status == Status::kFailed; }
  [[nodiscard]] bool timed() const { return !samples.empty(); }
  [[nodiscard]] double median_us() const;

  Status status = Status::kOk;  // kOk means timed and verified.
  std::string reason;
  std::vector<double> samples;  // Microseconds per call, in the order taken.
  int64_t calls_per_sample = 0;
};

struct PeerOutcome : Outcome {
  std::string name;
  bool for_reference = false;
};

struct Row : Outcome {
  // Null if the row has no such axis.
  [[nodiscard]] const Value* axis(std::string_view name) const;
  // The benchmark and its axes, which is what makes two rows the same work.
  [[nodiscard]] std::string work() const;
  // Among those that are right, and count.
  [[nodiscard]] const PeerOutcome* fastest_peer() const;
  [[nodiscard]] std::optional<double> speedup() const;
  // Whether its time is that of the right work, done on the device.
  [[nodiscard]] bool has_rates() const;
  // The rates that a call of this duration achieves.
  [[nodiscard]] double gb_per_s(double microseconds) const { return bytes / microseconds / 1e3; }
  [[nodiscard]] double tflop_per_s(double microseconds) const { return flops / microseconds / 1e6; }

  std::string id;
  std::string benchmark;
  std::vector<std::pair<std::string, Value>> axes;
  std::string mode;
  std::string plan;
  std::string stopped_by;
  int64_t buffer_sets = 0;
  double bytes = 0;
  double flops = 0;
  std::optional<double> bandwidth_share;
  int64_t sm_mhz = 0;
  std::vector<std::string> throttled;  // Why the clock was held down, if it was.
  std::vector<PeerOutcome> peers;
};

// The row of a point that has not been measured yet. Tuning axes left at auto are no part of it.
Row start_row(const Point& point, const std::string& mode);

// Where and how a run was made. Zero or empty means unknown, or that it does not apply.
struct Environment {
  [[nodiscard]] bool is_host() const { return backend == "host"; }

  std::string backend;
  std::string device;
  std::string compute_capability;
  int64_t multiprocessors = 0;
  int64_t memory_bytes = 0;
  int64_t l2_bytes = 0;
  std::string driver;
  std::string driver_cuda;
  std::string toolkit;
  std::string library;
  std::string peer_libraries;
  double power_limit_w = 0;
  int64_t max_sm_mhz = 0;
  int64_t max_memory_mhz = 0;
  std::string mode;
  int64_t seed = 0;

  // These may differ between runs of one set-up.
  double copy_gb_per_s = 0;
  std::string no_gpu_reason;
  std::string no_peers_reason;
  std::string started;
  std::string command;
};

// Calls visit(name, member) for each member that belongs to the set-up.
template <class Visit>
void for_each_setup_field(Visit visit) {
  visit("backend", &Environment::backend);
  visit("device", &Environment::device);
  visit("compute_capability", &Environment::compute_capability);
  visit("multiprocessors", &Environment::multiprocessors);
  visit("memory_bytes", &Environment::memory_bytes);
  visit("l2_bytes", &Environment::l2_bytes);
  visit("driver", &Environment::driver);
  visit("driver_cuda", &Environment::driver_cuda);
  visit("toolkit", &Environment::toolkit);
  visit("library", &Environment::library);
  visit("peer_libraries", &Environment::peer_libraries);
  visit("power_limit_w", &Environment::power_limit_w);
  visit("max_sm_mhz", &Environment::max_sm_mhz);
  visit("max_memory_mhz", &Environment::max_memory_mhz);
  visit("mode", &Environment::mode);
  visit("seed", &Environment::seed);
}

template <class Visit>
void for_each_field(Visit visit) {
  for_each_setup_field(visit);
  visit("copy_gb_per_s", &Environment::copy_gb_per_s);
  visit("no_gpu_reason", &Environment::no_gpu_reason);
  visit("no_peers_reason", &Environment::no_peers_reason);
  visit("started", &Environment::started);
  visit("command", &Environment::command);
}

// The name and text of each field that is known.
std::vector<std::pair<std::string, std::string>> describe(const Environment& environment);

// One line for each field of the set-up that differs, such as "seed: 1, then 2".
std::vector<std::string> setup_differences(const Environment& before, const Environment& after);

struct Results {
  Environment environment;
  int64_t points_planned = 0;  // More than there are rows, if the run was cut short.
  std::vector<Row> rows;
};

}  // namespace gpuprim::cli
