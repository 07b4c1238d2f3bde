// A max anchor and the sums relative to it, merged as one unit: logsumexp, softmax and weighted sums.
#pragma once

#include "reduce/kernels/operators.cuh"

namespace gpuprim::reduce {

template <class Real>
__device__ Real power_of_two(Real exponent) {
  if constexpr (sizeof(Real) == 4) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(exponent));
    return exponent;
  } else {
    return exp2(exponent);
  }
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

  // Never fused with the subtraction that follows, or the largest item would not cancel against its own anchor.
  __device__ Value scaled(Value value) const {
    if constexpr (sizeof(Value) == 4) {
      return __fmul_rn(value, static_cast<float>(recipe.scale));
    } else {
      return __dmul_rn(value, recipe.scale);
    }
  }

  // What to subtract for this anchor. It is finite, since -inf - -inf would make a masked state NaN.
  __device__ static Value reference_for(Value anchor) {
    constexpr Value kLimit = std::numeric_limits<Value>::max();
    return smaller(larger(anchor, -kLimit), kLimit);
  }

  __device__ Value factor(Value value, Value reference) const {
    return power_of_two((value - reference) * static_cast<Value>(recipe.log2_base));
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
    if (recipe.scale != 1) {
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
