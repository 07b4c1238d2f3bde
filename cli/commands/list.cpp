#include <iomanip>
#include <iostream>

#include "commands/commands.hpp"
#include "kit/text.hpp"
#include "sweep/suites.hpp"

namespace gpuprim::cli {
namespace {

void print_entry(const std::string& name, const std::string& text) {
  std::cout << "  " << std::left << std::setw(23) << name << ' ' << text << '\n';
}

}  // namespace

int run_list(const std::string& benchmark) {
  if (!benchmark.empty()) {
    const Benchmark& chosen = benchmark_named(benchmark);
    std::cout << chosen.name << ": " << chosen.description << "\n\n";
    for (const Axis& axis : chosen.axes) {
      print_entry("--" + axis.name, axis.description);
      print_entry("", "Takes " + axis.accepted() + ". Default: " + to_text(axis.fallback));
    }
    return kExitSuccess;
  }
  std::cout << "Benchmarks (`gpuprim list NAME` shows the axes)\n";
  for (const Benchmark& each : benchmarks()) print_entry(each.name, each.description);
  std::cout << "\nSuites\n";
  for (const std::string& name : suite_names()) {
    print_entry(name, counted(list_points(suite_named(name)).size(), "point"));
  }
  return kExitSuccess;
}

}  // namespace gpuprim::cli
