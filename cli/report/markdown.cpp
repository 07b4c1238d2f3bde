#include <cctype>
#include <string_view>

#include "kit/text.hpp"
#include "report/formats.hpp"
#include "report/sections.hpp"
#include "results/figures.hpp"

namespace gpuprim::cli {
namespace {

// Whether text[at] could begin markup, or make a link of a bare address. Escaping all punctuation would also be safe,
// but nobody could read the file.
bool is_markup(std::string_view text, size_t at) {
  const auto is_word = [&](size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i])) != 0;
  };
  switch (text[at]) {
    case '_':
      return !is_word(at - 1) || !is_word(at + 1);
    case ':':
      return at + 1 < text.size() && text[at + 1] != ' ';
    case '.':
      return at >= 3 && lowercase(text.substr(at - 3, 3)) == "www";
    default:
      return std::string_view("\\`*[]<>|&~#$@{}").find(text[at]) != std::string_view::npos;
  }
}

std::string escape(std::string_view raw) {
  const std::string text = printable(raw);
  std::string escaped;
  for (size_t at = 0; at < text.size(); ++at) escaped.append(is_markup(text, at) ? "\\" : "").push_back(text[at]);
  return escaped;
}

std::string render(const Table& table) {
  std::string text = "|";
  for (const Table::Column& column : table.columns) text += " " + column.name + " |";
  text += "\n|";
  for (const Table::Column& column : table.columns) text += column.numeric ? "--:|" : "---|";
  for (size_t row = 0; row < table.columns.front().cells.size(); ++row) {
    text += "\n|";
    for (const Table::Column& column : table.columns) text += " " + escape(column.cells[row]) + " |";
  }
  return text + "\n";
}

}  // namespace

std::string markdown_report(const Results& results) {
  std::string text = "# " + escape(title_of(results.environment)) + "\n\n" + join(summarize(results), "\n") + "\n";
  for (const Section& section : sections_of(results)) {
    text += "\n## " + escape(section.benchmark) + "\n\n" + render(point_table(section, results.environment));
  }
  return text + "\n## Set-up\n\n" + render(setup_table(results.environment));
}

}  // namespace gpuprim::cli
