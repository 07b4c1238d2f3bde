#include "report/sections.hpp"

#include <algorithm>
#include <unordered_map>

#include "kit/text.hpp"
#include "results/figures.hpp"

namespace gpuprim::cli {

std::vector<Section> sections_of(const Results& results) {
  std::vector<Section> sections;
  std::unordered_map<std::string, size_t> positions;
  for (const Row& row : results.rows) {
    const auto [entry, is_new] = positions.emplace(row.benchmark, sections.size());
    if (is_new) sections.push_back({row.benchmark});
    sections[entry->second].rows.push_back(&row);
  }
  return sections;
}

Table point_table(const Section& section, const Environment& environment) {
  Table table{{{"point"}}};
  for (const std::string& name : figure_names(environment)) table.columns.push_back({name, true});
  table.columns.insert(table.columns.end(), {{"peer"}, {"notes"}});

  for (const Row* row : section.rows) {
    const PeerOutcome* fastest = row->fastest_peer();
    std::vector<std::string> notes = warnings_of(*row);
    for (const PeerOutcome& peer : row->peers) {
      if (&peer != fastest) notes.push_back(describe(peer));
    }
    auto column = table.columns.begin();
    (column++)->cells.push_back(row->id);
    for (const std::string& figure : figures_of(*row)) (column++)->cells.push_back(figure);
    (column++)->cells.push_back(fastest != nullptr ? fastest->name : "");
    column->cells.push_back(join(notes, "; "));
  }
  const auto is_blank = [](const std::string& cell) { return cell.empty() || cell == "-"; };
  const auto unused = std::remove_if(table.columns.begin() + 1, table.columns.end(), [&](const Table::Column& column) {
    return std::ranges::all_of(column.cells, is_blank);
  });
  table.columns.erase(unused, table.columns.end());
  return table;
}

Table setup_table(const Environment& environment) {
  Table table{{{"field"}, {"value"}}};
  for (const auto& [name, text] : describe(environment)) {
    table.columns[0].cells.push_back(name);
    table.columns[1].cells.push_back(text);
  }
  return table;
}

std::string title_of(const Environment& environment) {
  return "gpuprim " + environment.library + " on " + environment.device;
}

}  // namespace gpuprim::cli
