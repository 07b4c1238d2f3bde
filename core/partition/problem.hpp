#pragma once

#include "runtime/length.hpp"
#include "runtime/queue.hpp"
#include "scan/integers.hpp"

namespace gpuprim::partition {

// Kernels read keys as the unsigned integers of their width, so that one comparison finds those without a bucket.
struct Keys {
  const void* data = nullptr;
  int bytes = 4;
  uint64_t largest = 0;  // Of the dtype. Anything above is negative.
  uint32_t limit = 0;    // Keys below this have a bucket.

  // Calls visitor(const Bits* keys).
  template <class Visitor>
  GPUPRIM_HOST_DEVICE void visit(Visitor visitor) const {
    switch (bytes) {
      case 1:
        return visitor(static_cast<const uint8_t*>(data));
      case 2:
        return visitor(static_cast<const uint16_t*>(data));
      case 4:
        return visitor(static_cast<const uint32_t*>(data));
      default:
        return visitor(static_cast<const uint64_t*>(data));
    }
  }

  GPUPRIM_HOST_DEVICE bool too_large(uint64_t key) const { return key >= limit && key <= largest; }

  GPUPRIM_HOST_DEVICE static void report(uint64_t key, FaultWord faults) {
    faults.raise(Fault::kIndexOutOfRange, key > INT64_MAX ? INT64_MAX : static_cast<int64_t>(key));
  }
};

struct Problem {
  Keys keys;
  Length length{};
  int buckets = 0;
  IntegerArray indices;
  IntegerArray offsets;

  static Problem checked(Queue& queue, const gpuprim_partition_args& args);
};

void run_on_host(const Problem& problem, FaultWord faults);

}  // namespace gpuprim::partition
