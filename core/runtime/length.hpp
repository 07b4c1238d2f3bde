// A leading length that may live on the device, so that one call's count is the next call's size.
#pragma once

#include <cstdint>
#include <gpuprim/fault.cuh>

#include "runtime/error.hpp"
#include "runtime/tensor.hpp"

namespace gpuprim {

struct Length {
  int64_t bound;            // The tensor's shape.
  const int64_t* variable;  // Null if the length is the bound.

  // `tensor` may be left out.
  static Length of(const Tensor& tensor, int64_t bound) {
    if (tensor.present()) {
      tensor.require_dtype({Dtype::kI64});
      require(tensor.elements == 1, tensor, " must hold exactly one element");
    }
    return {bound, tensor.data<const int64_t>()};
  }

  // A length outside 0..bound is a fault and counts as 0. Pass `report` in one thread only: the word is across the bus.
  GPUPRIM_HOST_DEVICE int64_t read(FaultWord faults, bool report = true) const {
    if (variable == nullptr) return bound;
    const int64_t length = *variable;
    if (length >= 0 && length <= bound) return length;
    if (report) faults.raise(Fault::kBadLength, length);
    return 0;
  }
};

}  // namespace gpuprim
