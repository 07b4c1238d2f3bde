#pragma once

#include <gpuprim/fault.cuh>

namespace gpuprim {

template <class T, class U>
GPUPRIM_HOST_DEVICE constexpr auto ceil_div(T value, U divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T, class U>
GPUPRIM_HOST_DEVICE constexpr auto round_up(T value, U multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace gpuprim
