// The states that serve every operator but the rescaled ones. An operator provides:
//   identity()                          the state of no items
//   operator()(a, b)                    the merge, for the ladder
//   padding(values, mask)               a value that may stand in for the items that a batch lacks
//   fold(state, values, mask, index_of) adds a padded batch, whose real items are the bits of `mask`
//   finish(state, offsets, items)       writes the results
// Value is float or double, or an unsigned key for integers.
#pragma once

#include <cuda/std/bit>
#include <limits>

#include "reduce/kernels/elements.cuh"
#include "reduce/kernels/warp_merges.cuh"
#include "reduce/layout.hpp"

namespace gpuprim::reduce {

template <class Value>
inline constexpr Value kHighest =
    std::is_integral_v<Value> ? std::numeric_limits<Value>::max() : std::numeric_limits<Value>::infinity();
template <class Value>
inline constexpr Value kLowest = std::is_integral_v<Value> ? Value{0} : Value{0} - kHighest<Value>;

template <class Value>
__device__ bool is_nan(Value value) {
  if constexpr (std::is_integral_v<Value>) {
    return false;
  } else {
    return isnan(value);
  }
}

template <class Value, int kCount>
__device__ uint32_t nan_mask(const Value (&values)[kCount]) {
  uint32_t mask = 0;
#pragma unroll
  for (int i = 0; i < kCount; ++i) mask |= is_nan(values[i]) ? 1U << i : 0;
  return mask;
}

// Unlike fmax and fmin, these propagate NaN.
template <class Value>
__device__ Value larger(Value a, Value b) {
  if constexpr (std::is_same_v<Value, float>) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  } else {
    return a > b || is_nan(a) ? a : b;
  }
}

template <class Value>
__device__ Value smaller(Value a, Value b) {
  if constexpr (std::is_same_v<Value, float>) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
  } else {
    return a < b || is_nan(a) ? a : b;
  }
}

// Combines term(0) .. term(kCount - 1) pairwise, which is both the shortest chain and the smallest rounding error.
template <int kCount, int kBegin = 0, class Term, class Combine>
__device__ auto pairwise(Term term, Combine combine) {
  if constexpr (kCount == 1) {
    return term(kBegin);
  } else {
    return combine(pairwise<kCount / 2, kBegin>(term, combine),
                   pairwise<kCount - kCount / 2, kBegin + kCount / 2>(term, combine));
  }
}

template <int kCount, class Term>
__device__ auto sum_of(Term term) {
  return pairwise<kCount>(term, [](auto a, auto b) { return a + b; });
}

template <class Value, int kCount>
__device__ Value largest_of(const Value (&values)[kCount]) {
  return pairwise<kCount>([&](int i) { return values[i]; }, [](Value a, Value b) { return larger(a, b); });
}

template <class Value, int kCount>
__device__ Value first_present(const Value (&values)[kCount], uint32_t mask) {
  Value first = values[kCount - 1];
#pragma unroll
  for (int i = kCount - 2; i >= 0; --i) first = (mask >> i & 1) != 0 ? values[i] : first;
  return first;
}

// Sum, mean, product, sum of squares and count. A batch is combined in its own precision and the batches in double, so
// the error does not grow with the length.
template <class ValueType>
struct Total {
  using Value = ValueType;
  static constexpr bool kInteger = std::is_integral_v<Value>;
  using State = std::conditional_t<kInteger, uint64_t, double>;
  static constexpr Family kFamily = Family::kTotal;
  static constexpr bool kPure = true;

  const Recipe& recipe;

  __device__ bool multiplies() const { return recipe.op == Operator::kProduct; }
  __device__ State identity() const { return multiplies() ? 1 : 0; }
  __device__ State operator()(State a, State b) const { return multiplies() ? a * b : a + b; }
  __device__ State of_warp(State state) const
    requires(!kInteger)
  {
    return multiplies() ? butterfly(state, *this) : warp_sum(state);
  }

  __device__ Value zero() const { return kInteger ? static_cast<Value>(recipe.sign_bit) : 0; }
  __device__ auto number(Value value) const {
    if constexpr (kInteger) {
      return static_cast<uint64_t>(value) - zero();
    } else {
      return value;
    }
  }

  template <int kCount>
  __device__ Value padding(const Value (&)[kCount], uint32_t) const {
    return zero() + (multiplies() ? 1 : 0);
  }

  template <int kCount, class IndexOf>
  __device__ void fold(State& state, const Value (&values)[kCount], uint32_t, IndexOf) const {
    const auto term = [&](int i) { return number(values[i]); };
    if constexpr (std::is_same_v<Value, uint32_t>) {
      if (recipe.op == Operator::kSum && recipe.dtype < Dtype::kU32) {  // A batch of these fits in 32 bits.
        state += static_cast<int32_t>(sum_of<kCount>([&](int i) { return values[i]; }) - kCount * zero());
        return;
      }
    }
    if (recipe.op == Operator::kSum || recipe.op == Operator::kMean) {
      state += sum_of<kCount>(term);
    } else if (recipe.op == Operator::kSumOfSquares) {
      state += sum_of<kCount>([&](int i) { return term(i) * term(i); });
    } else if (recipe.op == Operator::kCountNonzero) {
      state += sum_of<kCount>([&](int i) { return values[i] != zero() ? 1 : 0; });
    } else {
      state *= pairwise<kCount>(term, [](auto a, auto b) { return a * b; });
    }
  }

  __device__ void finish(State state, const Offsets<kPlainTensors>& offsets, int64_t items) const {
    const int64_t at = offsets.of[kFirst];
    if (!kInteger && recipe.direct) {
      static_cast<float*>(recipe.first.data)[at] = static_cast<float>(state);
    } else if (kInteger || recipe.op == Operator::kCountNonzero) {
      const Total<uint64_t> integers{recipe};
      auto total = static_cast<uint64_t>(state);
      if (recipe.accumulate) total = integers(load_integer(recipe.first, at), total);
      store_integer(recipe.first, at, total);
    } else if constexpr (!kInteger) {
      if (recipe.accumulate) state = (*this)(load_real<double>(recipe.first, at), state);
      if (recipe.op == Operator::kMean) state /= static_cast<double>(items);
      store_real(recipe.first, at, state);
    }
  }
};

// Minimum, maximum, or both.
template <class ValueType>
struct Range {
  using Value = ValueType;
  struct State {
    Value lowest;
    Value highest;
  };
  static constexpr Family kFamily = Family::kRange;
  static constexpr bool kPure = true;

  const Recipe& recipe;

  __device__ State identity() const {
    // A narrow key's identity is stored by its low bits, which are all ones as well.
    return {kHighest<Value>, kLowest<Value>};
  }
  __device__ State operator()(State a, State b) const {
    return {smaller(a.lowest, b.lowest), larger(a.highest, b.highest)};
  }
  __device__ State of_warp(State state) const
    requires(sizeof(Value) == 4)
  {
    if constexpr (std::is_integral_v<Value>) {
      return {__reduce_min_sync(kWholeWarp, state.lowest), __reduce_max_sync(kWholeWarp, state.highest)};
    } else {
      return {-warp_max(-state.lowest), warp_max(state.highest)};
    }
  }

  template <int kCount>
  __device__ Value padding(const Value (&values)[kCount], uint32_t mask) const {
    return first_present(values, mask);
  }

  template <int kCount, class IndexOf>
  __device__ void fold(State& state, const Value (&values)[kCount], uint32_t, IndexOf) const {
    if (recipe.op != Operator::kMin) state.highest = larger(state.highest, largest_of(values));
    if (recipe.op != Operator::kMax) {
      const auto least = [](Value a, Value b) { return smaller(a, b); };
      state.lowest = least(state.lowest, pairwise<kCount>([&](int i) { return values[i]; }, least));
    }
  }

  __device__ void finish(State state, const Offsets<kPlainTensors>& offsets, int64_t) const {
    const auto write = [&](const Target& target, int64_t at, bool highest) {
      Value value = highest ? state.highest : state.lowest;
      // An output may be wider than Value, so one that keeps the lead is left as it is.
      if (recipe.accumulate) {
        using Held = std::conditional_t<std::is_integral_v<Value>, Value, double>;
        const Held held = load_element<Held>(target, at, recipe.sign_bit);
        if (is_nan(held) || (highest ? held >= value : held <= value)) return;
      }
      store_element(target, at, value, recipe.sign_bit);
    };
    write(recipe.first, offsets.of[kFirst], recipe.op == Operator::kMax);
    if (recipe.op == Operator::kMinMax) write(recipe.second, offsets.of[kSecond], true);
  }
};

// Argmax, and argmin as the argmax of values in reverse order.
template <class ValueType>
struct Arg {
  using Value = ValueType;
#pragma pack(push, 4)  // Padding would travel up the ladder too.
  struct State {
    uint64_t index;  // Unsigned, so that the -1 of no items loses every tie.
    Value value;
  };
#pragma pack(pop)
  static constexpr Family kFamily = Family::kArg;
  static constexpr bool kPure = true;

  const Recipe& recipe;

  __device__ Value ordered(Value value) const {
    const bool reverse = recipe.op == Operator::kArgMin;
    if constexpr (std::is_integral_v<Value>) {
      return value ^ (reverse ? kHighest<Value> : 0);
    } else {
      return value * (reverse ? Value{-1} : Value{1});
    }
  }

  // Without short circuits, which would become branches on the ladder's critical path.
  __device__ static int ahead(Value a, Value b) { return int{!(a <= b)} & int{!is_nan(b)}; }

  __device__ State identity() const { return {UINT64_MAX, kLowest<Value>}; }
  __device__ State operator()(State a, State b) const {
    const bool take_a = (ahead(a.value, b.value) | (~ahead(b.value, a.value) & int{a.index < b.index})) != 0;
    return {take_a ? a.index : b.index, take_a ? a.value : b.value};
  }
  __device__ State of_warp(State state) const
    requires(sizeof(Value) == 4)
  {
    const uint32_t key = key_of(state.value + Value{0});  // The two zeros tie.
    bool leads = key == __reduce_max_sync(kWholeWarp, key);
    const auto least_of_leaders = [&](uint32_t own) {
      const uint32_t least = __reduce_min_sync(kWholeWarp, leads ? own : UINT32_MAX);
      leads = leads && own == least;
      return least;
    };
    const uint64_t high = least_of_leaders(state.index >> 32);
    const uint32_t low = least_of_leaders(static_cast<uint32_t>(state.index));
    return {high << 32 | low, cuda::std::bit_cast<Value>(least_of_leaders(cuda::std::bit_cast<uint32_t>(state.value)))};
  }

  template <int kCount>
  __device__ Value padding(const Value (&)[kCount], uint32_t) const {
    return ordered(kLowest<Value>);
  }

  template <int kCount, class IndexOf>
  __device__ void fold(State& state, const Value (&values)[kCount], uint32_t mask, IndexOf index_of) const {
    Value keys[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) keys[i] = ordered(values[i]);
    const Value best = largest_of(keys);
    if (best < state.value) return;
    int place = kCount - 1;
    if (best > kLowest<Value>) {
#pragma unroll
      for (int i = kCount - 2; i >= 0; --i) place = keys[i] == best ? i : place;
    } else {
      place = __ffs(static_cast<int>(is_nan(best) ? nan_mask(keys) : mask)) - 1;
    }
    state = (*this)(state, {static_cast<uint64_t>(index_of(place)), best});
  }

  __device__ void finish(State state, const Offsets<kPlainTensors>& offsets, int64_t) const {
    store_integer(recipe.first, offsets.of[kFirst], state.index);
    if (recipe.second.data != nullptr) {
      store_element(recipe.second, offsets.of[kSecond], ordered(state.value), recipe.sign_bit);
    }
  }
};

// Mean and variance. A batch is centred on one of its own items, and states merge by Chan's formula, so a large mean
// cancels nothing. The state holds the sum rather than the mean, which an infinity would turn into NaN.
template <class ValueType>
struct Moments {
  using Value = ValueType;
  struct State {
    double count;
    double sum;
    double squares;  // Of the distances from the mean.
  };
  static constexpr Family kFamily = Family::kMoments;
  static constexpr bool kPure = true;

  const Recipe& recipe;

  // As accurate as the input. `count` is a positive integer.
  __device__ static Value reciprocal(Value count) {
    if constexpr (sizeof(Value) == 4) {
      return __fdividef(1, count);
    } else {
      return 1 / count;
    }
  }

  __device__ State identity() const { return {0, 0, 0}; }
  __device__ State operator()(State a, State b) const {
    const double count = a.count + b.count;
    const double gap = __dmul_rn(b.sum, a.count) - __dmul_rn(a.sum, b.count);
    const Value weight = reciprocal(max(static_cast<Value>(a.count * b.count * count), Value{1}));
    return {count, a.sum + b.sum, a.squares + b.squares + gap * weight * gap};
  }

  template <int kCount>
  __device__ Value padding(const Value (&values)[kCount], uint32_t mask) const {
    return first_present(values, mask);
  }

  // A few items, by their distances from `centre`.
  struct Batch {
    Value count;
    Value centre;
    Value sum;
    Value squares;

    __device__ static Value centre_for(Value item) { return isfinite(item) ? item : 0; }

    __device__ State state() const {
      const Value spread = isinf(squares) && isfinite(sum) ? squares : squares - sum * reciprocal(count) * sum;
      return {count, static_cast<double>(count) * centre + sum, spread};
    }
  };

  template <int kCount, class IndexOf>
  __device__ void fold(State& state, const Value (&values)[kCount], uint32_t mask, IndexOf) const {
    const Value centre = Batch::centre_for(values[0]);
    const Batch batch{static_cast<Value>(__popc(mask)), centre,
                      sum_of<kCount>([&](int i) { return values[i] - centre; }),
                      sum_of<kCount>([&](int i) { return (values[i] - centre) * (values[i] - centre); })};
    state = (*this)(state, batch.state());
  }

  __device__ void finish(State state, const Offsets<kPlainTensors>& offsets, int64_t) const {
    const double freedom = state.count > recipe.correction ? state.count - recipe.correction : nan("");
    const bool mean_first = recipe.op != Operator::kVariance;
    store_real(recipe.first, offsets.of[kFirst],
               (mean_first ? state.sum : state.squares) / (mean_first ? state.count : freedom));
    if (recipe.op == Operator::kMeanVariance) store_real(recipe.second, offsets.of[kSecond], state.squares / freedom);
  }
};

template <class Op>
inline constexpr bool kIsWide = sizeof(typename Op::Value) == 8;

// How many items of whole vectors to fold at once. Decoding more would only take registers.
template <class Op, class Raw>
inline constexpr int kFoldItems = std::max(kIsWide<Op> ? 8 : 16, kPerVector<Raw>);

template <class Op, class Raw>
inline constexpr bool kReadsIntegersAsReals =
    Op::kFamily == Family::kRescaled || (Op::kFamily == Family::kMoments && (kIsWide<Op> || sizeof(Raw) < 4));

// Adds the values whose bits are set in `mask`. Ragged edges and skipped NaNs both become padding here, so an operator
// has a single, branch-free path.
template <class Op, int kCount, class IndexOf>
__device__ void fold_values(const Op& op, typename Op::State& state, typename Op::Value (&values)[kCount],
                            uint32_t mask, IndexOf index_of) {
  static_assert(sizeof(state) == state_bytes(Op::kFamily, kIsWide<Op>));
  if (op.recipe.skip_nan) mask &= ~nan_mask(values);
  if (mask != kFullMask<kCount>) {
    if (mask == 0) return;
    const auto padding = op.padding(values, mask);
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] = (mask >> i & 1) != 0 ? values[i] : padding;
  }
  op.fold(state, values, mask, index_of);
}

template <int kCount, class Op, class Raw, class IndexOf>
__device__ void fold_elements(const Op& op, typename Op::State& state, const Raw* raw, uint32_t mask,
                              IndexOf index_of) {
  typename Op::Value values[kCount];
  decode<kReadsIntegersAsReals<Op, Raw>>(values, raw, op.recipe.dtype, op.recipe.sign_bit);
  fold_values(op, state, values, mask, index_of);
}

template <int kCount, class Raw, class Op, class IndexOf>
__device__ void fold_vectors(const Op& op, typename Op::State& state, const uint4* vectors, uint32_t mask,
                             IndexOf index_of) {
  typename Op::Value values[kCount];
  decode_vectors<kReadsIntegersAsReals<Op, Raw>, Raw>(values, vectors, op.recipe.dtype, op.recipe.sign_bit);
  fold_values(op, state, values, mask, index_of);
}

}  // namespace gpuprim::reduce
