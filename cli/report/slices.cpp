#include "report/slices.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "kit/text.hpp"
#include "kit/tuning.hpp"

namespace gpuprim::cli {
namespace {

using Rows = std::vector<const Row*>;
using Axes = std::vector<std::string>;

// "m=1 n=2"
std::string settings_of(const Row& row, const Axes& axes) {
  std::vector<std::string> settings;
  for (const std::string& axis : axes) settings.push_back(axis + "=" + setting_of(row, axis));
  return join(settings, " ");
}

// The rows that agree on these axes, in order of first appearance.
std::vector<Rows> group_by(const Rows& rows, const Axes& axes) {
  std::vector<Rows> groups;
  std::unordered_map<std::string, size_t> positions;
  for (const Row* row : rows) {
    const auto [entry, is_new] = positions.emplace(settings_of(*row, axes), groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(row);
  }
  return groups;
}

size_t distinct(const Rows& rows, const Axes& axes) { return group_by(rows, axes).size(); }

Axes varying_axes(const Rows& rows) {
  constexpr size_t kMostAxes = 32;  // Twice what any benchmark has. The work below grows with its square.
  Axes axes;
  for (const Row* row : rows) {
    for (const auto& [name, value] : row->axes) {
      if (axes.size() < kMostAxes && std::ranges::find(axes, name) == axes.end()) axes.push_back(name);
    }
  }
  std::erase_if(axes, [&](const std::string& axis) { return distinct(rows, {axis}) < 2; });
  return axes;
}

std::vector<Axes> join_tied(const Rows& rows, const Axes& axes) {
  std::vector<Axes> ties;
  for (const std::string& axis : axes) {
    const size_t values = distinct(rows, {axis});
    const auto tie = std::ranges::find_if(ties, [&](const Axes& others) {
      return distinct(rows, {others.front()}) == values && distinct(rows, {others.front(), axis}) == values;
    });
    (tie == ties.end() ? ties.emplace_back() : *tie).push_back(axis);
  }
  return ties;
}

Slice slice_along(const Axes& along, const Rows& rows, Axes others) {
  std::erase_if(others, [&](const std::string& axis) { return std::ranges::count(along, axis) != 0; });
  std::vector<Rows> groups = group_by(rows, others);
  std::erase_if(groups, [&](const Rows& group) { return distinct(group, along) < 2; });
  std::ranges::stable_sort(groups, std::greater(), &Rows::size);

  Rows firsts;
  for (const Rows& group : groups) firsts.push_back(group.front());
  Axes shared;
  Axes telling;
  for (const std::string& axis : others) (distinct(firsts, {axis}) == 1 ? shared : telling).push_back(axis);
  Slice slice{along, groups.empty() ? "" : settings_of(*firsts.front(), shared)};
  for (const Rows& group : groups) slice.series.push_back({settings_of(*group.front(), telling), group});
  return slice;
}

}  // namespace

std::string setting_of(const Row& row, const std::string& axis) {
  const Value* value = row.axis(axis);
  return value == nullptr ? kAuto : to_text(*value);
}

std::vector<Slice> slices_of(const Rows& rows) {
  Rows usable = rows;
  std::erase_if(usable, [](const Row* row) { return !row->ok(); });
  const Axes axes = varying_axes(usable);
  std::vector<Slice> slices;
  for (const Axes& along : join_tied(usable, axes)) {
    if (Slice slice = slice_along(along, usable, axes); !slice.series.empty()) slices.push_back(std::move(slice));
  }
  return slices;
}

}  // namespace gpuprim::cli
