#include "report/chart.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>

#include "kit/text.hpp"

namespace gpuprim::cli {
namespace {

constexpr double kWidth = 560;
constexpr double kHeight = 300;
constexpr double kLeft = 62;
constexpr double kRight = kWidth - 12;
constexpr double kTop = 12;
constexpr double kBottom = kHeight - 46;
constexpr double kLetterWidth = 7;
constexpr double kWideRatio = 16;  // Values that span this factor get a logarithmic scale.

std::string pixels(double value) { return with_decimals(value, 1); }

std::optional<double> number_in(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || !(std::abs(number) < 1e100)) return std::nullopt;
  return number;
}

struct Scale {
  // From 0 at `low` to 1 at `high`.
  [[nodiscard]] double fraction(double value) const {
    if (low == high) return 0.5;
    return logarithmic ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
  }

  double low;
  double high;
  bool logarithmic;
};

class XAxis {
 public:
  explicit XAxis(const Chart& chart) {
    std::vector<double> numbers;
    for (const Chart::Line& line : chart.lines) {
      for (const Chart::Dot& dot : line.dots) {
        if (!positions_.emplace(dot.x, static_cast<double>(positions_.size())).second) continue;
        if (const std::optional<double> number = number_in(dot.x)) numbers.push_back(*number);
      }
    }
    numeric_ = numbers.size() == positions_.size();
    Scale scale{-0.5, static_cast<double>(positions_.size()) - 0.5, false};
    if (numeric_) {
      const auto [low, high] = std::ranges::minmax(numbers);
      scale = {low, high, low > 0 && high >= kWideRatio * low};
    }
    const double margin = numeric_ ? 24 : 0;
    for (auto& [label, position] : positions_) {
      position = std::lerp(kLeft + margin, kRight - margin, scale.fraction(numeric_ ? *number_in(label) : position));
    }
  }

  [[nodiscard]] bool numeric() const { return numeric_; }
  [[nodiscard]] double at(const std::string& label) const { return positions_.at(label); }
  [[nodiscard]] double category_width() const { return (kRight - kLeft) / static_cast<double>(positions_.size()); }

  // Every value that has room for its label.
  [[nodiscard]] Markup draw() const {
    std::multimap<double, std::string> labels;
    for (const auto& [label, position] : positions_) labels.emplace(position, shorten(label));
    Markup markup;
    double taken = 0;
    for (const auto& [x, label] : labels) {
      const double half_width = static_cast<double>(label.size() + 1) * kLetterWidth / 2;
      if (x - half_width < taken) continue;
      taken = x + half_width;
      markup +=
          tag("path", {{"class", "grid"}, {"d", "M" + pixels(x) + " " + pixels(kTop) + "V" + pixels(kBottom + 4)}});
      markup += tag("text", {{"x", pixels(x)}, {"y", pixels(kBottom + 18)}}, label);
    }
    return markup;
  }

 private:
  static std::string shorten(const std::string& label) {
    const std::optional<double> number = number_in(label);
    if (number && *number >= 1 << 16 && *number == std::exp2(std::ilogb(*number))) {
      return "2^" + std::to_string(std::ilogb(*number));
    }
    return std::string(clip(label, 20));
  }

  std::map<std::string, double> positions_;
  bool numeric_ = false;
};

class YAxis {
 public:
  explicit YAxis(const Chart& chart) {
    double low = HUGE_VAL;
    double high = 1e-12;
    for (const Chart::Line& line : chart.lines) {
      for (const Chart::Dot& dot : line.dots) {
        low = std::min(low, std::max(dot.y, 1e-12));
        high = std::max(high, dot.y);
      }
    }
    scale_.logarithmic = high >= 2 * kWideRatio * low;
    if (scale_.logarithmic) {
      const auto last = static_cast<int>(std::ceil(std::log10(high)));
      const auto first = static_cast<int>(std::floor(std::log10(low)));
      const int stride = 1 + ((last - first) / 8);
      for (int power = first; power < last + stride; power += stride) ticks_.push_back(std::pow(10.0, power));
    } else {
      const double step = round_step(high / 6);
      for (int i = 0; (i - 1) * step < high * 1.02; ++i) ticks_.push_back(i * step);
    }
    scale_.low = ticks_.front();
    scale_.high = ticks_.back();
  }

  [[nodiscard]] double at(double value) const {
    return std::lerp(kBottom, kTop, scale_.fraction(std::max(value, scale_.low)));
  }

  [[nodiscard]] Markup draw() const {
    Markup markup;
    for (const double tick : ticks_) {
      const double y = at(tick);
      markup += tag("path", {{"class", "grid"}, {"d", "M" + pixels(kLeft) + " " + pixels(y) + "H" + pixels(kRight)}});
      markup += tag("text", {{"class", "end"}, {"x", pixels(kLeft - 6)}, {"y", pixels(y + 4)}},
                    shortest(*number_in(three_digits(std::min(tick, 1e99)))));
    }
    return markup;
  }

 private:
  // The least of 1, 2 or 5 times a power of ten that is not under `least`.
  static double round_step(double least) {
    const double power = std::pow(10.0, std::floor(std::log10(least)));
    for (const double factor : {1, 2, 5}) {
      if (factor * power >= least) return factor * power;
    }
    return 10 * power;
  }

  Scale scale_{};
  std::vector<double> ticks_;
};

// `shift` moves the dots sideways, so that those of one category do not hide each other.
Markup draw_line(Chart::Line line, const XAxis& x_axis, const YAxis& y_axis, double shift) {
  std::ranges::stable_sort(line.dots, {}, [&](const Chart::Dot& dot) { return x_axis.at(dot.x); });
  std::string path;
  Markup dots;
  for (const Chart::Dot& dot : line.dots) {
    const std::string x = pixels(x_axis.at(dot.x) + shift);
    const std::string y = pixels(y_axis.at(dot.y));
    if (x_axis.numeric()) {
      path += (path.empty() ? "M" : "L") + x + " " + y;
    } else if (line.is_guide) {
      const double width = x_axis.category_width();
      path += "M" + pixels(x_axis.at(dot.x) - (width / 2)) + " " + y + "h" + pixels(width);
    }
    if (!line.is_guide) dots += tag("circle", {{"cx", x}, {"cy", y}, {"r", "3.5"}}, tag("title", {}, dot.tooltip));
  }
  return tag("g", {{"class", line.style}}, tag("path", {{"d", path}}) + dots);
}

}  // namespace

Markup draw(const Chart& chart) {
  const auto is_data = [](const Chart::Line& line) { return !line.is_guide && !line.dots.empty(); };
  const auto data_lines = static_cast<double>(std::ranges::count_if(chart.lines, is_data));
  if (data_lines == 0) return {};
  const XAxis x_axis(chart);
  const YAxis y_axis(chart);
  Markup content = x_axis.draw() + y_axis.draw();
  content += tag("text", {{"x", pixels((kLeft + kRight) / 2)}, {"y", pixels(kHeight - 8)}}, chart.x_title);
  content +=
      tag("text", {{"transform", "translate(12 " + pixels((kTop + kBottom) / 2) + ") rotate(-90)"}}, chart.y_title);

  const double spacing = x_axis.numeric() ? 0 : std::min(9.0, x_axis.category_width() * 0.7 / data_lines);
  double place = -(data_lines + 1) / 2;
  for (const Chart::Line& line : chart.lines) {
    if (!line.dots.empty()) content += draw_line(line, x_axis, y_axis, line.is_guide ? 0 : spacing * ++place);
  }
  return tag("svg",
             {{"class", "chart"},
              {"viewBox", "0 0 " + pixels(kWidth) + " " + pixels(kHeight)},
              {"role", "img"},
              {"aria-label", chart.y_title + " along " + chart.x_title}},
             content);
}

}  // namespace gpuprim::cli
