// How the last operation ran. Kept as values and formatted only on request, so that calls stay cheap.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string>

#include "runtime/error.hpp"

namespace gpuprim {

class PlanReport {
 public:
  // Strings must be static.
  class Entry {
   public:
    Entry() = default;
    Entry(const char* name, const char* word) : name_(name), word_(word) {}
    Entry(const char* name, std::integral auto number) : name_(name), first_(static_cast<int64_t>(number)) {}
    Entry(const char* name, int64_t rows, int64_t columns) : name_(name), first_(rows), second_(columns) {}

    std::string text() const {
      if (word_ != nullptr) return concat(name_, "=", word_);
      return second_ < 0 ? concat(name_, "=", first_) : concat(name_, "=", first_, "x", second_);
    }

   private:
    const char* name_ = "";
    const char* word_ = nullptr;
    int64_t first_ = 0;
    int64_t second_ = -1;
  };

  // set({{"kernel", "wgmma"}, {"tile", 128, 256}, {"stages", 4}})
  void set(std::initializer_list<Entry> entries) {
    count_ = 0;
    for (const Entry& entry : entries) add(entry);
  }

  void add(const Entry& entry) { entries_.at(count_++) = entry; }

  std::string text() const {
    std::string text;
    for (const Entry& entry : std::span(entries_).first(count_)) text += (text.empty() ? "" : " ") + entry.text();
    return text;
  }

 private:
  std::array<Entry, 16> entries_;
  size_t count_ = 0;
};

}  // namespace gpuprim
