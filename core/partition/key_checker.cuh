#pragma once

#include "partition/problem.hpp"

namespace gpuprim::partition {

// Remembers a key that is too large, so that a warp reports one at most: the fault word is across the bus.
class KeyChecker {
 public:
  __device__ explicit KeyChecker(const Keys& keys) : keys_(keys) {}

  __device__ void check(uint64_t key) {
    if (keys_.too_large(key)) found_ = key;
  }

  // The whole warp calls this.
  __device__ void report(FaultWord faults) const {
    if (__ballot_sync(~0U, found_ != 0) >> (threadIdx.x % 32) == 1) Keys::report(found_, faults);
  }

 private:
  const Keys& keys_;
  uint64_t found_ = 0;
};

}  // namespace gpuprim::partition
