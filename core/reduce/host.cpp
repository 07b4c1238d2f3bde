#include "reduce/host.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include "reduce/layout.hpp"
#include "runtime/element.hpp"

namespace gpuprim::reduce {
namespace {

// Holds every element of every dtype exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

using Position = Offsets<kAllTensors>;

constexpr Number kInfinity = std::numeric_limits<Number>::infinity();
constexpr Number kNan = std::numeric_limits<Number>::quiet_NaN();

Number load(Dtype dtype, const void* array, int64_t at) {
  if (dtype == Dtype::kI64) return static_cast<Number>(static_cast<const int64_t*>(array)[at]);
  if (dtype == Dtype::kU64) return static_cast<Number>(static_cast<const uint64_t*>(array)[at]);
  return load_as_double(dtype, array, at);
}

Number load(const Target& target, int64_t at) { return load(target.dtype, target.data, at); }

// An integer modulo 2^64.
uint64_t wrapped(Number integer) {
  return integer < 0 ? static_cast<uint64_t>(static_cast<int64_t>(integer)) : static_cast<uint64_t>(integer);
}

// Integer outputs keep the low bits, and take an infinity for their own extreme.
void store(const Target& target, int64_t at, Number value) {
  if (target.data == nullptr) return;
  visit_dtype(target.dtype, [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      const T extreme = value > 0 ? std::numeric_limits<T>::max() : std::numeric_limits<T>::min();
      static_cast<T*>(target.data)[at] = std::isinf(value) ? extreme : static_cast<T>(wrapped(value));
    } else {
      store_rounded(target.dtype, target.data, at, static_cast<double>(value));
    }
  });
}

Number larger(Number a, Number b) { return a > b || std::isnan(a) ? a : b; }
Number smaller(Number a, Number b) { return a < b || std::isnan(a) ? a : b; }

struct Item {
  Number value;
  int64_t index;
  Position position;
};

// The items of one output, and where that output goes.
struct Row {
  const Recipe& recipe;
  int64_t size;
  std::function<Position(int64_t)> locate;
  Position output;

  template <class Visit>
  void for_each(Visit visit) const {
    for (int64_t index = 0; index < size; ++index) {
      const Position position = locate(index);
      const Number item = load(recipe.dtype, recipe.input, position.of[kInput]);
      const Number value = (recipe.reads_reals() ? static_cast<double>(item) : item) * recipe.scale.wide;
      if (!recipe.skip_nan || !std::isnan(value)) visit(Item{value, index, position});
    }
  }

  // What the output holds when accumulating, and otherwise `identity`.
  Number start(const Target& target, int slot, Number identity) const {
    return recipe.accumulate && target.data != nullptr ? load(target, output.of[slot]) : identity;
  }

  void write(Number first, Number second = 0) const {
    store(recipe.first, output.of[kFirst], first);
    store(recipe.second, output.of[kSecond], second);
  }
};

template <class Accumulator, class Convert>
void total(const Row& row, Convert convert) {
  const Operator op = row.recipe.op;
  Accumulator result = convert(row.start(row.recipe.first, kFirst, op == Operator::kProduct ? 1 : 0));
  row.for_each([&](const Item& item) {
    const Accumulator term = convert(op == Operator::kCountNonzero ? Number(item.value != 0) : item.value);
    result = op == Operator::kProduct ? result * term : result + (op == Operator::kSumOfSquares ? term * term : term);
  });
  row.write(static_cast<Number>(result));
}

void range(const Row& row) {
  const Recipe& recipe = row.recipe;
  const bool both = recipe.op == Operator::kMinMax;
  Number lowest = row.start(recipe.first, kFirst, kInfinity);
  Number highest = row.start(both ? recipe.second : recipe.first, both ? kSecond : kFirst, -kInfinity);
  row.for_each([&](const Item& item) {
    lowest = smaller(lowest, item.value);
    highest = larger(highest, item.value);
  });
  row.write(recipe.op == Operator::kMax ? highest : lowest, highest);
}

void arg(const Row& row) {
  const Number sign = row.recipe.op == Operator::kArgMax ? 1 : -1;
  int64_t index = -1;
  Number best = -kInfinity;
  row.for_each([&](const Item& item) {
    if (index >= 0 && (std::isnan(best) || sign * item.value <= best)) return;
    index = item.index;
    best = sign * item.value;
  });
  row.write(static_cast<Number>(index), sign * best);
}

void moments(const Row& row) {
  Number count = 0;
  Number sum = 0;
  row.for_each([&](const Item& item) {
    count += 1;
    sum += item.value;
  });
  const Number mean = count > 0 ? sum / count : kNan;
  Number squares = 0;
  row.for_each([&](const Item& item) { squares += (item.value - mean) * (item.value - mean); });
  const Number variance = count > row.recipe.correction ? squares / (count - row.recipe.correction) : kNan;
  row.write(row.recipe.op == Operator::kVariance ? variance : mean, variance);
}

// base^(value - anchor). A masked value gives 0 and +inf gives +inf, even against an anchor of the same.
Number factor(const Recipe& recipe, Number value, Number anchor) {
  if (std::isinf(value) && !std::isnan(anchor)) return value < 0 ? 0 : kInfinity;
  return std::exp2(static_cast<double>((value - anchor) * recipe.log2_base.wide));
}

struct Anchored {
  Number anchor;
  Number decay;  // What sums relative to the earlier anchor must be multiplied by.
  Number sum;    // Of this row's items alone.
};

Anchored anchored(const Row& row, Number earlier_anchor) {
  Number anchor = earlier_anchor;
  row.for_each([&](const Item& item) { anchor = larger(anchor, item.value); });
  Number sum = 0;
  row.for_each([&](const Item& item) { sum += factor(row.recipe, item.value, anchor); });
  return {anchor, factor(row.recipe, earlier_anchor, anchor), sum};
}

void rescaled(const Row& row) {
  const Recipe& recipe = row.recipe;
  const Anchored state = anchored(row, row.start(recipe.first, kFirst, -kInfinity));
  const Weights& weights = recipe.weights;
  for (int j = 0; j < weights.count; ++j) {
    Number sum = row.start(weights.sums[j], kWeightedSums + j, 0) * state.decay;
    row.for_each([&](const Item& item) {
      if (item.value == -kInfinity) return;
      const Number weight = load(weights.dtype, weights.data[j], item.position.of[kWeights + j]);
      sum += weight * factor(recipe, item.value, state.anchor);
    });
    store(weights.sums[j], row.output.of[kWeightedSums + j], sum);
  }
  // An earlier logsumexp is a state whose sum is 1.
  const Number sum = row.start(recipe.second, kSecond, 1) * state.decay + state.sum;
  row.write(recipe.op == Operator::kLogSumExp ? state.anchor + std::log(sum) : state.anchor, sum);
}

void reduce_row(const Row& row) {
  const Recipe& recipe = row.recipe;
  if (recipe.family() == Family::kRange) {
    range(row);
  } else if (recipe.family() == Family::kArg) {
    arg(row);
  } else if (recipe.family() == Family::kMoments || recipe.op == Operator::kMean) {
    moments(row);
  } else if (recipe.family() != Family::kTotal) {
    rescaled(row);
  } else if (is_floating(recipe.first.dtype)) {
    total<Number>(row, std::identity{});
  } else {
    total<uint64_t>(row, wrapped);
  }
}

// In the caller's order of axes, so that the oracle shares nothing with arrange().
template <class Visit>
void for_each_row(const DenseProblem& problem, FaultWord faults, Visit visit) {
  std::array<Axes<kAllTensors>, 2> groups{{{.count = 0}, {.count = 0}}};
  std::array<int64_t, 2> sizes{1, 1};
  for (int axis = problem.rank - 1; axis >= 0; --axis) {
    const size_t group = problem.reduces(axis) ? 1 : 0;
    groups[group].axes[groups[group].count++] = problem.axes[axis];
    sizes[group] *= axis == 0 ? problem.length.read(faults) : problem.axes[axis].size;
  }
  for (int64_t output = 0; output < sizes[0]; ++output) {
    const Position start = groups[0].locate(output);
    const auto locate = [&](int64_t index) {
      Position position = groups[1].locate(index);
      for (int tensor = 0; tensor < kAllTensors; ++tensor) position.of[tensor] += start.of[tensor];
      return position;
    };
    visit(Row{problem.recipe, sizes[1], locate, start});
  }
}

}  // namespace

void reduce_on_host(const DenseProblem& problem, FaultWord faults) { for_each_row(problem, faults, reduce_row); }

void segmented_reduce_on_host(const SegmentedProblem& problem, FaultWord faults) {
  const auto offset = [&](int64_t at) { return load(problem.offsets_dtype, problem.offsets, at); };
  for (int64_t at = 0; problem.segments.size > 0 && at <= problem.segments.size; ++at) {
    if (offset(at) < (at == 0 ? 0 : offset(at - 1)) || offset(at) > static_cast<Number>(problem.items)) {
      faults.raise(Fault::kBadOffsets, at);
      return;
    }
  }
  for (int64_t segment = 0; segment < problem.segments.size; ++segment) {
    const auto begin = static_cast<int64_t>(offset(segment));
    const Offsets<kPlainTensors> output = problem.segments.at(segment);
    reduce_row({.recipe = problem.recipe,
                .size = static_cast<int64_t>(offset(segment + 1)) - begin,
                .locate = [&](int64_t index) { return Position{{(begin + index) * problem.item_stride}}; },
                .output = {{0, output.of[kFirst], output.of[kSecond]}}});
  }
}

void softmax_on_host(const SoftmaxProblem& problem, FaultWord faults) {
  const SoftmaxMode mode = problem.mode;
  for_each_row(problem.rows, faults, [&](const Row& row) {
    const Anchored state = anchored(row, -kInfinity);
    const Number undefined = mode.zero_masked && state.anchor == -kInfinity ? -kInfinity : kNan;
    row.for_each([&](const Item& item) {
      const Number logarithm =
          std::isfinite(state.anchor) ? item.value - state.anchor - std::log(state.sum) : undefined;
      store(row.recipe.first, item.position.of[kFirst], mode.logarithm ? logarithm : std::exp(logarithm));
    });
  });
}

}  // namespace gpuprim::reduce
