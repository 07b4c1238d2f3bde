#include "kit/benchmark.hpp"

#include <algorithm>

#include "kit/tuning.hpp"

namespace gpuprim::cli {
namespace {

std::vector<Benchmark (*)()>& registered() {
  static std::vector<Benchmark (*)()> describers;
  return describers;
}

std::vector<Benchmark> describe_all() {
  std::vector<Benchmark> all;
  for (const auto describe : registered()) {
    Benchmark& benchmark = all.emplace_back(describe());
    for (const TuningOption& option : tuning_options()) {
      if (option.applies_to(benchmark.name)) {
        benchmark.axes.push_back(option.axis);
      }
    }
  }
  std::ranges::sort(all, {}, &Benchmark::name);
  return all;
}

}  // namespace

bool register_benchmark(Benchmark (*describe)()) noexcept {
  registered().push_back(describe);
  return true;
}

const std::vector<Benchmark>& benchmarks() {
  static const std::vector<Benchmark> all = describe_all();
  return all;
}

}  // namespace gpuprim::cli
