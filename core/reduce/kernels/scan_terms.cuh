// What the segment scan keeps for each item: a small form of an operator's state. ScanTerms has:
//   Term                              the result of the items that one lane has seen
//   Carry                             the same for several lanes; a Term converts to it
//   make(op, terms, values, first)    gives each item its own term; `first` is the position of the first
//   with_merge(op, visit)             passes `visit` a merge of terms or carries that need not test the operator
//   state_of(op, carry, index_base)   where an item's index is its position plus `index_base`
#pragma once

#include "reduce/kernels/operators.cuh"
#include "reduce/kernels/rescaled.cuh"

namespace gpuprim::reduce {

template <class Op>
struct ScanTerms;

template <class Op, class Value, int kCount>
__device__ void replace_skipped(const Op& op, Value (&values)[kCount], Value neutral) {
  if (!op.recipe.skip_nan) return;
#pragma unroll
  for (Value& value : values) value = is_nan(value) ? neutral : value;
}

template <class Value>
struct ScanTerms<Total<Value>> {
  using Op = Total<Value>;
  using Carry = typename Op::State;
  using Term = std::conditional_t<Op::kInteger, Carry, Value>;

  template <int kCount>
  __device__ static void make(const Op& op, Term (&terms)[kCount], Value (&values)[kCount], int) {
    replace_skipped(op, values, op.padding(values, 0));
#pragma unroll
    for (int i = 0; i < kCount; ++i) terms[i] = op.number(values[i]);
    if (op.recipe.op == Operator::kSumOfSquares) {
#pragma unroll
      for (Term& term : terms) term *= term;
    } else if (op.recipe.op == Operator::kCountNonzero) {
#pragma unroll
      for (Term& term : terms) term = term != 0 ? 1 : 0;
    }
  }

  template <class Visit>
  __device__ static void with_merge(const Op& op, Visit visit) {
    if (op.multiplies()) {
      visit([](auto a, auto b) { return a * b; });
    } else {
      visit([](auto a, auto b) { return a + b; });
    }
  }

  __device__ static Carry state_of(const Op&, Carry carry, int64_t) { return carry; }
};

// The minimum or the maximum, not both.
template <class Value>
struct ScanTerms<Range<Value>> {
  using Op = Range<Value>;
  using Term = Value;
  using Carry = Value;

  template <int kCount>
  __device__ static void make(const Op& op, Term (&terms)[kCount], Value (&values)[kCount], int) {
    replace_skipped(op, values, op.recipe.op == Operator::kMin ? kHighest<Value> : kLowest<Value>);
    memcpy(terms, values, sizeof(terms));
  }

  template <class Visit>
  __device__ static void with_merge(const Op& op, Visit visit) {
    if (op.recipe.op == Operator::kMin) {
      visit([](Value a, Value b) { return smaller(a, b); });
    } else {
      visit([](Value a, Value b) { return larger(a, b); });
    }
  }

  __device__ static typename Op::State state_of(const Op&, Carry carry, int64_t) { return {carry, carry}; }
};

template <class Value>
struct ScanTerms<Arg<Value>> {
  using Op = Arg<Value>;
  struct alignas(8) Term {
    Value key;
    int position;
  };
  using Carry = Term;

  template <int kCount>
  __device__ static void make(const Op& op, Term (&terms)[kCount], Value (&values)[kCount], int first) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) terms[i] = {op.ordered(values[i]), first + i};
  }

  // A NaN that is to be skipped loses to everything, so it is left only where there was nothing else.
  template <class Visit>
  __device__ static void with_merge(const Op& op, Visit visit) {
    const auto choose = [](Term a, Term b, int take_b) {
      return Term{take_b != 0 ? b.key : a.key, take_b != 0 ? b.position : a.position};
    };
    if (!std::is_integral_v<Value> && op.recipe.skip_nan) {
      visit([=](Term a, Term b) { return choose(a, b, int{b.key > a.key} | int{is_nan(a.key)}); });
    } else {
      visit([=](Term a, Term b) { return choose(a, b, Op::ahead(b.key, a.key)); });
    }
  }

  __device__ static typename Op::State state_of(const Op& op, Carry carry, int64_t index_base) {
    if (op.recipe.skip_nan && is_nan(carry.key)) return op.identity();
    return {static_cast<uint64_t>(index_base + carry.position), carry.key};
  }
};

// Without skipped NaNs.
template <>
struct ScanTerms<Moments<float>> {
  using Op = Moments<float>;
  using Carry = Op::State;
  struct alignas(16) Term {
    Op::Batch batch;

    __device__ explicit operator Carry() const { return batch.state(); }
  };

  template <int kCount>
  __device__ static void make(const Op&, Term (&terms)[kCount], float (&values)[kCount], int) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const float centre = Op::Batch::centre_for(values[i]);
      const float distance = values[i] - centre;
      terms[i] = {{1, centre, distance, distance * distance}};
    }
  }

  template <class Visit>
  __device__ static void with_merge(const Op& op, Visit visit) {
    visit([&]<class Either>(Either a, Either b) {
      if constexpr (std::is_same_v<Either, Term>) {  // Then b is a single item.
        const auto [count, centre, sum, squares] = a.batch;
        const float distance = b.batch.centre + b.batch.sum - centre;
        return Term{{count + 1, centre, sum + distance, squares + distance * distance}};
      } else {
        return op(a, b);
      }
    });
  }

  __device__ static Carry state_of(const Op&, Carry carry, int64_t) { return carry; }
};

template <>
struct ScanTerms<Rescaled<float>> {
  using Op = Rescaled<float>;
  using Term = Op::State;
  using Carry = Term;

  template <int kCount>
  __device__ static void make(const Op& op, Term (&terms)[kCount], float (&values)[kCount], int) {
    replace_skipped(op, values, kLowest<float>);
#pragma unroll
    for (int i = 0; i < kCount; ++i) terms[i] = {values[i], {1}};
  }

  template <class Visit>
  __device__ static void with_merge(const Op& op, Visit visit) {
    visit(op);
  }

  __device__ static Carry state_of(const Op&, Carry carry, int64_t) { return carry; }
};

}  // namespace gpuprim::reduce
