#include "results/journal.hpp"

#include <exception>
#include <utility>

#include "io/files.hpp"
#include "results/result_json.hpp"

namespace gpuprim::cli {

Journal::Journal(std::string path, Environment environment, size_t points)
    : path_(std::move(path)), environment_(std::move(environment)), rows_(points) {}

Journal::~Journal() {
  try {
    save();
  } catch (const std::exception&) {
    // The error that ended the sweep is already on its way to the user.
  }
}

void Journal::add(size_t index, const Row& row) {
  if (path_.empty()) return;
  rows_[index] = encode(row);
  changed_ = true;
}

void Journal::save_if_due() {
  constexpr double kAlwaysAffordableBytes = 1 << 20;
  constexpr double kAffordableBytesPerSecond = 20 << 20;
  const double affordable = kAlwaysAffordableBytes + (kAffordableBytesPerSecond * since_save_.seconds());
  if (changed_ && static_cast<double>(saved_bytes_) <= affordable && !is_stream(path_)) save();
}

void Journal::save() {
  if (!changed_) return;
  const std::string text = encode_file(environment_, rows_);
  replace_file(path_, text);
  changed_ = false;
  saved_bytes_ = text.size();
  since_save_ = {};
}

}  // namespace gpuprim::cli
