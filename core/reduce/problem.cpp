#include "reduce/problem.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <span>

namespace gpuprim::reduce {
namespace {

constexpr std::array<const char*, GPUPRIM_MAX_WEIGHTS> kWeightNames{"weights[0]", "weights[1]", "weights[2]",
                                                                    "weights[3]"};
constexpr std::array<const char*, GPUPRIM_MAX_WEIGHTS> kWeightedSumNames{"weighted_sums[0]", "weighted_sums[1]",
                                                                         "weighted_sums[2]", "weighted_sums[3]"};

bool is_any_of(Operator op, std::initializer_list<Operator> choices) {
  return std::ranges::find(choices, op) != choices.end();
}

bool is_signed_integer(Dtype dtype) {
  return dtype == Dtype::kI8 || dtype == Dtype::kI16 || dtype == Dtype::kI32 || dtype == Dtype::kI64;
}

void require_floating(const Tensor& tensor) {
  tensor.require_dtype({Dtype::kF16, Dtype::kBf16, Dtype::kF32, Dtype::kF64});
}

void require_wide_integer(const Tensor& tensor) {
  tensor.require_dtype({Dtype::kI32, Dtype::kU32, Dtype::kI64, Dtype::kU64});
}

void require_counter(const Tensor& output, int64_t largest) {
  require_wide_integer(output);
  const int64_t limit = output.dtype == Dtype::kI32 ? INT32_MAX : UINT32_MAX;
  require(size_of(output.dtype) == 8 || largest <= limit, output.name, ".dtype is ", output.dtype,
          ", which cannot hold ", largest, "; use i64");
}

// For a result that is one of the input's elements.
void require_holds_element(const Tensor& output, const Tensor& input) {
  if (is_floating(input.dtype)) {
    require_floating(output);
  } else {
    output.require_dtype({input.dtype});
  }
}

void require_same_shape(const Tensor& tensor, const Tensor& model) {
  require(tensor.rank == model.rank && tensor.shape == model.shape, tensor, " must have the shape of ", model);
}

void require_unused(uint32_t reserved) { require(reserved == 0, "args.reserved is ", reserved, "; it must be 0"); }

Target target_of(const Tensor& output) { return {output.present() ? output.data() : nullptr, output.dtype}; }

Recipe start_recipe(Operator op, uint32_t flags, const Tensor& input, const Tensor& first, const Tensor& second) {
  require_known_flags("args", flags, GPUPRIM_REDUCE_SKIP_NAN | GPUPRIM_REDUCE_ACCUMULATE);
  return {.op = op,
          .dtype = input.dtype,
          .skip_nan = (flags & GPUPRIM_REDUCE_SKIP_NAN) != 0 && is_floating(input.dtype),
          .accumulate = (flags & GPUPRIM_REDUCE_ACCUMULATE) != 0,
          .input = input.data(),
          .first = target_of(first),
          .second = target_of(second),
          .sign_bit = is_signed_integer(input.dtype) ? uint64_t{1} << (8 * size_of(input.dtype) - 1) : 0};
}

// `most_items` is the most that one output can combine.
void check_result_types(const Recipe& recipe, const Tensor& input, const Tensor& output, const Tensor& second,
                        int64_t most_items) {
  if (recipe.family() == Family::kArg) {
    require_counter(output, most_items - 1);
    if (second.present()) require_holds_element(second, input);
  } else if (recipe.family() == Family::kRange) {
    require_holds_element(output, input);
    if (second.present()) require_holds_element(second, input);
  } else if (recipe.op == Operator::kCountNonzero) {
    require_counter(output, most_items);
  } else if (recipe.family() == Family::kTotal && !is_floating(input.dtype)) {
    require_wide_integer(output);
  } else {
    require_floating(output);
    if (second.present()) require_floating(second);
  }
}

// What gpuprim_reduce and gpuprim_segmented_reduce have in common.
template <class Args>
Recipe check_recipe(const Args& args, const Tensor& input, const Tensor& output, const Tensor& second,
                    int64_t most_items) {
  require(args.op >= GPUPRIM_OP_SUM && args.op <= GPUPRIM_OP_MEAN_VARIANCE, "args.op is ", args.op,
          "; set it to a GPUPRIM_OP_* constant");
  const auto op = static_cast<Operator>(args.op);
  Recipe recipe = start_recipe(op, args.flags, input, output, second);
  recipe.correction = args.correction;

  const bool is_arg = recipe.family() == Family::kArg;
  const bool is_variance = is_any_of(op, {Operator::kVariance, Operator::kMeanVariance});
  const bool is_pair = is_any_of(op, {Operator::kMinMax, Operator::kMeanVariance});
  require(second.present() || !is_pair, "second is left out, but op ", args.op, " has two results; give it");
  require(!second.present() || is_pair || is_arg, second, " is given, but op ", args.op,
          " has one result; leave it out");
  require(!recipe.accumulate || !(is_arg || is_variance || op == Operator::kMean),
          "args.flags has GPUPRIM_REDUCE_ACCUMULATE, but the result of op ", args.op,
          " cannot be combined with more data; clear the flag");
  require(is_variance || args.correction == 0, "args.correction is ", args.correction, ", but op ", args.op,
          " is not a variance; set it to 0");
  require(std::isfinite(args.correction) && args.correction >= 0, "args.correction is ", args.correction,
          "; it must be finite and at least 0");
  check_result_types(recipe, input, output, second, most_items);
  recipe.direct =
      recipe.family() == Family::kTotal && op != Operator::kMean && output.dtype == Dtype::kF32 && !recipe.accumulate;
  return recipe;
}

void check_memory(Queue& queue, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  for (const Tensor& input : inputs) queue.check_memory({input});
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].present()) continue;
    queue.check_memory({outputs[i]});
    for (const Tensor& input : inputs) require_separate_output(outputs[i], {input});
    for (const Tensor& earlier : outputs.first(i)) require_separate_output(outputs[i], {earlier});
  }
}

// Strides that never step are zeroed, since nothing has checked them against overflow.
void place(DenseProblem& problem, int slot, const Tensor& tensor) {
  for (int axis = 0; axis < problem.rank; ++axis) {
    problem.axes[axis].strides[slot] = tensor.shape[axis] > 1 && !tensor.empty() ? tensor.strides[axis] : 0;
  }
}

// Gives an output the input's rank, with a size of 1 along the reduced axes.
void place_result(DenseProblem& problem, int slot, const Tensor& output, const Tensor& input) {
  if (!output.present()) return;
  const int kept = problem.rank - std::popcount(problem.reduced);
  if (kept == 0 && output.elements == 1) return;
  Tensor expanded = output;
  bool matches = output.rank == problem.rank || output.rank == kept;
  for (int axis = 0, next = 0; axis < problem.rank; ++axis) {
    const bool left_out = problem.reduces(axis) && output.rank != problem.rank;
    expanded.shape[axis] = left_out ? 1 : output.shape[next];
    expanded.strides[axis] = left_out ? 0 : output.strides[next++];
    matches = matches && expanded.shape[axis] == (problem.reduces(axis) ? 1 : input.shape[axis]);
  }
  require(matches, output, " must have the shape of ", input, " with the reduced axes, ", Hex{problem.reduced},
          ", left out or of size 1");
  place(problem, slot, expanded);
}

DenseProblem start_problem(const Tensor& input, uint32_t axes, const Tensor& length) {
  const uint32_t all_axes = (1U << input.rank) - 1;
  require((axes & ~all_axes) == 0, "args.axes is ", Hex{axes}, ", but ", input, " has only ", input.rank,
          " axes; set bit i for axis i");
  require(input.rank > 0 || !length.present(), "length is given, but ", input, " has no leading axis; leave it out");
  DenseProblem problem{
      .rank = input.rank, .reduced = axes == 0 ? all_axes : axes, .length = Length::of(length, input.shape[0])};
  for (int axis = 0; axis < input.rank; ++axis) problem.axes[axis].size = input.shape[axis];
  place(problem, kInput, input);
  return problem;
}

int64_t items_per_output(const DenseProblem& problem) {
  int64_t items = 1;
  for (int axis = 0; axis < problem.rank; ++axis) items *= problem.reduces(axis) ? problem.axes[axis].size : 1;
  return items;
}

// The index of an item is its row-major position among the reduced axes.
void place_indices(DenseProblem& problem) {
  int64_t stride = 1;
  for (int axis = problem.rank - 1; axis >= 0; --axis) {
    if (!problem.reduces(axis)) continue;
    problem.axes[axis].strides[kFirst] = stride;
    stride *= problem.axes[axis].size;
  }
}

void add_weight(DenseProblem& problem, const Tensor& x, const Tensor& weight, const Tensor& sum) {
  require(weight.present() == sum.present(), weight.name, " and ", sum.name, " go together; give both or neither");
  if (!weight.present()) return;
  Weights& weights = problem.recipe.weights;
  require_same_shape(weight, x);
  require_floating(sum);
  if (weights.count > 0) {
    weight.require_dtype({weights.dtype});
  } else if (size_of(x.dtype) == 2) {
    weight.require_dtype({x.dtype, Dtype::kF32});
  } else {
    weight.require_dtype({x.dtype});
  }
  const int slot = weights.count++;
  weights.dtype = weight.dtype;
  weights.data[slot] = weight.data();
  weights.sums[slot] = target_of(sum);
  place(problem, kWeights + slot, weight);
  place_result(problem, kWeightedSums + slot, sum, x);
}

int64_t stride_of(const Tensor& vector) { return vector.shape[0] > 1 ? vector.strides[0] : 1; }

}  // namespace

DenseProblem check_problem(Queue& queue, const gpuprim_reduce_args& args) {
  const std::array inputs{Tensor::required("input", args.input), Tensor::optional("length", args.length)};
  const std::array outputs{Tensor::required("output", args.output), Tensor::optional("second", args.second)};
  const auto& [input, length] = inputs;
  const auto& [output, second] = outputs;
  DenseProblem problem = start_problem(input, args.axes, length);
  problem.recipe = check_recipe(args, input, output, second, items_per_output(problem));
  place_result(problem, kFirst, output, input);
  place_result(problem, kSecond, second, input);
  if (problem.recipe.family() == Family::kArg) place_indices(problem);
  check_memory(queue, inputs, outputs);
  return problem;
}

DenseProblem check_problem(Queue& queue, const gpuprim_rescaled_reduce_args& args) {
  std::array<Tensor, 2 + GPUPRIM_MAX_WEIGHTS> inputs{Tensor::required("x", args.x),
                                                     Tensor::optional("length", args.length)};
  std::array<Tensor, 2 + GPUPRIM_MAX_WEIGHTS> outputs{Tensor::required("anchor", args.anchor),
                                                      Tensor::optional("sum", args.sum)};
  const Tensor& x = inputs[0];
  const Tensor& anchor = outputs[0];
  const Tensor& sum = outputs[1];
  require_unused(args.reserved);
  require_floating(x);
  // A rounded anchor would no longer be the one that the sums are relative to.
  require_floating(anchor);
  require(anchor.dtype == x.dtype || size_of(anchor.dtype) > size_of(x.dtype), "anchor.dtype is ", anchor.dtype,
          ", which cannot hold every ", x.dtype, " exactly; use the dtype of x or a wider one");
  if (sum.present()) require_floating(sum);
  require(args.base == 0 || (std::isfinite(args.base) && args.base > 1), "args.base is ", args.base,
          "; it must be finite and above 1, or 0 for e");

  DenseProblem problem = start_problem(x, args.axes, inputs[1]);
  problem.recipe = start_recipe(Operator::kRescaled, args.flags, x, anchor, sum);
  if (args.base != 0) problem.recipe.log2_base = {std::log2(args.base)};
  place_result(problem, kFirst, anchor, x);
  place_result(problem, kSecond, sum, x);
  for (int j = 0; j < GPUPRIM_MAX_WEIGHTS; ++j) {
    inputs[2 + j] = Tensor::optional(kWeightNames[j], args.weights[j]);
    outputs[2 + j] = Tensor::optional(kWeightedSumNames[j], args.weighted_sums[j]);
    add_weight(problem, x, inputs[2 + j], outputs[2 + j]);
  }
  check_memory(queue, inputs, outputs);
  return problem;
}

SegmentedProblem check_problem(Queue& queue, const gpuprim_segmented_reduce_args& args) {
  const std::array inputs{Tensor::required("input", args.input), Tensor::required("offsets", args.offsets)};
  const std::array outputs{Tensor::required("output", args.output), Tensor::optional("second", args.second)};
  const auto& [input, offsets] = inputs;
  const auto& [output, second] = outputs;
  require_unused(args.reserved);
  input.require_rank(1);
  offsets.require_rank(1);
  offsets.require_contiguous();
  require_wide_integer(offsets);
  const int64_t segments = std::max<int64_t>(offsets.elements - 1, 0);
  for (const Tensor& result : outputs) {
    require(!result.present() || (result.rank == 1 && result.elements == segments), result, " must be a vector of ",
            segments, ", one fewer than ", offsets);
  }
  const Recipe recipe = check_recipe(args, input, output, second, input.elements);
  check_memory(queue, inputs, outputs);
  return {.recipe = recipe,
          .items = input.elements,
          .segments = {segments, {0, stride_of(output), stride_of(second)}},
          .offsets = offsets.data(),
          .offsets_dtype = offsets.dtype,
          .item_stride = stride_of(input)};
}

SoftmaxProblem check_problem(Queue& queue, const gpuprim_softmax_args& args) {
  const Tensor input = Tensor::required("input", args.input);
  const Tensor length = Tensor::optional("length", args.length);
  const Tensor output = Tensor::required("output", args.output);
  require_known_flags("args", args.flags,
                      GPUPRIM_SOFTMAX_LOG | GPUPRIM_SOFTMAX_SCALE_GIVEN | GPUPRIM_SOFTMAX_ZERO_MASKED);
  require_unused(args.reserved);
  require_floating(input);
  require_floating(output);
  require_same_shape(output, input);
  require(input.rank > 0, input, " has no axis to normalise; give it rank 1");
  require(std::popcount(args.axes) <= 1, "args.axes is ", Hex{args.axes}, "; set one bit, or none for the last axis");
  const bool scaled = (args.flags & GPUPRIM_SOFTMAX_SCALE_GIVEN) != 0;
  require(scaled || args.scale == 0, "args.scale is ", args.scale,
          " but GPUPRIM_SOFTMAX_SCALE_GIVEN is not set; set the flag, or zero the field");
  require(std::abs(args.scale) <= std::numeric_limits<float>::max(), "args.scale is ", args.scale,
          "; it must be finite as an f32");

  DenseProblem rows = start_problem(input, args.axes == 0 ? 1U << (input.rank - 1) : args.axes, length);
  rows.recipe = start_recipe(Operator::kRescaled, 0, input, output, {});
  if (scaled) rows.recipe.scale = {args.scale};
  place(rows, kFirst, output);
  queue.check_memory({input, length, output});
  require_separate_output(output, {length});
  if (!output.same_view_as(input)) require_separate_output(output, {input});
  // The other axes of an empty tensor may be vast, and there is nothing to write for any of their rows.
  if (input.empty()) rows = {.recipe = rows.recipe, .rank = 1, .axes = {{{.size = 0}}}, .reduced = 1};
  return {rows,
          {.logarithm = (args.flags & GPUPRIM_SOFTMAX_LOG) != 0,
           .zero_masked = (args.flags & GPUPRIM_SOFTMAX_ZERO_MASKED) != 0}};
}

}  // namespace gpuprim::reduce
