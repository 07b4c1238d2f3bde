#include "runtime/options.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/error.hpp"

namespace gpuprim {
namespace {

// Never destroyed: other threads may still be calling while the process exits.
std::vector<const Option*>& registry() {
  static auto* const options = new std::vector<const Option*>;
  return *options;
}

// With its dot. Empty for an option that every operation has.
std::string_view operation_of(std::string_view name) { return name.substr(0, name.find('.') + 1); }

}  // namespace

Option::Option(const char* name, const char* description, std::vector<std::string> choices)
    : name_(name), description_(description), choices_(std::move(choices)) {
  enlist();
}

Option::Option(const char* name, const char* description, int lowest, int highest)
    : name_(name), description_(description), lowest_(lowest), highest_(highest) {
  enlist();
}

void Option::enlist() const {
  const auto name_of = [](const Option* option) { return std::string_view(option->name()); };
  registry().insert(std::ranges::lower_bound(registry(), name_of(this), {}, name_of), this);
}

std::span<const Option* const> Option::all() { return registry(); }

const Option& Option::named(std::string_view name) {
  for (const Option* option : all()) {
    if (option->name() == name) return *option;
  }
  // All the names would not fit a message, so other operations' are abridged.
  std::string names;
  std::string previous;
  for (const Option* option : all()) {
    const std::string_view operation = operation_of(option->name());
    const bool in_full = operation.empty() || operation == operation_of(name);
    const std::string shown = in_full ? option->name() : concat(operation, "*");
    if (shown != std::exchange(previous, shown)) names += concat(names.empty() ? "" : ", ", shown);
  }
  fail(GPUPRIM_ERROR_INVALID_ARGUMENT, "there is no option \"", name, "\"; the options are ", names);
}

std::string Option::values() const {
  if (choices_.empty()) return concat(lowest_, "..", highest_);
  std::string text;
  for (const std::string& choice : choices_) text += (text.empty() ? "" : ",") + choice;
  return text;
}

int Option::parse(std::string_view value) const {
  if (const auto found = std::ranges::find(choices_, value); found != choices_.end()) {
    return static_cast<int>(found - choices_.begin());
  }
  int number = 0;
  const auto [end, failure] = std::from_chars(value.begin(), value.end(), number);
  require(choices_.empty() && failure == std::errc{} && end == value.end() && number >= lowest_ && number <= highest_,
          "option ", name_, " cannot be \"", value, "\"; use auto or one of ", values());
  return number;
}

void OptionValues::set(std::string_view name, std::string_view value) {
  const Option& option = Option::named(name);
  const std::optional<int> parsed = value == "auto" ? std::nullopt : std::optional(option.parse(value));
  std::erase_if(forced_, [&](const auto& entry) { return entry.first == &option; });
  if (parsed) forced_.emplace_back(&option, *parsed);
}

std::optional<int> OptionValues::get(const Option& option) const {
  for (const auto& [forced, value] : forced_) {
    if (forced == &option) return value;
  }
  return std::nullopt;
}

}  // namespace gpuprim
