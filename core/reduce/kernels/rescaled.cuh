// A max anchor and the sums relative to it, merged as one unit: logsumexp, softmax and weighted sums.
#pragma once

#include <numbers>

#include "reduce/kernels/operators.cuh"

namespace gpuprim::reduce {

__device__ inline float power_of_two(float exponent) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(exponent));
  return exponent;
}

// The coefficients of Taylor's series of 2^x.
template <int kPower>
inline constexpr double kSeriesFactor = kSeriesFactor<kPower - 1> * std::numbers::ln2 / kPower;
template <>
inline constexpr double kSeriesFactor<0> = 1;

template <int kPower>
__device__ double series_from(double x) {
  if constexpr (kPower == 13) {  // The next term is under 2^-57 for x within a half.
    return kSeriesFactor<kPower>;
  } else {
    return fma(series_from<kPower + 1>(x), x, kSeriesFactor<kPower>);
  }
}

// Unlike exp2 it has no branch, so the exponentials of a batch overlap.
__device__ inline double power_of_two(double exponent) {
  constexpr double kBeyondRange = 1100;
  constexpr double kRounder = 0x1.8p52;  // Adding it leaves the nearest integer in the low word.
  const double limited = fabs(exponent) > kBeyondRange ? copysign(kBeyondRange, exponent) : exponent;
  const double rounded = __dadd_rn(limited, kRounder);
  const int whole = __double2loint(rounded);
  const auto exactly = [](int power) { return __hiloint2double(static_cast<int>((1023U + power) << 20), 0); };
  // In two halves, each of which is a normal number.
  return series_from<0>(limited - (rounded - kRounder)) * exactly(whole >> 1) * exactly(whole - (whole >> 1));
}

// sums[0] is the plain sum; the others are weighted.
template <class ValueType, int kSums = 1>
struct Rescaled {
  using Value = ValueType;
  struct State {
    Value anchor;
    Value sums[kSums];
  };
  static constexpr Family kFamily = kSums == 1 ? Family::kRescaled : Family::kWeighted;
  static constexpr bool kPure = true;

  const Recipe& recipe;

  __device__ static Value as_value(const Constant& constant) {
    if constexpr (sizeof(Value) == 4) {
      return constant.narrow;
    } else {
      return constant.wide;
    }
  }

  // Never fused with the subtraction that follows, or the largest item would not cancel against its own anchor.
  __device__ Value scaled(Value value) const {
    if constexpr (sizeof(Value) == 4) {
      return __fmul_rn(value, recipe.scale.narrow);
    } else {
      return __dmul_rn(value, recipe.scale.wide);
    }
  }

  // What to subtract for this anchor. It is finite, since -inf - -inf would make a masked state NaN.
  __device__ static Value reference_for(Value anchor) {
    constexpr Value kLimit = std::numeric_limits<Value>::max();
    return smaller(larger(anchor, -kLimit), kLimit);
  }

  __device__ Value factor(Value value, Value reference) const {
    return power_of_two((value - reference) * as_value(recipe.log2_base));
  }

  __device__ State identity() const { return {kLowest<Value>, {}}; }
  __device__ State operator()(State a, State b) const {
    State merged{larger(a.anchor, b.anchor)};
    const Value reference = reference_for(merged.anchor);
    const Value of_a = factor(a.anchor, reference);
    const Value of_b = factor(b.anchor, reference);
#pragma unroll
    for (int j = 0; j < kSums; ++j) merged.sums[j] = a.sums[j] * of_a + b.sums[j] * of_b;
    return merged;
  }
  __device__ State of_warp(State state) const
    requires(sizeof(State) == 8)
  {
    const float anchor = warp_max(state.anchor);
    const float own = __fmul_rn(state.sums[0], factor(state.anchor, reference_for(anchor)));
    return {anchor, {butterfly(own, [](float a, float b) { return a + b; })}};
  }

  template <int kCount>
  __device__ Value padding(const Value (&)[kCount], uint32_t) const {
    return kLowest<Value>;
  }

  // Raises the anchor to cover a batch, turns each item into its factor, and adds those to the plain sum.
  template <int kCount>
  __device__ void admit(State& state, Value (&values)[kCount]) const {
    const Value anchor = larger(state.anchor, largest_of(values));
    const Value reference = reference_for(anchor);
    const Value decay = factor(state.anchor, reference);
    state.anchor = anchor;
#pragma unroll
    for (Value& sum : state.sums) sum *= decay;
#pragma unroll
    for (Value& value : values) value = factor(value, reference);
    state.sums[0] += sum_of<kCount>([&](int i) { return values[i]; });
  }

  template <int kCount, class IndexOf>
  __device__ void fold(State& state, Value (&values)[kCount], uint32_t mask, IndexOf) const {
    if (as_value(recipe.scale) != 1) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) values[i] = (mask >> i & 1) != 0 ? scaled(values[i]) : values[i];
    }
    admit(state, values);
  }

  template <int kTensors>
  __device__ void finish(State state, const Offsets<kTensors>& offsets, int64_t) const {
    const auto each_sum = [&](auto visit) {
      if (recipe.second.data != nullptr) visit(0, recipe.second, offsets.of[kSecond]);
      if constexpr (kSums > 1) {
#pragma unroll
        for (int j = 0; j < kSums - 1; ++j) {
          if (j < recipe.weights.count) visit(1 + j, recipe.weights.sums[j], offsets.of[kWeightedSums + j]);
        }
      }
    };
    if (recipe.accumulate) {
      // An earlier logsumexp is a state whose sum is 1.
      State held{load_real<Value>(recipe.first, offsets.of[kFirst]), {1}};
      each_sum([&](int j, const Target& target, int64_t at) { held.sums[j] = load_real<Value>(target, at); });
      state = (*this)(held, state);
    }
    const bool logarithm = kSums == 1 && recipe.op == Operator::kLogSumExp;
    store_real(recipe.first, offsets.of[kFirst], logarithm ? state.anchor + log(state.sums[0]) : state.anchor);
    each_sum([&](int j, const Target& target, int64_t at) { store_real(target, at, state.sums[j]); });
  }
};

}  // namespace gpuprim::reduce
