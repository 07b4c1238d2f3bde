#pragma once

#include <array>
#include <string>

#include "gpuprim.h"

namespace gpuprim {

enum class Dtype : gpuprim_dtype {
  kNone = GPUPRIM_DTYPE_NONE,
  kU8 = GPUPRIM_DTYPE_U8,
  kI8 = GPUPRIM_DTYPE_I8,
  kU16 = GPUPRIM_DTYPE_U16,
  kI16 = GPUPRIM_DTYPE_I16,
  kU32 = GPUPRIM_DTYPE_U32,
  kI32 = GPUPRIM_DTYPE_I32,
  kU64 = GPUPRIM_DTYPE_U64,
  kI64 = GPUPRIM_DTYPE_I64,
  kF16 = GPUPRIM_DTYPE_F16,
  kBf16 = GPUPRIM_DTYPE_BF16,
  kF32 = GPUPRIM_DTYPE_F32,
  kF64 = GPUPRIM_DTYPE_F64,
};

struct DtypeFacts {
  const char* name;
  int bytes;
};

constexpr DtypeFacts facts_of(Dtype dtype) {
  constexpr std::array<DtypeFacts, 13> kFacts{{{"none", 0},
                                               {"u8", 1},
                                               {"i8", 1},
                                               {"u16", 2},
                                               {"i16", 2},
                                               {"u32", 4},
                                               {"i32", 4},
                                               {"u64", 8},
                                               {"i64", 8},
                                               {"f16", 2},
                                               {"bf16", 2},
                                               {"f32", 4},
                                               {"f64", 8}}};
  const auto index = static_cast<size_t>(dtype);
  return index < kFacts.size() ? kFacts[index] : DtypeFacts{"unknown", 0};
}

constexpr int size_of(Dtype dtype) { return facts_of(dtype).bytes; }
constexpr bool is_floating(Dtype dtype) { return dtype >= Dtype::kF16 && dtype <= Dtype::kF64; }
inline std::string to_text(Dtype dtype) { return facts_of(dtype).name; }

}  // namespace gpuprim
