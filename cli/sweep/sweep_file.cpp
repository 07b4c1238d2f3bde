#include "sweep/sweep_file.hpp"

#include <algorithm>

#include "io/json.hpp"
#include "kit/errors.hpp"
#include "kit/text.hpp"

namespace gpuprim::cli {
namespace {

void require_keys_among(const Json& object, const std::vector<std::string>& valid) {
  if (!object.is_object()) {
    throw UsageError("found " + quote(object.dump()) + " in place of an object with the keys " + join(valid));
  }
  for (const auto& [key, value] : object.items()) {
    if (std::ranges::find(valid, key) == valid.end()) {
      throw UsageError("there is no key " + quote(key) + " here; the keys are " + join(valid));
    }
  }
}

std::string string_at(const Json& object, const char* key) {
  const Json value = object.value(key, Json());
  if (value.is_null()) return "";
  if (!value.is_string()) throw UsageError(quote(key) + " is " + quote(value.dump()) + ", but must be a string");
  return std::string(trim(value.get_ref<const std::string&>()));
}

// Spells a JSON value as the command line would. A list within the list is a shape.
std::string spell(const Json& value, bool outermost = true) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return value.dump();
  std::vector<std::string> items;
  for (const Json& item : value) items.push_back(spell(item, false));
  return join(items, outermost ? "," : "x");
}

AxisText parse_axis(const Axis& axis, const Json& value) {
  if (axis.kind == AxisKind::kShape && value.is_array() && value.size() > 1 &&
      std::ranges::all_of(value, [](const Json& item) { return item.is_number(); })) {
    throw UsageError(axis.name + " " + quote(value.dump()) + " could be one shape or several; write " +
                     quote(spell(value, false)) + " or " + quote(spell(value)) + " as a string");
  }
  return {axis.name, spell(value)};
}

std::vector<std::vector<std::string>> parse_ties(const Json& ties) {
  const auto is_names = [](const Json& names) {
    return names.is_array() && !names.empty() &&
           std::ranges::all_of(names, [](const Json& name) { return name.is_string(); });
  };
  if (is_names(ties)) return {ties.get<std::vector<std::string>>()};
  if (ties.is_array() && std::ranges::all_of(ties, is_names)) return ties.get<std::vector<std::vector<std::string>>>();
  throw UsageError("'tie' is " + quote(ties.dump()) + R"(, but must name axes: ["m", "n"], or a list of such lists)");
}

Sweep parse_sweep(const Json& object, const std::string& origin) {
  require_keys_among(object, {"id", "benchmark", "axes", "tie"});
  const std::string benchmark = string_at(object, "benchmark");
  if (benchmark.empty()) throw UsageError("'benchmark' is missing; the benchmarks are " + join_names(benchmarks()));
  Sweep sweep{.origin = origin,
              .id = string_at(object, "id"),
              .benchmark = &benchmark_named(benchmark),
              .ties = parse_ties(object.value("tie", Json::array()))};
  constexpr size_t kLongestId = 200;
  if (sweep.id.size() > kLongestId) throw UsageError("the id passes the limit of " + counted(kLongestId, "byte"));
  const Json axes = object.value("axes", Json::object());
  if (!axes.is_object()) throw UsageError("'axes' is " + quote(axes.dump()) + R"(, but must be like {"m": [1, 16]})");
  for (const auto& [name, value] : axes.items()) {
    sweep.axes.push_back(parse_axis(axis_named(*sweep.benchmark, name), value));
  }
  return sweep;
}

}  // namespace

std::vector<Sweep> parse_sweep_file(std::string_view text, const std::string& name) {
  std::string origin = printable(name);
  try {
    const Json file = parse_json(text);
    require_keys_among(file, {"sweeps", "$schema"});
    const auto list = file.find("sweeps");
    if (list == file.end() || !list->is_array() || list->empty()) {
      throw UsageError(R"('sweeps' must list at least one sweep, as in {"sweeps": [{"benchmark": "gemm"}]})");
    }
    std::vector<Sweep> sweeps;
    for (const Json& object : *list) {
      origin = printable(name) + ", sweep " + std::to_string(sweeps.size() + 1);
      sweeps.push_back(parse_sweep(object, origin));
    }
    return sweeps;
  } catch (const UsageError& error) {
    throw UsageError(origin + ": " + error.what());
  }
}

}  // namespace gpuprim::cli
