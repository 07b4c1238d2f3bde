#include "sweep/sweep.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "kit/errors.hpp"
#include "kit/text.hpp"
#include "sweep/values.hpp"

namespace gpuprim::cli {
namespace {

template <class Item>
const Item* find_named(const std::vector<Item>& items, std::string_view name) {
  std::string wanted = lowercase(trim(name));
  std::ranges::replace(wanted, '-', '_');
  const auto found = std::ranges::find(items, wanted, &Item::name);
  return found == items.end() ? nullptr : &*found;
}

// The values of one of a benchmark's axes, and how the points of a sweep step through them.
struct Column {
  std::vector<Value> values;  // Empty where the sweep leaves the axis out.
  size_t leader = 0;          // The column that it advances with: itself, unless it is tied.
  size_t period = 1;          // Points between one value and the next.
};

size_t column_of(const Sweep& sweep, std::string_view axis) {
  return &axis_named(*sweep.benchmark, axis) - sweep.benchmark->axes.data();
}

// An axis with no values of its own takes those of the first that has some.
void tie_columns(const Sweep& sweep, const std::vector<std::string>& names, std::vector<Column>& columns,
                 std::set<size_t>& tied) {
  const auto has_values = [&](const std::string& name) { return !columns[column_of(sweep, name)].values.empty(); };
  const auto first = std::ranges::find_if(names, has_values);
  if (first == names.end()) throw UsageError("none of the tied axes " + quote(join(names)) + " has values");
  const size_t leader = column_of(sweep, *first);
  std::vector<std::string> texts;
  for (const Value& value : columns[leader].values) texts.push_back(to_text(value));

  for (const std::string& name : names) {
    const size_t index = column_of(sweep, name);
    if (!tied.insert(index).second) throw UsageError(quote(name) + " is tied twice; put its partners in one tie");
    Column& column = columns[index];
    if (column.values.empty()) column.values = parse_values(sweep.benchmark->axes[index], join(texts));
    if (column.values.size() != texts.size()) {
      throw UsageError("tied axes need equally many values, but " + quote(*first) + " has " +
                       std::to_string(texts.size()) + " and " + quote(name) + " has " +
                       std::to_string(column.values.size()));
    }
    column.leader = leader;
  }
}

std::vector<Column> make_columns(const Sweep& sweep) {
  std::vector<Column> columns(sweep.benchmark->axes.size());
  for (size_t index = 0; index < columns.size(); ++index) columns[index].leader = index;
  for (const AxisText& given : sweep.axes) {
    const size_t index = column_of(sweep, given.name);
    if (!columns[index].values.empty()) throw UsageError("the axis " + quote(given.name) + " is given twice");
    columns[index].values = parse_values(sweep.benchmark->axes[index], given.text);
  }
  std::set<size_t> tied;
  for (const auto& names : sweep.ties) tie_columns(sweep, names, columns, tied);
  return columns;
}

// Sets the periods so that the last axis changes fastest, and returns the number of points.
size_t arrange(std::vector<Column>& columns, size_t room) {
  size_t count = 1;
  for (size_t index = columns.size(); index-- > 0;) {
    Column& column = columns[index];
    column.period = count;
    if (column.leader == index && !column.values.empty()) count *= column.values.size();
    if (count > room) break;
  }
  if (count > room) throw UsageError("the run passes the limit of " + counted(kMostPoints, "point") + "; split it");
  return count;
}

// A sweep's own id is followed by the axes that vary; the benchmark's name, by all that were given.
Point make_point(const Sweep& sweep, const std::vector<Column>& columns, size_t number) {
  Point point{.id = sweep.id.empty() ? sweep.benchmark->name : sweep.id, .benchmark = sweep.benchmark};
  for (size_t index = 0; index < columns.size(); ++index) {
    const Axis& axis = sweep.benchmark->axes[index];
    const std::vector<Value>& values = columns[index].values;
    const size_t period = columns[columns[index].leader].period;
    const Value& value = values.empty() ? axis.fallback : values[number / period % values.size()];
    point.values.emplace_back(axis.name, value);
    if (values.size() > (sweep.id.empty() ? 0 : 1)) point.id += " " + axis.name + "=" + to_text(value);
  }
  return point;
}

// `room` is how many more points the run may have.
std::vector<Point> expand(const Sweep& sweep, size_t& room) {
  try {
    std::vector<Column> columns = make_columns(sweep);
    const size_t count = arrange(columns, room);
    room -= count;
    std::vector<Point> points;
    for (size_t number = 0; number < count; ++number) points.push_back(make_point(sweep, columns, number));
    return points;
  } catch (const UsageError& error) {
    throw UsageError(sweep.origin + (sweep.origin.empty() ? "" : ": ") + error.what());
  }
}

bool passes(const Point& point, const std::vector<std::string>& filters) {
  return filters.empty() || std::ranges::any_of(filters, [&](const std::string& filter) {
           return fnmatch(("*" + filter + "*").c_str(), point.id.c_str(), FNM_CASEFOLD) == 0;
         });
}

Sweep refine(Sweep sweep, const Refinement& refinement) {
  const auto find_axis = [&](const std::string& name) { return find_named(sweep.benchmark->axes, name); };
  for (const AxisText& given : refinement.axes) {
    if (const Axis* axis = find_axis(given.name)) {
      std::erase_if(sweep.axes, [&](const AxisText& old) { return find_axis(old.name) == axis; });
      sweep.axes.push_back(given);
    }
  }
  for (const auto& names : refinement.ties) {
    if (std::ranges::any_of(names, find_axis)) sweep.ties.push_back(names);
  }
  return sweep;
}

void require_some_benchmark_has(const std::vector<Sweep>& sweeps, const std::string& axis) {
  const auto has_axis = [&](const Sweep& sweep) { return find_named(sweep.benchmark->axes, axis) != nullptr; };
  if (std::ranges::none_of(sweeps, has_axis)) axis_named(*sweeps.front().benchmark, axis);
}

// Filters choose among files' sweeps before these are refined: an axis's new values need suit only the chosen ones.
std::vector<Sweep> choose(const std::vector<Sweep>& sweeps, const std::vector<std::string>& filters) {
  std::vector<Sweep> chosen;
  size_t room = kMostPoints;
  for (const Sweep& sweep : sweeps) {
    if (filters.empty() || sweep.origin.empty() ||
        std::ranges::any_of(expand(sweep, room), [&](const Point& point) { return passes(point, filters); })) {
      chosen.push_back(sweep);
    }
  }
  return chosen;
}

}  // namespace

const Benchmark& benchmark_named(std::string_view name) {
  if (const Benchmark* benchmark = find_named(benchmarks(), name)) return *benchmark;
  throw UsageError("there is no benchmark " + quote(name) + "; the benchmarks are " + join_names(benchmarks()));
}

const Axis& axis_named(const Benchmark& benchmark, std::string_view name) {
  if (const Axis* axis = find_named(benchmark.axes, name)) return *axis;
  throw UsageError(benchmark.name + " has no axis " + quote(name) + "; its axes are " + join_names(benchmark.axes));
}

std::vector<Point> list_points(const std::vector<Sweep>& sweeps, const Refinement& refinement) {
  const std::vector<Sweep> chosen = choose(sweeps, refinement.filters);
  if (!chosen.empty()) {
    for (const AxisText& axis : refinement.axes) require_some_benchmark_has(chosen, axis.name);
    for (const auto& names : refinement.ties) require_some_benchmark_has(chosen, names.front());
  }
  std::vector<Point> points;
  std::unordered_map<std::string, size_t> by_id;
  size_t room = kMostPoints;
  for (const Sweep& sweep : chosen) {
    for (Point& point : expand(refine(sweep, refinement), room)) {
      if (!passes(point, refinement.filters)) continue;
      const auto [entry, is_new] = by_id.emplace(point.id, points.size());
      if (is_new) {
        points.push_back(std::move(point));
      } else if (const Point& other = points[entry->second];
                 other.benchmark != point.benchmark || other.values != point.values) {
        throw UsageError(sweep.origin + ": the id " + quote(point.id) + " already names a different point");
      }
    }
  }
  if (points.empty()) {
    throw UsageError("no point's id contains " + quote(join(refinement.filters, " or ")) +
                     "; --dry-run without --filter lists the ids");
  }
  return points;
}

}  // namespace gpuprim::cli
