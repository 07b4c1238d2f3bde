#include "results/result_json.hpp"

#include <algorithm>
#include <type_traits>

#include "io/files.hpp"
#include "io/json.hpp"
#include "kit/errors.hpp"
#include "kit/text.hpp"
#include "results/statistics.hpp"

namespace gpuprim::cli {
namespace {

std::string one_line(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

template <class Field>
Json or_null(const Field& field) {
  return field == Field{} ? Json() : Json(field);
}

Json or_null(const std::optional<double>& field) { return field ? Json(*field) : Json(); }

Json encode_value(const Value& value) {
  if (std::holds_alternative<Shape>(value)) return to_text(value);
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json encode_time(const Outcome& outcome) {
  if (!outcome.timed()) return nullptr;
  const std::optional<Interval> interval = median_interval(outcome.samples);
  Json time;
  time["median"] = outcome.median_us();
  time["interval"] = interval ? Json::array({interval->low, interval->high}) : Json();
  time["calls_per_sample"] = outcome.calls_per_sample;
  time["samples"] = outcome.samples;
  return time;
}

void encode_outcome(const Outcome& outcome, Json& object) {
  object["status"] = name_of(outcome.status);
  object["reason"] = or_null(outcome.reason);
  object["verified"] = outcome.ok();
  object["time_us"] = encode_time(outcome);
}

[[noreturn]] void reject(std::string_view key, const Json& value, const std::string& expected) {
  throw UsageError(quote(key) + " is " + quote(one_line(value)) + ", but must be " + expected);
}

// A key that is missing reads as null.
const Json& member(const Json& object, const char* key) {
  static const Json null;
  if (!object.is_object()) throw UsageError("found " + quote(one_line(object)) + " in place of an object");
  const auto found = object.find(key);
  return found == object.end() ? null : *found;
}

const Json& list_at(const Json& object, const char* key) {
  const Json& list = member(object, key);
  if (!list.is_null() && !list.is_array()) reject(key, list, "a list");
  return list;
}

template <class Field>
Field convert(const Json& value, const char* key) {
  if constexpr (std::is_same_v<Field, std::string>) {
    if (!value.is_string()) reject(key, value, "a string");
  } else if constexpr (std::is_same_v<Field, bool>) {
    if (!value.is_boolean()) reject(key, value, "true or false");
  } else {
    constexpr double kLargest = std::is_integral_v<Field> ? 0x1p62 : 1e100;  // Keeps all that is derived finite.
    if (!value.is_number() || value.get<double>() < 0 || value.get<double>() > kLargest) {
      reject(key, value, "a number from 0 to " + shortest(kLargest));
    }
  }
  return value.get<Field>();
}

// Null leaves the field as it is.
template <class Field>
void read(const Json& object, const char* key, Field& field) {
  if (const Json& value = member(object, key); !value.is_null()) field = convert<Field>(value, key);
}

std::string required_string(const Json& object, const char* key) {
  return convert<std::string>(member(object, key), key);
}

Value decode_value(const std::string& name, const Json& value) {
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<int64_t>();
  if (value.is_number()) return value.get<double>();
  if (!value.is_string()) reject(name, value, "a number, a string, true or false");
  return value.get<std::string>();
}

void decode_outcome(const Json& object, Outcome& outcome) {
  const std::string status = required_string(object, "status");
  const auto* const found = std::ranges::find(kStatusNames, status);
  if (found == kStatusNames.end()) reject("status", status, join({kStatusNames.begin(), kStatusNames.end()}, " or "));
  outcome.status = static_cast<Status>(found - kStatusNames.begin());
  read(object, "reason", outcome.reason);
  if (const Json& time = member(object, "time_us"); !time.is_null()) {
    read(time, "calls_per_sample", outcome.calls_per_sample);
    for (const Json& sample : list_at(time, "samples")) {
      if (convert<double>(sample, "samples") < 1e-9) reject("samples", sample, "a positive time");
      outcome.samples.push_back(sample.get<double>());
    }
  }
  if (outcome.ok() && !outcome.timed()) throw UsageError("the status is ok, but 'time_us' has no samples");
}

Row to_row(const Json& object) {
  Row row;
  row.id = required_string(object, "id");
  row.benchmark = required_string(object, "benchmark");
  row.mode = required_string(object, "mode");
  const Json& axes = member(object, "axes");
  if (!axes.is_object()) reject("axes", axes, "an object");
  for (const auto& [name, value] : axes.items()) row.axes.emplace_back(name, decode_value(name, value));
  decode_outcome(object, row);
  read(object, "plan", row.plan);
  read(object, "stopped_by", row.stopped_by);
  read(object, "buffer_sets", row.buffer_sets);
  read(object, "bytes", row.bytes);
  read(object, "flops", row.flops);
  read(object, "sm_mhz", row.sm_mhz);
  if (!member(object, "bandwidth_share").is_null()) read(object, "bandwidth_share", row.bandwidth_share.emplace());
  for (const Json& cause : list_at(object, "throttled")) {
    row.throttled.push_back(convert<std::string>(cause, "throttled"));
  }
  for (const Json& entry : list_at(object, "peers")) {
    PeerOutcome& peer = row.peers.emplace_back();
    peer.name = required_string(entry, "name");
    read(entry, "for_reference", peer.for_reference);
    decode_outcome(entry, peer);
  }
  return row;
}

Environment to_environment(const Json& object) {
  Environment environment;
  for_each_field([&](const char* name, auto field) { read(object, name, environment.*field); });
  return environment;
}

}  // namespace

std::string encode(const Environment& environment) {
  Json object;
  for_each_field([&](const char* name, auto field) { object[name] = or_null(environment.*field); });
  object["seed"] = environment.seed;  // Here 0 is a value.
  return one_line(object);
}

std::string encode(const Row& row) {
  Json object;
  object["id"] = row.id;
  object["benchmark"] = row.benchmark;
  object["axes"] = Json::object();
  for (const auto& [name, value] : row.axes) object["axes"][name] = encode_value(value);
  object["mode"] = row.mode;
  object["plan"] = row.plan;
  encode_outcome(row, object);
  object["stopped_by"] = or_null(row.stopped_by);
  object["buffer_sets"] = row.buffer_sets;
  object["bytes"] = row.bytes;
  object["flops"] = row.flops;
  object["speedup"] = or_null(row.speedup());
  object["bandwidth_share"] = or_null(row.bandwidth_share);
  object["sm_mhz"] = or_null(row.sm_mhz);
  object["throttled"] = row.throttled;
  object["peers"] = Json::array();
  for (const PeerOutcome& peer : row.peers) {
    Json entry;
    entry["name"] = peer.name;
    entry["for_reference"] = peer.for_reference;
    encode_outcome(peer, entry);
    object["peers"].push_back(std::move(entry));
  }
  return one_line(object);
}

Environment decode_environment(std::string_view text) { return to_environment(parse_json(text)); }

Row decode_row(std::string_view text) { return to_row(parse_json(text)); }

std::string encode_file(const Environment& environment, const std::vector<std::string>& rows) {
  std::string text = "{\"schema_version\":" + std::to_string(kSchemaVersion) +
                     ",\n\"environment\":" + encode(environment) +
                     ",\n\"points_planned\":" + std::to_string(rows.size()) + ",\n\"results\":[";
  const char* separator = "\n";
  for (const std::string& row : rows) {
    if (!row.empty()) text.append(std::exchange(separator, ",\n")).append(row);
  }
  return text + "\n]}\n";
}

Results read_results(const std::string& path) {
  const std::string text = read_file(path, kLargestResultFile);
  std::string origin = printable(path);
  try {
    const Json file = parse_json(text);
    const Json& version = member(file, "schema_version");
    if (version.is_null()) throw UsageError("not a result file, since it has no 'schema_version'");
    if (version != kSchemaVersion) reject("schema_version", version, std::to_string(kSchemaVersion));
    if (member(file, "environment").is_null()) throw UsageError("'environment' is missing");
    if (member(file, "results").is_null()) throw UsageError("'results' is missing");
    Results results{.environment = to_environment(member(file, "environment"))};
    read(file, "points_planned", results.points_planned);
    for (const Json& object : list_at(file, "results")) {
      origin = printable(path) + ", result " + std::to_string(results.rows.size() + 1);
      results.rows.push_back(to_row(object));
    }
    return results;
  } catch (const UsageError& error) {
    throw UsageError(origin + ": " + error.what());
  }
}

}  // namespace gpuprim::cli
