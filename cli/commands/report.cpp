#include <filesystem>
#include <iostream>

#include "commands/commands.hpp"
#include "io/files.hpp"
#include "io/interrupt.hpp"
#include "kit/text.hpp"
#include "report/formats.hpp"
#include "results/result_json.hpp"

namespace gpuprim::cli {
namespace {

using Writer = std::string (*)(const Results&);

Writer choose_writer(const ReportRequest& request) {
  const std::string format = request.format.empty() ? report_format_of(request.output).value_or("") : request.format;
  if (format == "html") return html_report;
  if (format == "csv") return csv_report;
  if (format == "md" || request.output.empty()) return markdown_report;
  throw UsageError("cannot tell the format of " + quote(request.output) +
                   "; end the name in .md, .csv or .html, or give --format");
}

}  // namespace

std::optional<std::string> report_format_of(const std::string& path) {
  const std::string extension = lowercase(std::filesystem::path(path).extension().string());
  if (extension == ".html" || extension == ".htm") return "html";
  if (extension == ".csv") return "csv";
  if (extension == ".md" || extension == ".markdown") return "md";
  return std::nullopt;
}

int run_report(const ReportRequest& request) {
  const Writer write = choose_writer(request);
  const std::string text = write(read_results(request.input));
  if (request.output.empty()) {
    std::cout << text;
    return kExitSuccess;
  }
  require_writable(request.output);
  require_distinct(request.input, request.output);
  catch_interrupts();  // So that no half-written draft stays behind.
  replace_file(request.output, text);
  return kExitSuccess;
}

}  // namespace gpuprim::cli
