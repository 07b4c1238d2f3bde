// The checked descriptions of the four operations.
#pragma once

#include <array>

#include "reduce/recipe.hpp"
#include "runtime/length.hpp"
#include "runtime/queue.hpp"
#include "runtime/tensor.hpp"

namespace gpuprim::reduce {

// A position in a reduction is one offset for each tensor, in this order. Without weights, only the first three exist.
inline constexpr int kInput = 0;
inline constexpr int kFirst = 1;  // Along reduced axes: the index that argmin and argmax report, or softmax's output.
inline constexpr int kSecond = 2;
inline constexpr int kWeights = 3;
inline constexpr int kWeightedSums = kWeights + GPUPRIM_MAX_WEIGHTS;
inline constexpr int kPlainTensors = kWeights;
inline constexpr int kAllTensors = kWeightedSums + GPUPRIM_MAX_WEIGHTS;

template <int kTensors>
struct Offsets {
  int64_t of[kTensors] = {};
};

template <int kTensors>
struct Axis {
  int64_t size = 1;
  int64_t strides[kTensors] = {};

  GPUPRIM_HOST_DEVICE Offsets<kTensors> at(int64_t index, Offsets<kTensors> from = {}) const {
    for (int tensor = 0; tensor < kTensors; ++tensor) from.of[tensor] += index * strides[tensor];
    return from;
  }
};

// gpuprim_reduce and gpuprim_rescaled_reduce.
struct DenseProblem {
  Recipe recipe;
  int rank = 0;
  std::array<Axis<kAllTensors>, GPUPRIM_MAX_RANK> axes;
  uint32_t reduced = 0;  // One bit per axis.
  Length length{};

  bool reduces(int axis) const { return (reduced >> axis & 1) != 0; }
};

struct SegmentedProblem {
  Recipe recipe;
  int64_t items = 0;
  Axis<kPlainTensors> segments;  // With the outputs' strides.
  const void* offsets = nullptr;
  Dtype offsets_dtype = Dtype::kNone;
  int64_t item_stride = 1;
};

struct SoftmaxMode {
  bool logarithm = false;
  bool zero_masked = false;
};

struct SoftmaxProblem {
  DenseProblem rows;  // The rescaled reduction of one axis, whose `first` is the whole output.
  SoftmaxMode mode;
};

DenseProblem check_problem(Queue& queue, const gpuprim_reduce_args& args);
DenseProblem check_problem(Queue& queue, const gpuprim_rescaled_reduce_args& args);
SegmentedProblem check_problem(Queue& queue, const gpuprim_segmented_reduce_args& args);
SoftmaxProblem check_problem(Queue& queue, const gpuprim_softmax_args& args);

}  // namespace gpuprim::reduce
