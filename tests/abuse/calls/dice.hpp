// Seeded choices, and how many cases to draw.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <iterator>
#include <random>
#include <string>

namespace gpuprim::test {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  // Both ends included.
  int64_t between(int64_t lowest, int64_t highest) {
    return lowest + static_cast<int64_t>(bits() % static_cast<uint64_t>(highest - lowest + 1));
  }
  bool one_in(int odds) { return bits() % odds == 0; }

  template <class Range>
  auto& pick(Range& choices) {
    return std::begin(choices)[bits() % std::size(choices)];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[bits() % choices.size()];
  }

 private:
  std::mt19937_64 engine_;
};

inline int setting(const char* variable, int fallback) {
  const char* value = std::getenv(variable);
  return value != nullptr ? std::stoi(value) : fallback;
}

// Case i is drawn from seed i, so a longer run repeats a shorter one first.
inline int fuzz_cases(int short_run) { return short_run * setting("GPUPRIM_FUZZ_SCALE", 1); }

}  // namespace gpuprim::test
