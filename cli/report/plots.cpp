#include "report/plots.hpp"

#include <algorithm>

#include "kit/text.hpp"
#include "report/chart.hpp"

namespace gpuprim::cli {
namespace {

constexpr size_t kMostFigures = 4;  // Along one axis.

// Dense 16-bit products on the tensor cores at the highest clock, or 0 for a GPU whose rate is not known here.
double peak_flops_per_us(const Environment& environment) {
  const std::string& capability = environment.compute_capability;
  const double per_cycle = capability == "9.0" ? 4096 : (capability == "8.0" ? 2048 : 0);
  return per_cycle * static_cast<double>(environment.multiprocessors) * static_cast<double>(environment.max_sm_mhz);
}

// The least time that memory and the tensor cores allow, or 0 if that is unknown.
double limit_us(const Row& row, const Environment& environment) {
  const double peak = peak_flops_per_us(environment);
  if (!row.has_rates() || environment.copy_gb_per_s < 1e-3 || (row.flops > 0 && peak == 0)) return 0;
  return std::max(row.bytes / environment.copy_gb_per_s / 1e3, row.flops > 0 ? row.flops / peak : 0);
}

struct Metric {
  const char* unit;
  double (*of)(const Row& row, double microseconds);
};

Metric metric_for(const Row& sample) {
  if (sample.has_rates() && sample.flops > 0) {
    return {"TFLOP/s", [](const Row& row, double microseconds) { return row.tflop_per_s(microseconds); }};
  }
  if (sample.has_rates() && sample.bytes > 0) {
    return {"GB/s", [](const Row& row, double microseconds) { return row.gb_per_s(microseconds); }};
  }
  return {"microseconds", [](const Row& /*row*/, double microseconds) { return microseconds; }};
}

Markup legend_entry(const std::string& style, bool with_dot, const std::string& label) {
  const Markup dot = with_dot ? tag("circle", {{"cx", "15"}, {"cy", "6"}, {"r", "3.5"}}) : Markup();
  const Markup sample = tag("g", {{"class", style}}, tag("path", {{"d", "M0 6H30"}}) + dot);
  return tag("li", {}, tag("svg", {{"width", "30"}, {"height", "12"}}, sample) + Markup::text(label));
}

// Up to kColours series, as two charts and a legend.
class Figure {
 public:
  Figure(const Slice& slice, const Environment& environment)
      : axis_(slice.axes.front()),
        environment_(&environment),
        metric_(metric_for(*slice.series.front().rows.front())),
        throughput_{axis_, metric_.unit},
        speedup_{axis_, "speed-up over the fastest peer"} {}

  void add(const Series& series, size_t colour) {
    const std::string style = "c" + std::to_string(colour);
    Chart::Line ours{style};
    Chart::Line peers{style + " peer"};
    Chart::Line limit{.style = "limit", .is_guide = true};
    Chart::Line lead{style};
    Chart::Line parity{.style = "parity", .is_guide = true};
    for (const Row* row : series.rows) {
      ours.dots.push_back(dot(*row, "gpuprim", row->median_us()));
      if (const double floor = limit_us(*row, *environment_); floor > 0) limit.dots.push_back(dot(*row, "", floor));
      if (const PeerOutcome* peer = row->fastest_peer()) {
        const std::string x = setting_of(*row, axis_);
        peers.dots.push_back(dot(*row, peer->name, peer->median_us()));
        lead.dots.push_back({x, *row->speedup(), row->id + ": " + three_digits(*row->speedup()) + "x " + peer->name});
        parity.dots.push_back({x, 1});
      }
    }
    has_peer_ |= !peers.dots.empty();
    has_limit_ |= !limit.dots.empty();
    throughput_.lines.insert(throughput_.lines.end(), {limit, ours, peers});
    speedup_.lines.insert(speedup_.lines.end(), {parity, lead});
    legend_ += legend_entry(style, true, series.label.empty() ? "gpuprim" : series.label);
  }

  [[nodiscard]] Markup render() const {
    Markup legend = legend_;
    if (has_peer_) legend += legend_entry("peer", true, "fastest peer");
    if (has_limit_) legend += legend_entry("limit", false, "hardware limit");
    return tag("figure", {}, draw(throughput_) + draw(speedup_) + tag("ul", {{"class", "legend"}}, legend));
  }

 private:
  [[nodiscard]] Chart::Dot dot(const Row& row, const std::string& author, double microseconds) const {
    const double value = metric_.of(row, microseconds);
    return {setting_of(row, axis_), value, row.id + ": " + author + ", " + three_digits(value) + " " + metric_.unit};
  }

  std::string axis_;
  const Environment* environment_;
  Metric metric_;
  Chart throughput_;
  Chart speedup_;
  Markup legend_;
  bool has_peer_ = false;
  bool has_limit_ = false;
};

}  // namespace

Markup plot_slice(const Slice& slice, const Environment& environment) {
  Markup markup = tag("h3", {}, "Along " + join(slice.axes) + (slice.fixed.empty() ? "" : ", at " + slice.fixed));
  const size_t shown = std::min(slice.series.size(), kMostFigures * kColours);
  for (size_t first = 0; first < shown; first += kColours) {
    Figure figure(slice, environment);
    for (size_t i = first; i < std::min(first + kColours, shown); ++i) figure.add(slice.series[i], i - first);
    markup += figure.render();
  }
  if (shown < slice.series.size()) {
    markup += tag("p", {},
                  "Not plotted: " + counted(slice.series.size() - shown, "more line") + ". The table has every point.");
  }
  return markup;
}

}  // namespace gpuprim::cli
