#include "kit/tuning.hpp"

#include <cstdint>

#include "kit/errors.hpp"
#include "kit/text.hpp"

namespace gpuprim::cli {
namespace {

std::vector<TuningOption> ask_library() {
  std::vector<TuningOption> options;
  for (uint32_t index = 0; index < gpuprim_option_count(); ++index) {
    gpuprim_option_info info{};
    info.struct_size = sizeof(info);
    call(gpuprim_option_get_info, index, &info);
    options.emplace_back(info);
  }
  return options;
}

}  // namespace

TuningOption::TuningOption(const gpuprim_option_info& info) : name(info.name) {
  const std::vector<std::string> parts = split(name, ".");
  operation = parts.size() > 1 ? parts.front() : "";
  if (const std::vector<std::string> ends = split(info.values, ".."); ends.size() == 2) {
    axis = integer_axis(parts.back(), info.description, 0, std::stoll(ends[0]), std::stoll(ends[1]));
  } else {
    axis = choice_axis(parts.back(), info.description, split(info.values, ","));
  }
  axis.choices.insert(axis.choices.begin(), kAuto);
  axis.fallback.emplace<std::string>(kAuto);
}

const std::vector<TuningOption>& tuning_options() {
  static const std::vector<TuningOption> options = ask_library();
  return options;
}

}  // namespace gpuprim::cli
