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
  const std::string extension = lowercase(std::filesystem::path(request.output).extension().string());
  const auto wants = [&](const std::string& format) {
    return request.format.empty() ? extension == "." + format : request.format == format;
  };
  if (wants("html") || wants("htm")) return html_report;
  if (wants("csv")) return csv_report;
  if (wants("md") || wants("markdown") || request.output.empty()) return markdown_report;
  throw UsageError("cannot tell the format of " + quote(request.output) +
                   "; end the name in .md, .csv or .html, or give --format");
}

}  // namespace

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
