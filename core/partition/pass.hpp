// One counting sort. With few buckets it is the whole problem; with many there is one for each digit of the keys.
#pragma once

#include "partition/problem.hpp"

namespace gpuprim::partition {

struct Digit {
  int shift;
  uint32_t mask;
  uint32_t values;  // How many the keys can have.

  GPUPRIM_HOST_DEVICE uint32_t of(uint32_t key) const { return key >> shift & mask; }
};

// Its buckets are the values of one digit.
struct Pass : Problem {
  Digit digit;
  const uint32_t* key_indices = nullptr;  // What to write for each key, if not its own number.
  void* sorted_keys = nullptr;            // Null if no later kernel needs them.
  int sorted_key_bytes = 0;
  int* offsets_missing = nullptr;  // Or null. Cleared by earlier passes, and set by a last one that leaves some out.
  IntegerArray whole_offsets;      // Of size 0, unless this last pass also writes those of the whole keys.

  static Pass only(const Problem& problem) {
    return {problem, {.shift = 0, .mask = ~0U, .values = problem.keys.limit}};
  }

  bool moves_keys() const { return sorted_key_bytes != 0; }

  // Keys that are dropped get the bucket after the last.
  template <class Key>
  GPUPRIM_HOST_DEVICE uint32_t bucket_of(Key key) const {
    return key < keys.limit ? digit.of(static_cast<uint32_t>(key)) : digit.values;
  }
};

}  // namespace gpuprim::partition
