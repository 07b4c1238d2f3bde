// Draws the sizes, layouts and data of one call.
#pragma once

#include "abuse/calls/call.hpp"

namespace gpuprim::test {

using Integers = std::vector<int64_t>;

// The most freedom that an operation allows.
enum class Layout { kDense, kDenseRows, kStrided, kBroadcast };

enum class Data {
  kSmall,        // From -3 to 3, with a few larger ones.
  kNonNegative,  // From 0 to 3.
  kSigns,        // 1 or -1.
};

class CallBuilder {
 public:
  CallBuilder(Call& call, Dice& dice, int64_t most_elements);

  // Spread evenly over the orders of magnitude, with extra weight on multiples of 8 and around powers of two.
  int64_t size(int64_t most);
  Integers shape(int rank, int64_t most_elements);
  // `count` + 1 sorted positions from 0 to `last`, evenly spread or crowded together.
  Integers offsets(int64_t count, int64_t last);

  gpuprim_dtype any_dtype() { return dice.between(GPUPRIM_DTYPE_U8, GPUPRIM_DTYPE_F64); }
  gpuprim_dtype real_dtype() { return dice.between(GPUPRIM_DTYPE_F16, GPUPRIM_DTYPE_F64); }
  gpuprim_dtype index_dtype() { return dice.between(GPUPRIM_DTYPE_U32, GPUPRIM_DTYPE_I64); }
  // `flag` or 0.
  uint32_t maybe(uint32_t flag) { return dice.one_in(3) ? flag : 0; }

  gpuprim_tensor tensor(gpuprim_dtype dtype, const Integers& shape, Layout layout, Data data = Data::kSmall);
  gpuprim_tensor vector_of(gpuprim_dtype dtype, const Integers& values);
  // Usually left out.
  gpuprim_tensor length(int64_t bound);

  void allow_error(double slack) { call_.slack = slack; }

  Dice& dice;
  const int64_t most_elements;

 private:
  Integers strides(const Integers& shape, Layout layout);
  uint8_t* place(gpuprim_tensor& tensor);

  Call& call_;
};

}  // namespace gpuprim::test
