#include "results/results.hpp"

#include <algorithm>

#include "kit/benchmark.hpp"
#include "kit/text.hpp"
#include "kit/tuning.hpp"
#include "measure/settings.hpp"
#include "results/statistics.hpp"

namespace gpuprim::cli {
namespace {

template <class Field>
std::string text_of(const Field& field) {
  return field == Field{} ? "" : to_text(field);
}

}  // namespace

double Outcome::median_us() const { return median(samples); }

const Value* Row::axis(std::string_view name) const {
  const auto found = std::ranges::find_if(axes, [&](const auto& axis) { return axis.first == name; });
  return found == axes.end() ? nullptr : &found->second;
}

bool Row::has_rates() const { return ok() && timed() && mode != name_of(Mode::kEnqueue); }

std::string Row::work() const {
  std::vector<std::string> settings;
  for (const auto& [name, value] : axes) settings.push_back(name + "=" + to_text(value));
  std::ranges::sort(settings);
  return benchmark + " " + join(settings, " ");
}

const PeerOutcome* Row::fastest_peer() const {
  const PeerOutcome* fastest = nullptr;
  for (const PeerOutcome& peer : peers) {
    if (peer.ok() && !peer.for_reference && (fastest == nullptr || peer.median_us() < fastest->median_us())) {
      fastest = &peer;
    }
  }
  return fastest;
}

std::optional<double> Row::speedup() const {
  const PeerOutcome* peer = fastest_peer();
  if (!ok() || peer == nullptr) return std::nullopt;
  return peer->median_us() / median_us();
}

Row start_row(const Point& point, const std::string& mode) {
  Row row;
  row.id = point.id;
  row.benchmark = point.benchmark->name;
  row.mode = mode;
  row.axes = point.values;
  std::erase_if(row.axes, [&](const auto& axis) { return point.is(axis.first, kAuto); });
  return row;
}

std::vector<std::pair<std::string, std::string>> describe(const Environment& environment) {
  std::vector<std::pair<std::string, std::string>> fields;
  for_each_field([&](const char* name, auto member) {
    if (const std::string text = text_of(environment.*member); !text.empty()) fields.emplace_back(name, text);
  });
  return fields;
}

std::vector<std::string> setup_differences(const Environment& before, const Environment& after) {
  std::vector<std::string> lines;
  for_each_setup_field([&](const std::string& name, auto member) {
    if (before.*member != after.*member) {
      lines.push_back(name + ": " + quote(to_text(before.*member)) + ", then " + quote(to_text(after.*member)));
    }
  });
  return lines;
}

}  // namespace gpuprim::cli
