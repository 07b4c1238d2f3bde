#include "report/formats.hpp"
#include "report/plots.hpp"
#include "report/sections.hpp"
#include "results/figures.hpp"

namespace gpuprim::cli {
namespace {

// The colours are Okabe and Ito's, which colour-blind readers can tell apart.
constexpr const char* kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1180px; margin: 2em auto; padding: 0 1em; }
h1, h2, h3, p, li { overflow-wrap: anywhere; }
h2 { margin-top: 2em; }
h3 { font-size: 1em; margin: 2em 0 .3em; }
nav a { margin-right: 1em; }
.scroll { overflow-x: auto; }
table { border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 3px 9px; text-align: left; vertical-align: top; border-bottom: 1px solid #8884; }
td:first-child, .number { white-space: nowrap; }
.number { text-align: right; }
.behind { background: #e69f0026; }
.bad { background: #d55e0040; }
figure { margin: 0 0 1em; display: flex; flex-wrap: wrap; gap: 0 2em; }
.chart { flex: 1 1 360px; max-width: 570px; overflow: visible; }
.legend { flex: 1 0 100%; display: flex; flex-wrap: wrap; gap: 0 1.5em; margin: 0; padding: 0; list-style: none; font-size: 13px; }
.legend svg { margin-right: .4em; }
text { fill: currentColor; font-size: 12px; text-anchor: middle; }
.end { text-anchor: end; }
path { fill: none; stroke: currentColor; stroke-width: 1.8; }
circle { fill: currentColor; stroke: currentColor; stroke-width: 1.3; }
.grid { stroke: #8884; stroke-width: 1; }
.peer path { stroke-dasharray: 5 4; stroke-width: 1.2; }
.peer circle { fill: Canvas; }
.limit path { stroke: #888; stroke-dasharray: 1 4; stroke-linecap: round; }
.parity path { stroke: #888; stroke-width: 1.2; }
.c0 { color: #0072b2; } .c1 { color: #d55e00; } .c2 { color: #009e73; }
.c3 { color: #cc79a7; } .c4 { color: #e69f00; } .c5 { color: #56b4e9; }
</style>
)";

const char* style_of(const Row& row) {
  if (row.is_fault()) return "bad";
  return row.speedup().value_or(1) < 1 ? "behind" : "";
}

// `rows` colours the table's lines, if it lists points.
Markup render(const Table& table, const std::vector<const Row*>& rows = {}) {
  const auto cell = [](const char* name, const Table::Column& column, const std::string& text) {
    return column.numeric ? tag(name, {{"class", "number"}}, text) : tag(name, {}, text);
  };
  Markup heading;
  for (const Table::Column& column : table.columns) heading += cell("th", column, column.name);
  Markup lines = tag("tr", {}, heading);
  for (size_t i = 0; i < table.columns.front().cells.size(); ++i) {
    Markup cells;
    for (const Table::Column& column : table.columns) cells += cell("td", column, column.cells[i]);
    lines += rows.empty() ? tag("tr", {}, cells)
                          : tag("tr", {{"class", style_of(*rows[i])}, {"title", rows[i]->plan}}, cells);
  }
  return tag("div", {{"class", "scroll"}}, tag("table", {}, lines));
}

}  // namespace

std::string html_report(const Results& results) {
  const Environment& environment = results.environment;
  Markup links;
  Markup content;
  size_t number = 0;
  const auto begin_section = [&](const std::string& title) {
    const std::string anchor = "section" + std::to_string(++number);
    links += tag("a", {{"href", "#" + anchor}}, title) + Markup::text(" ");
    content += tag("h2", {{"id", anchor}}, title);
  };
  for (const Section& section : sections_of(results)) {
    begin_section(section.benchmark);
    content += render(point_table(section, environment), section.rows);
    for (const Slice& slice : slices_of(section.rows)) content += plot_slice(slice, environment);
  }
  begin_section("Set-up");
  content += render(setup_table(environment));

  Markup heading = tag("h1", {}, title_of(environment));
  for (const std::string& line : summarize(results)) heading += tag("p", {}, line);
  heading += tag("p", {},
                 "Times are medians. Shaded rows are behind a peer, wrong or failed. The hardware limit is this run's "
                 "copy bandwidth or, where that is lower, the tensor cores' 16-bit rate at the highest clock.");
  return kHead + tag("title", {}, title_of(environment)).source() + "\n" +
         tag("body", {}, heading + tag("nav", {}, links) + content).source() + "\n</html>\n";
}

}  // namespace gpuprim::cli
