// Tensors described on the host, and calls of the four operations on them, on either back end.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "support/fixtures.hpp"

namespace gpuprim::test::reduction {

using Sizes = std::vector<int64_t>;
using Numbers = std::vector<double>;

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// A tensor's memory, gaps included. Without a dtype, it stands for a tensor that is left out.
struct Array {
  gpuprim_dtype dtype = GPUPRIM_DTYPE_NONE;
  Sizes shape;
  Sizes strides;         // Empty for row-major.
  int misalignment = 0;  // In elements.
  std::vector<uint8_t> bytes;

  // Poisoned.
  static Array blank(gpuprim_dtype dtype, const Sizes& shape, const Sizes& strides = {});
  static Array of(gpuprim_dtype dtype, const Numbers& values, const Sizes& shape = {});

  int64_t span() const;
  void set(int64_t at, double value);
  void fill(const std::function<double()>& next);
  Numbers numbers() const;
};

enum class Operation : uint8_t { kReduce, kSegmented, kRescaled, kSoftmax };

// Every field of the four args structs. An operation ignores those that it does not have.
struct Call {
  Operation operation = Operation::kReduce;
  int32_t op = GPUPRIM_OP_SUM;
  uint32_t flags = 0;
  uint32_t axes = 0;
  double parameter = 0;  // The correction, the base or the scale.
  Array input;
  Array output;  // Or the anchor. Softmax works in place if it is left out.
  Array second;  // Or the sum.
  Array length;
  Array offsets;
  std::array<Array, GPUPRIM_MAX_WEIGHTS> weights;
  std::array<Array, GPUPRIM_MAX_WEIGHTS> weighted_sums;

  std::vector<Array*> arrays();
  std::string describe() const;
};

// A call whose tensors are in a queue's memory: in one buffer, with poisoned gaps, since every transfer is a wait.
class PlacedCall {
 public:
  PlacedCall(const TestQueue& queue, Call call);

  Outcome start() const;
  // Starts the call and waits for it, so the outcome may be a fault.
  Outcome run() const;
  // The call with its tensors as they now are.
  Call fetch() const;
  std::vector<uint8_t> output_bytes() const;
  void replace_input(const Array& input) const;

 private:
  const TestQueue& queue_;
  Call call_;
  std::vector<uint8_t> image_;  // What the buffer held at first.
  std::vector<size_t> places_;
  std::unique_ptr<Buffer> buffer_;
  std::vector<gpuprim_tensor> views_;
};

// Throws if the call fails.
Call results_of(const TestQueue& queue, const Call& call);

// Every element and gap of every tensor, within what f32 arithmetic and the outputs' rounding allow.
testing::AssertionResult same_results(Call actual, Call expected);

// Within four units in the last place of an f32; NaN matches NaN.
testing::Matcher<Numbers> Are(const Numbers& expected);  // NOLINT(readability-identifier-naming): as gmock's

inline bool is_real(gpuprim_dtype dtype) { return dtype >= GPUPRIM_DTYPE_F16; }

}  // namespace gpuprim::test::reduction
