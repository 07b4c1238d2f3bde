// What a reduction computes and where it puts the results, as a plain struct that kernels take by value. Whatever can
// be a run-time parameter is one, so that a few kernels serve every operator and dtype.
#pragma once

#include <cstdint>

#include "gpuprim.h"
#include "runtime/dtype.hpp"

namespace gpuprim::reduce {

enum class Operator : int32_t {
  kSum = GPUPRIM_OP_SUM,
  kProduct = GPUPRIM_OP_PRODUCT,
  kMin = GPUPRIM_OP_MIN,
  kMax = GPUPRIM_OP_MAX,
  kArgMin = GPUPRIM_OP_ARGMIN,
  kArgMax = GPUPRIM_OP_ARGMAX,
  kMean = GPUPRIM_OP_MEAN,
  kVariance = GPUPRIM_OP_VARIANCE,
  kSumOfSquares = GPUPRIM_OP_SUM_OF_SQUARES,
  kCountNonzero = GPUPRIM_OP_COUNT_NONZERO,
  kLogSumExp = GPUPRIM_OP_LOGSUMEXP,
  kMinMax = GPUPRIM_OP_MIN_MAX,
  kMeanVariance = GPUPRIM_OP_MEAN_VARIANCE,
  kRescaled = 0,  // The anchor and the sums. It has an entry point instead of a constant.
};

// Operators of one family share a state, and so their kernels.
enum class Family : uint8_t { kTotal, kRange, kArg, kMoments, kRescaled, kWeighted };

// An output's first element; null if it was left out.
struct Target {
  void* data = nullptr;
  Dtype dtype = Dtype::kNone;
};

struct Weights {
  int count = 0;
  Dtype dtype = Dtype::kNone;
  const void* data[GPUPRIM_MAX_WEIGHTS] = {};
  Target sums[GPUPRIM_MAX_WEIGHTS];
};

inline constexpr double kLog2OfE = 1.4426950408889634;

// A number in both precisions, since a kernel that is short of registers would convert it again at every use.
struct Constant {
  double wide;
  float narrow = static_cast<float>(wide);
};

struct Recipe {
  Operator op = Operator::kSum;
  Dtype dtype = Dtype::kNone;  // Of the input.
  bool skip_nan = false;
  bool accumulate = false;
  bool direct = false;  // The state is the result, and goes to an f32 as it is: the commonest case gets one test.
  const void* input = nullptr;
  Target first;
  Target second;
  uint64_t sign_bit = 0;  // Of a signed integer input. Flipping it gives an unsigned key of the same order.
  double correction = 0;
  Constant scale{1};  // The rescaled family multiplies its input by this.
  Constant log2_base{kLog2OfE};
  Weights weights;

  Family family() const {
    switch (op) {
      case Operator::kMin:
      case Operator::kMax:
      case Operator::kMinMax:
        return Family::kRange;
      case Operator::kArgMin:
      case Operator::kArgMax:
        return Family::kArg;
      case Operator::kMean:
        // A plain total neither counts what it skips, nor holds every sum of integers.
        return skip_nan || !is_floating(dtype) ? Family::kMoments : Family::kTotal;
      case Operator::kVariance:
      case Operator::kMeanVariance:
        return Family::kMoments;
      case Operator::kLogSumExp:
      case Operator::kRescaled:
        return weights.count > 0 ? Family::kWeighted : Family::kRescaled;
      default:
        return Family::kTotal;
    }
  }

  // Whether an integer item is rounded to a real before it is used.
  bool reads_reals() const { return family() == Family::kMoments || family() == Family::kRescaled; }

  // Whether kernels compute with 8-byte values. The moments of 32-bit integers need a double to be exact. Their
  // logsumexp is close to the largest of them, so rounding them to f32 shows only in an f64 result.
  bool wide() const {
    const bool real = family() == Family::kMoments || (family() == Family::kRescaled && first.dtype == Dtype::kF64);
    return size_of(dtype) == 8 || (real && size_of(dtype) == 4 && !is_floating(dtype));
  }
};

// What plans know about a family's state. The operators assert that it is true.
constexpr int state_bytes(Family family, bool wide) {
  const int value = wide ? 8 : 4;
  switch (family) {
    case Family::kTotal:
      return 8;
    case Family::kArg:
      return 8 + value;
    case Family::kMoments:
      return 24;
    case Family::kWeighted:
      return (2 + GPUPRIM_MAX_WEIGHTS) * value;
    default:
      return 2 * value;
  }
}

}  // namespace gpuprim::reduce
