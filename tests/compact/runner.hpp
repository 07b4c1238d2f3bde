#pragma once

#include "compact/image.hpp"

namespace gpuprim::test {

using CompactArgs = gpuprim_compact_args;
using CompactRunner =
    ImageRunner<gpuprim_compact, CompactArgs, &CompactArgs::keys, &CompactArgs::values, &CompactArgs::length,
                &CompactArgs::out_indices, &CompactArgs::out_values, &CompactArgs::count>;

inline gpuprim_scalar integer(int64_t value) { return {.dtype = GPUPRIM_DTYPE_I64, .integer = value}; }
inline gpuprim_scalar real(double value) { return {.dtype = GPUPRIM_DTYPE_F64, .real = value}; }
inline gpuprim_scalar unsigned_integer(uint64_t value) {
  return {.dtype = GPUPRIM_DTYPE_U64, .integer = static_cast<int64_t>(value)};
}

}  // namespace gpuprim::test
