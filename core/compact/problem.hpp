#pragma once

#include <cstddef>
#include <limits>

#include "runtime/length.hpp"
#include "runtime/queue.hpp"
#include "scan/integers.hpp"

namespace gpuprim::compact {

enum class Select : int32_t {
  kFlags = GPUPRIM_SELECT_FLAGS,
  kBits = GPUPRIM_SELECT_BITS,
  kEqual = GPUPRIM_SELECT_EQUAL,
  kNotEqual = GPUPRIM_SELECT_NOT_EQUAL,
  kLess = GPUPRIM_SELECT_LESS,
  kLessEqual = GPUPRIM_SELECT_LESS_EQUAL,
  kGreater = GPUPRIM_SELECT_GREATER,
  kGreaterEqual = GPUPRIM_SELECT_GREATER_EQUAL,
  kInRange = GPUPRIM_SELECT_IN_RANGE,
  kAnyBits = GPUPRIM_SELECT_ANY_BITS,
};

// Holds any key and any comparand exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

struct Selection {
  Select select = Select::kFlags;
  bool invert = false;
  Dtype dtype = Dtype::kU8;
  const void* keys = nullptr;
  int64_t stride = 1;  // In keys.
  int64_t bit_offset = 0;
  Number comparand = 0;  // Both already rounded to the dtype of floating-point keys.
  Number upper = 0;
  uint64_t mask = 0;  // For kAnyBits.
};

// Values are rows of bytes. Without values, `bytes` is 0.
struct Rows {
  const std::byte* input = nullptr;
  std::byte* output = nullptr;
  int64_t bytes = 0;
  int64_t input_pitch = 0;
  int64_t output_pitch = 0;
  int64_t capacity = 0;
};

// The output count, as both back ends treat it.
struct Count {
  // Far above any real count, and far enough below the largest int64 for any to be added.
  static constexpr int64_t kLargest = int64_t{1} << 62;

  int64_t* value = nullptr;
  int64_t room = kLargest;  // Anything above is a fault.
  bool append = false;

  GPUPRIM_HOST_DEVICE int64_t start() const { return append ? *value : 0; }
  GPUPRIM_HOST_DEVICE static bool usable(int64_t start) { return start >= 0 && start <= kLargest; }

  GPUPRIM_HOST_DEVICE void finish(int64_t start, int64_t selected, FaultWord faults) const {
    if (!usable(start)) {
      faults.raise(Fault::kBadLength, start);
      return;
    }
    *value = start + selected;
    if (start + selected > room) faults.raise(Fault::kOutputTooSmall, start + selected);
  }
};

struct Problem {
  Selection selection;
  Length length{};
  IntegerArray indices;  // Of size 0 if left out.
  int64_t index_base = 0;
  Rows rows;
  Count count;

  static Problem checked(Queue& queue, const gpuprim_compact_args& args);
};

void run_on_host(const Problem& problem, FaultWord faults);

}  // namespace gpuprim::compact
