// Seeded calls that vary everything: shape, strides, axes, dtypes, alignment, flags, special values.
#pragma once

#include "reduce/harness.hpp"

namespace gpuprim::test::reduction {

// The arrangement that a call should have, so that a forced kernel can take it.
enum class Arrangement : uint8_t { kAny, kPackedRows, kContiguousRuns };

class RandomCalls {
 public:
  explicit RandomCalls(uint64_t seed) : engine_(seed) {}

  // Successive values of `turn` go through every pair of operator and dtype.
  Call reduce(int turn, Arrangement arrangement);
  Call segmented(int turn);
  Call rescaled(int turn);
  Call softmax(int turn);
  // Along one of the first two axes, with the third in whole aligned vectors.
  Call softmax_of_columns(int turn);

  static constexpr int kTurns = GPUPRIM_OP_MEAN_VARIANCE * GPUPRIM_DTYPE_F64;

 private:
  int64_t below(int64_t bound) { return static_cast<int64_t>(engine_() % bound); }
  bool one_in(int64_t odds) { return below(odds) == 0; }
  int64_t size_up_to(int64_t largest);
  gpuprim_dtype any_real() { return static_cast<gpuprim_dtype>(GPUPRIM_DTYPE_F16 + below(4)); }

  Sizes any_shape(int rank);
  Array laid_out(gpuprim_dtype dtype, const Sizes& shape, bool may_broadcast);
  Call dense(Operation operation, gpuprim_dtype dtype, Arrangement arrangement);
  Array result(const Call& call, gpuprim_dtype dtype);
  void fill_items(Array& items, int32_t op);
  void add_operator(Call& call, int32_t op);

  std::mt19937_64 engine_;
};

}  // namespace gpuprim::test::reduction
