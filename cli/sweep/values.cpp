#include "sweep/values.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "kit/errors.hpp"
#include "kit/text.hpp"

namespace gpuprim::cli {
namespace {

// What is wrong with one item of a list, beyond its not being what the axis takes.
struct BadItem {
  std::string hint;
};

void require_few(size_t count) {
  if (count > kMostPoints) throw BadItem{"that passes the limit of " + counted(kMostPoints, "point")};
}

// Removes a decimal number from the front of `text`.
double take_decimal(std::string_view& text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  if (text.size() > 1 && text[0] == '0' && std::isdigit(static_cast<unsigned char>(text[1])) != 0) {
    throw BadItem{"commas separate values, so write 4096 and 0.05, not 4,096 and 0,05"};
  }
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || !std::isfinite(value)) throw BadItem{};
  text.remove_prefix(end - text.data());
  return value;
}

double parse_number(std::string_view text) {
  constexpr std::string_view kSuffixes = "kmgt";
  double value = take_decimal(text);
  if (text.starts_with('^')) {
    text.remove_prefix(1);
    value = std::copysign(std::pow(std::abs(value), take_decimal(text)), value);
  } else if (const size_t power = text.empty() ? std::string_view::npos : kSuffixes.find(text[0]);
             power != std::string_view::npos) {
    value = std::ldexp(value, 10 * static_cast<int>(power + 1));
    text.remove_prefix(text.substr(1).starts_with("ib") ? 3 : 1);
  } else if (!text.empty()) {
    throw BadItem{text[0] == '-' ? "a range is written 1..8" : ""};
  }
  if (text.starts_with('+') || text.starts_with('-')) value += take_decimal(text);
  if (!text.empty()) throw BadItem{};
  return value;
}

// Makes 0.1 + 2 * 0.1 the 0.3 that the user has in mind.
double without_rounding_noise(double value) {
  if (value == std::floor(value)) return value;
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.data(), text.data() + text.size(), value, std::chars_format::general, 14).ptr;
  std::from_chars(text.data(), end, value);
  return value;
}

std::vector<double> parse_range(double first, std::string_view rest) {
  const std::vector<std::string> parts = split(rest, ":");
  if (parts.size() > 2) throw BadItem{"a range is written 1..8, 0..64:+16 or 1..4096:x4"};
  const double last = parse_number(parts[0]);
  const std::string_view step_text = parts.size() == 2 ? std::string_view(parts[1]) : "1";
  const bool multiplies = step_text.starts_with('x') || step_text.starts_with('*');
  const double step = parse_number(step_text.substr(multiplies ? 1 : 0));
  if (last < first) throw BadItem{"a range runs upwards"};
  if (multiplies ? step <= 1 || first <= 0 : step <= 0) throw BadItem{"that step never reaches the end"};

  std::vector<double> numbers;
  while (true) {
    const auto steps = static_cast<double>(numbers.size());
    const double number = without_rounding_noise(multiplies ? first * std::pow(step, steps) : first + (step * steps));
    if (!(number <= last)) return numbers;
    numbers.push_back(number);
    require_few(numbers.size());
  }
}

// One number or a range, within the axis's bounds.
std::vector<double> parse_numbers(const Axis& axis, std::string_view text) {
  const std::vector<std::string> ends = split(text, "..");
  if (ends.size() > 2 || text.find("...") != std::string_view::npos) throw BadItem{"a range is written 1..8"};
  const double first = parse_number(ends[0]);
  std::vector<double> numbers = ends.size() == 1 ? std::vector{first} : parse_range(first, ends[1]);
  for (double& number : numbers) {
    if (!(number >= axis.lowest && number <= axis.highest)) throw BadItem{};
    if (axis.kind != AxisKind::kReal && number != std::floor(number)) throw BadItem{shortest(number) + " is not whole"};
    number += 0.0;  // Turns -0 into 0.
  }
  return numbers;
}

// Splits at each x, except the one that begins a range's step.
std::vector<std::string> split_extents(std::string_view text) {
  std::vector<std::string> extents;
  for (const std::string& piece : split(text, "x")) {
    if (!extents.empty() && extents.back().ends_with(':')) {
      extents.back() += "x" + piece;
    } else {
      extents.push_back(piece);
    }
  }
  return extents;
}

std::vector<Shape> parse_shapes(const Axis& axis, std::string_view text) {
  const std::vector<std::string> extents = split_extents(text);
  if (extents.size() > GPUPRIM_MAX_RANK) throw BadItem{};
  std::vector<Shape> shapes(1);
  for (const std::string& extent : extents) {
    const std::vector<double> sizes = parse_numbers(axis, extent);
    require_few(shapes.size() * sizes.size());
    std::vector<Shape> longer;
    for (const Shape& shape : shapes) {
      for (const double size : sizes) longer.emplace_back(shape).push_back(static_cast<int64_t>(size));
    }
    shapes = std::move(longer);
  }
  return shapes;
}

bool parse_bool(std::string_view text) {
  if (text == "true" || text == "yes" || text == "on" || text == "1") return true;
  if (text == "false" || text == "no" || text == "off" || text == "0") return false;
  throw BadItem{};
}

void append_item(const Axis& axis, const std::string& item, std::vector<Value>& values) {
  if (const auto choice = std::ranges::find(axis.choices, item, lowercase); choice != axis.choices.end()) {
    values.emplace_back(*choice);
    return;
  }
  switch (axis.kind) {
    case AxisKind::kChoice:
      throw BadItem{};
    case AxisKind::kBool:
      values.emplace_back(parse_bool(item));
      break;
    case AxisKind::kInteger:
      for (const double number : parse_numbers(axis, item)) values.emplace_back(static_cast<int64_t>(number));
      break;
    case AxisKind::kReal:
      for (const double number : parse_numbers(axis, item)) values.emplace_back(number);
      break;
    case AxisKind::kShape:
      for (Shape& shape : parse_shapes(axis, item)) values.emplace_back(std::move(shape));
      break;
  }
}

}  // namespace

std::vector<Value> parse_values(const Axis& axis, std::string_view text) {
  std::vector<Value> values;
  for (const std::string& item : split(text, ",")) {
    try {
      append_item(axis, lowercase(item), values);
      require_few(values.size());
    } catch (const BadItem& bad) {
      throw UsageError(axis.name + " cannot be " + quote(item) + (bad.hint.empty() ? "" : " (" + bad.hint + ")") +
                       "; it takes " + axis.accepted());
    }
  }
  return values;
}

}  // namespace gpuprim::cli
