#include "sweep/suites.hpp"

#include <algorithm>

#include "kit/errors.hpp"
#include "kit/text.hpp"
#include "sweep/sweep_file.hpp"

namespace gpuprim::cli {
namespace {

struct Part {
  [[nodiscard]] std::string_view suite() const { return name.substr(0, name.find('/')); }

  std::string_view name;
  std::string_view text;
};

constexpr Part kParts[] = {
#include "suite_table.inc"
};

}  // namespace

std::vector<std::string> suite_names() {
  std::vector<std::string> names;
  for (const Part& part : kParts) {
    if (std::ranges::find(names, part.suite()) == names.end()) names.emplace_back(part.suite());
    names.emplace_back(part.name);
  }
  return names;
}

std::vector<Sweep> suite_named(std::string_view name) {
  const std::string wanted = lowercase(trim(name));
  std::vector<Sweep> sweeps;
  for (const Part& part : kParts) {
    if (wanted != part.name && wanted != part.suite()) continue;
    for (Sweep& sweep : parse_sweep_file(part.text, std::string(part.name))) sweeps.push_back(std::move(sweep));
  }
  if (sweeps.empty()) throw UsageError("there is no suite " + quote(name) + "; the suites are " + join(suite_names()));
  return sweeps;
}

}  // namespace gpuprim::cli
