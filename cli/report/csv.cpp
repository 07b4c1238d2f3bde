#include <algorithm>
#include <string_view>

#include "kit/errors.hpp"
#include "kit/text.hpp"
#include "report/formats.hpp"
#include "results/statistics.hpp"

namespace gpuprim::cli {
namespace {

// A leading apostrophe stops a spreadsheet from running the cell as a formula.
std::string text_cell(std::string_view raw) {
  std::string text = printable(raw);
  if (trim(text).find_first_of("=+-@") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

std::string number_cell(const std::optional<double>& number) { return number ? shortest(*number) : ""; }

std::string axis_cell(const Value* value) {
  if (value == nullptr) return "";
  return std::holds_alternative<std::string>(*value) ? text_cell(to_text(*value)) : to_text(*value);
}

// In order of first appearance.
std::vector<std::string> axis_names(const std::vector<Row>& rows) {
  constexpr size_t kMostAxes = 1000;
  std::vector<std::string> names;
  for (const Row& row : rows) {
    for (const auto& [name, value] : row.axes) {
      if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
    if (names.size() > kMostAxes) throw UsageError("the results pass the limit of " + counted(kMostAxes, "axis name"));
  }
  return names;
}

// The name and cell of every column but the axes.
std::vector<std::pair<const char*, std::string>> fixed_cells(const Row& row, const Environment& environment) {
  const std::optional<Interval> interval = median_interval(row.samples);
  const PeerOutcome* peer = row.fastest_peer();
  return {{"id", text_cell(row.id)},
          {"benchmark", text_cell(row.benchmark)},
          {"device", text_cell(environment.device)},
          {"mode", text_cell(row.mode)},
          {"status", name_of(row.status)},
          {"time_us", row.timed() ? shortest(row.median_us()) : ""},
          {"time_low_us", interval ? shortest(interval->low) : ""},
          {"time_high_us", interval ? shortest(interval->high) : ""},
          {"samples", std::to_string(row.samples.size())},
          {"gb_per_s", row.has_rates() && row.bytes > 0 ? shortest(row.gb_per_s(row.median_us())) : ""},
          {"bandwidth_share", number_cell(row.bandwidth_share)},
          {"tflop_per_s", row.has_rates() && row.flops > 0 ? shortest(row.tflop_per_s(row.median_us())) : ""},
          {"peer", peer != nullptr ? text_cell(peer->name) : ""},
          {"peer_us", peer != nullptr ? shortest(peer->median_us()) : ""},
          {"speedup", number_cell(row.speedup())},
          {"throttled", text_cell(join(row.throttled, " "))},
          {"plan", text_cell(row.plan)},
          {"reason", text_cell(row.reason)}};
}

}  // namespace

std::string csv_report(const Results& results) {
  const std::vector<std::string> axes = axis_names(results.rows);
  std::vector<std::string> cells;
  for (const auto& [name, cell] : fixed_cells({}, results.environment)) cells.emplace_back(name);
  for (const std::string& name : axes) cells.push_back(text_cell(name));
  std::string text = join(cells, ",") + "\n";
  for (const Row& row : results.rows) {
    cells.clear();
    for (const auto& [name, cell] : fixed_cells(row, results.environment)) cells.push_back(cell);
    for (const std::string& name : axes) cells.push_back(axis_cell(row.axis(name)));
    text += join(cells, ",") + "\n";
  }
  return text;
}

}  // namespace gpuprim::cli
