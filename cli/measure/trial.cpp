#include "measure/trial.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <new>
#include <optional>
#include <set>

#include "kit/stopwatch.hpp"
#include "kit/text.hpp"
#include "kit/tuning.hpp"
#include "measure/clock_probe.hpp"
#include "measure/rotation.hpp"
#include "measure/stopping.hpp"
#include "results/statistics.hpp"

namespace gpuprim::cli {
namespace {

// What the host back end gets through in a fraction of a second.
constexpr double kMostHostBytes = 16 << 20;
constexpr double kMostHostFlops = 1 << 26;

Status status_of(const Failure& failure) {
  if (failure.status() == GPUPRIM_ERROR_UNSUPPORTED) return Status::kUnsupported;
  return failure.status() == GPUPRIM_ERROR_OUT_OF_MEMORY ? Status::kTooLarge : Status::kFailed;
}

// Does `work`, and makes whatever it throws the outcome.
template <class Work>
void attempt(Outcome& outcome, Work work) {
  try {
    work();
  } catch (const Failure& failure) {
    outcome = {.status = status_of(failure), .reason = failure.what()};
  } catch (const std::bad_alloc&) {
    outcome = {.status = Status::kTooLarge, .reason = "the host is out of memory"};
  } catch (const std::exception& error) {
    outcome = {.status = Status::kFailed, .reason = error.what()};
  }
}

void require_room(const Rig& rig, const Cost& cost) {
  const double bytes = cost.bytes + cost.idle_bytes;
  const auto total = static_cast<double>(rig.device.total_bytes());
  if (bytes > total) {
    throw Failure(GPUPRIM_ERROR_OUT_OF_MEMORY, "needs " + byte_size(bytes) + " of the device's " + byte_size(total));
  }
  if (rig.device.is_host() && !rig.settings.large_on_host && (bytes > kMostHostBytes || cost.flops > kMostHostFlops)) {
    throw Failure(GPUPRIM_ERROR_OUT_OF_MEMORY, "slow on the host back end; --large-on-host runs it");
  }
}

// Sets every option, so that none is left over from the point before.
void set_options(const Device& device, const Point& point) {
  for (const TuningOption& option : tuning_options()) {
    const std::string value = option.applies_to(point.benchmark->name) ? to_text(point.value(option.axis.name)) : kAuto;
    call(gpuprim_queue_set_option, device.queue(), option.name.c_str(), value.c_str());
  }
}

// Six digits are more than any clock here resolves, and keep result files small.
double round_sample(double microseconds) {
  const double scale = std::pow(10.0, 5 - std::floor(std::log10(microseconds)));
  return std::round(microseconds * scale) / scale;
}

class Trial {
 public:
  Trial(Rig& rig, const Point& point, Row& row) : rig_(rig), point_(point), row_(row), clock_(rig.device) {}

  void run() {
    const Cost cost = point_.benchmark->cost(point_);
    units_ = cost.units;
    row_.bytes = cost.bytes / units_;
    row_.flops = cost.flops / units_;
    require_room(rig_, cost);
    set_options(rig_.device, point_);
    const Rotation rotation{rig_.settings.mode, cost, static_cast<double>(rig_.device.info().l2_bytes),
                            static_cast<double>(rig_.device.total_bytes())};
    enter_library(rotation);
    enter_peers(rotation);
    if (rig_.settings.mode == Mode::kSustained) {
      sample_one_by_one();
    } else {
      sample_in_turns();
    }
    for (Entrant& entrant : entrants_) verify(entrant);
  }

 private:
  struct Entrant {
    Outcome* outcome;
    Author author;
    Sampler sampler;
  };

  // Every set holds the same data, so that a peer prepared for one suits them all.
  void add_set() { sets_.push_back(point_.benchmark->prepare(rig_.device, point_, rig_.settings.seed)); }

  // Microseconds, roughly. The first call is not timed, since it loads kernels and allocates scratch.
  [[nodiscard]] double estimate(const Call& call) const {
    call(0);
    return rig_.timer.time_cold([&] { call(0); });
  }

  void enter(Outcome& outcome, Author author, const Call& call, size_t calls) {
    Sampler sampler(rig_.timer, rig_.settings.mode, call, calls, sets_.size());
    rig_.device.synchronize();  // So that a fault is blamed on the right entrant.
    outcome.calls_per_sample = static_cast<int64_t>(sampler.calls_per_sample());
    entrants_.push_back({&outcome, author, std::move(sampler)});
  }

  void enter_library(const Rotation& rotation) {
    add_set();
    const Call call = [this](size_t set) { sets_[set]->run(); };
    const double microseconds = estimate(call);
    row_.plan = rig_.device.plan();
    try {
      while (sets_.size() < rotation.sets(microseconds)) add_set();
    } catch (const Failure& failure) {
      if (status_of(failure) != Status::kTooLarge) throw;  // Otherwise fewer sets will do, with fewer calls.
    }
    row_.buffer_sets = static_cast<int64_t>(sets_.size());
    enter(row_, Author::kLibrary, call, rotation.calls(microseconds, sets_.size()));
  }

  void enter_peers(const Rotation& rotation) {
    const PeerContext context{&point_, sets_.front()->args(), rig_.device.stream(),
                              [this](uint64_t bytes) { return rig_.device.allocate<std::byte>(bytes); }};
    row_.peers.reserve(rig_.peers.size());  // Entrants point into it.
    for (const Peer& peer : rig_.peers) {
      if (peer.benchmark != point_.benchmark->name) continue;
      PeerOutcome& outcome = row_.peers.emplace_back();
      outcome.name = peer.name;
      outcome.for_reference = peer.for_reference;
      bool applies = true;
      attempt(outcome, [&] {
        const PeerCall peer_call = peer.prepare(context);
        applies = static_cast<bool>(peer_call);
        if (!applies) return;
        const Call call = [this, peer_call](size_t set) { peer_call(sets_[set]->args()); };
        enter(outcome, Author::kPeer, call, rotation.calls(estimate(call), sets_.size()));
      });
      if (!applies) row_.peers.pop_back();
    }
  }

  void take_sample(Entrant& entrant) const {
    entrant.outcome->samples.push_back(round_sample(entrant.sampler.sample() / units_));
  }

  void note_clock(const std::vector<double>& clocks) {
    row_.sm_mhz = std::llround(median(clocks));
    row_.throttled = rig_.telemetry.throttle_causes(median(clocks));
  }

  // Each round reverses the order, so that a drifting clock favours nobody.
  void sample_in_turns() {
    std::vector<const std::vector<double>*> series;
    for (const Entrant& entrant : entrants_) series.push_back(&entrant.outcome->samples);
    const Stopwatch stopwatch;
    std::vector<double> clocks;
    const char* reason = nullptr;
    for (bool forwards = true; reason == nullptr; forwards = !forwards) {
      for (size_t i = 0; i < entrants_.size(); ++i) take_sample(entrants_[forwards ? i : entrants_.size() - 1 - i]);
      clocks.push_back(clock_.mhz());
      reason = reason_to_stop(rig_.settings, series, stopwatch.seconds());
    }
    note_clock(clocks);
    row_.stopped_by = reason;
  }

  // Each entrant draws its own power, so each runs alone. The first third of its time lets the clock settle.
  void sample_one_by_one() {
    const double seconds = std::max(rig_.settings.max_seconds, kShortestSustainedSeconds);
    const size_t fewest = std::max(rig_.settings.samples, kFewestSamples);
    for (Entrant& entrant : entrants_) {
      const Stopwatch stopwatch;
      while (stopwatch.seconds() < seconds / 3) entrant.sampler.sample();
      std::vector<double> clocks;
      while (stopwatch.seconds() < seconds || entrant.outcome->samples.size() < fewest) {
        take_sample(entrant);
        clocks.push_back(clock_.mhz());
      }
      if (entrant.author == Author::kLibrary) note_clock(clocks);
    }
    row_.stopped_by = "time";
  }

  // Runs what was timed once more. The last call shows what earlier ones left behind, the first what later ones broke.
  void verify(Entrant& entrant) {
    std::set<size_t> checked = {entrant.sampler.last_set()};
    if (entrant.author == Author::kLibrary) checked.insert(0);
    for (const size_t set : checked) sets_[set]->poison();
    entrant.sampler.run();
    rig_.device.synchronize();
    for (const size_t set : checked) {
      if (const std::optional<std::string> mistake = sets_[set]->verify(entrant.author)) {
        entrant.outcome->status = Status::kWrong;
        entrant.outcome->reason = *mistake;
        return;
      }
    }
  }

  Rig& rig_;
  const Point& point_;
  Row& row_;
  ClockProbe clock_;
  double units_ = 1;
  std::vector<std::unique_ptr<Workload>> sets_;
  std::vector<Entrant> entrants_;  // The library comes first.
};

}  // namespace

Row run_trial(Rig& rig, const Point& point) {
  Row row = start_row(point, name_of(rig.settings.mode));
  rig.device.release_memory();
  attempt(row, [&] { Trial(rig, point, row).run(); });
  if (!row.timed()) row.peers.clear();  // They were never verified.
  return row;
}

}  // namespace gpuprim::cli
