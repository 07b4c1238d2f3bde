// A random valid call of each operation.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "abuse/calls/builder.hpp"

namespace gpuprim::test {
namespace {

bool is_real(gpuprim_dtype dtype) { return dtype >= GPUPRIM_DTYPE_F16; }
bool is_signed(gpuprim_dtype integer) { return integer % 2 == 0; }

Integers with_leading(int64_t size, Integers shape) {
  shape.insert(shape.begin(), size);
  return shape;
}

int64_t volume(const Integers& shape) {
  return std::max<int64_t>(std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies()), 1);
}

gpuprim_gemm_args draw_gemm(CallBuilder& make) {
  const auto dtype = [&] {
    return static_cast<gpuprim_dtype>(make.dice.between(GPUPRIM_DTYPE_F16, GPUPRIM_DTYPE_F32));
  };
  const bool batched = make.dice.one_in(5);
  const bool grouped = !batched && make.dice.one_in(4);
  const int64_t count = batched || grouped ? make.dice.between(1, 6) : 1;
  const int64_t room = make.most_elements / count;
  const Integers face = make.shape(2, room / 2);
  const int64_t m = face[0];
  const int64_t n = face[1];
  const int64_t k = make.size(std::min(room / std::max<int64_t>({m, n, 1}), 32 * room / volume(face)));
  const auto matrices = [&](bool several, const Integers& shape) {
    return several ? with_leading(count, shape) : shape;
  };

  gpuprim_gemm_args args{};
  args.a = make.tensor(dtype(), matrices(batched, {m, k}), Layout::kBroadcast);
  args.b = make.tensor(args.a.dtype, matrices(batched || grouped, {k, n}), Layout::kBroadcast);
  args.d = make.tensor(dtype(), matrices(batched, face), Layout::kStrided);
  args.flags = make.maybe(GPUPRIM_GEMM_ALPHA_GIVEN);
  if (args.flags != 0) args.alpha = make.dice.pick({0.0F, -1.0F, 0.5F, 2.0F});
  if (make.dice.one_in(3)) {
    args.beta = make.dice.pick({1.0F, -2.0F});
    args.c = make.dice.one_in(2) ? args.d : make.tensor(args.d.dtype, matrices(batched, face), Layout::kBroadcast);
  }
  if (make.dice.one_in(3)) {
    args.bias = make.tensor(make.dice.pick({args.d.dtype, GPUPRIM_DTYPE_F32}),
                            matrices(grouped && make.dice.one_in(2), {n}), Layout::kBroadcast);
  }
  if (make.dice.one_in(3)) args.activation = make.dice.between(GPUPRIM_ACTIVATION_RELU, GPUPRIM_ACTIVATION_SILU);
  if (args.activation > GPUPRIM_ACTIVATION_RELU) make.allow_error(1e-3);
  if (grouped) args.group_offsets = make.vector_of(make.index_dtype(), make.offsets(count, m));
  args.length = make.length(m);
  return args;
}

gpuprim_tile_copy_args draw_tile_copy(CallBuilder& make) {
  const Integers source = make.shape(make.dice.between(1, 5), make.most_elements / 2);
  gpuprim_tile_copy_args args{};
  Integers window = source;
  for (size_t axis = 0; axis < source.size(); ++axis) {
    if (make.dice.one_in(2)) continue;
    window[axis] = make.size(source[axis] + (source[axis] / 4));
    args.origin[axis] = make.dice.between(-2, std::max<int64_t>(source[axis] - window[axis], 0) + 2);
  }
  args.source = make.tensor(make.any_dtype(), source, Layout::kBroadcast);
  args.destination = make.tensor(args.source.dtype, window, Layout::kStrided);
  return args;
}

Integers draw_row(CallBuilder& make) { return make.shape(make.dice.between(0, 2), make.most_elements / 16); }

gpuprim_compact_args draw_compact(CallBuilder& make) {
  const bool with_values = !make.dice.one_in(3);
  const Integers row = with_values && make.dice.one_in(2) ? draw_row(make) : Integers{};
  const int64_t items = make.size(make.most_elements / volume(row));

  gpuprim_compact_args args{};
  args.flags = make.maybe(GPUPRIM_COMPACT_INVERT);
  args.flags |= make.maybe(GPUPRIM_COMPACT_APPEND);
  args.flags |= make.maybe(GPUPRIM_COMPACT_TRUNCATE);
  args.select = make.dice.between(GPUPRIM_SELECT_FLAGS, GPUPRIM_SELECT_ANY_BITS);
  if (args.select == GPUPRIM_SELECT_BITS) {
    args.bit_offset = items != 0 ? make.dice.between(0, 70) : 0;
    args.bit_count = items;
    args.keys = make.tensor(GPUPRIM_DTYPE_U8, {(args.bit_offset + items + 7) / 8}, Layout::kDense);
  } else if (args.select == GPUPRIM_SELECT_FLAGS) {
    args.keys = make.tensor(GPUPRIM_DTYPE_U8, {items}, Layout::kBroadcast);
  } else {
    const gpuprim_dtype dtype = args.select == GPUPRIM_SELECT_ANY_BITS ? make.index_dtype() : make.any_dtype();
    args.keys = make.tensor(dtype, {items}, Layout::kBroadcast);
    args.comparand = {.dtype = GPUPRIM_DTYPE_I64, .integer = make.dice.between(-4, 4)};
    if (args.select == GPUPRIM_SELECT_IN_RANGE) args.upper = {.dtype = GPUPRIM_DTYPE_F64, .real = 1.5};
  }

  const int64_t start = make.dice.between(0, 9);
  const int64_t capacity = (args.flags & GPUPRIM_COMPACT_TRUNCATE) != 0 ? make.size(items) : start + items;
  if (with_values) {
    args.values = make.tensor(make.any_dtype(), with_leading(items, row), Layout::kDenseRows);
    args.out_values = make.tensor(args.values.dtype, with_leading(capacity, row), Layout::kDenseRows);
  }
  if (!make.dice.one_in(3)) {
    args.out_indices = make.tensor(make.index_dtype(), {capacity}, Layout::kDense);
    args.index_base = make.maybe(1000);
  }
  args.count = make.vector_of(GPUPRIM_DTYPE_I64, {start});
  args.length = make.length(items);
  return args;
}

// Below `limit`, with a few of -1 if the dtype has it.
gpuprim_tensor draw_indices(CallBuilder& make, gpuprim_dtype dtype, int64_t count, int64_t limit) {
  const int64_t lowest = is_signed(dtype) ? -1 : 0;
  const int most_shift = make.dice.pick({0, 0, 10});
  Integers indices(count);
  for (int64_t& index : indices) {
    const int64_t any = make.dice.between(lowest, limit - 1);
    index = any >> make.dice.between(0, most_shift);
  }
  return make.vector_of(dtype, indices);
}

gpuprim_partition_args draw_partition(CallBuilder& make) {
  const int64_t items = make.size(make.most_elements);
  const int64_t buckets = make.size(make.most_elements / 8) + 1;
  const auto dtype = static_cast<gpuprim_dtype>(make.dice.between(GPUPRIM_DTYPE_U8, GPUPRIM_DTYPE_I64));
  gpuprim_partition_args args{};
  args.keys = draw_indices(make, dtype, items, buckets);
  args.length = make.length(items);
  args.out_indices = make.tensor(make.index_dtype(), {items}, Layout::kDense);
  args.out_offsets = make.tensor(make.index_dtype(), {buckets + 1}, Layout::kDense);
  return args;
}

gpuprim_scan_args draw_scan(CallBuilder& make) {
  const int64_t items = make.size(make.most_elements);
  gpuprim_scan_args args{.flags = make.maybe(GPUPRIM_SCAN_EXCLUSIVE)};
  args.input = make.tensor(make.index_dtype(), {items}, Layout::kDense);
  const int64_t sums = items + (args.flags != 0 ? make.dice.between(0, 1) : 0);
  const gpuprim_dtype dtype = make.dice.pick({args.input.dtype, GPUPRIM_DTYPE_I64});
  args.output = make.dice.one_in(4) ? args.input : make.tensor(dtype, {sums}, Layout::kDense);
  return args;
}

template <class RowArgs>
RowArgs draw_rows(CallBuilder& make) {
  const Integers row = draw_row(make);
  const int64_t table_rows = make.size(make.most_elements / volume(row)) + 1;
  RowArgs args{};
  if constexpr (std::is_same_v<RowArgs, gpuprim_scatter_args>) args.flags = make.maybe(GPUPRIM_SCATTER_UNIQUE);
  const int64_t count = make.size(args.flags != 0 ? table_rows : make.most_elements / volume(row));
  if (args.flags != 0) {
    Integers unique(table_rows);
    std::iota(unique.begin(), unique.end(), 0);
    for (int64_t& index : unique) std::swap(index, make.dice.pick(unique));
    unique.resize(count);
    args.indices = make.vector_of(make.index_dtype(), unique);
  } else {
    args.indices = draw_indices(make, make.index_dtype(), count, table_rows);
  }
  args.table = make.tensor(make.any_dtype(), with_leading(table_rows, row), Layout::kDenseRows);
  args.rows = make.tensor(args.table.dtype, with_leading(count, row), Layout::kDenseRows);
  args.length = make.length(count);
  return args;
}

// Fills in what gpuprim_reduce and gpuprim_segmented_reduce have in common.
template <class ReduceArgs>
ReduceArgs draw_reduction(CallBuilder& make, const Integers& input_shape, const Integers& output_shape) {
  ReduceArgs args{.flags = make.maybe(GPUPRIM_REDUCE_SKIP_NAN)};
  args.op = make.dice.between(GPUPRIM_OP_SUM, GPUPRIM_OP_MEAN_VARIANCE);
  const auto is = [&](std::initializer_list<int> ops) { return std::ranges::count(ops, args.op) != 0; };
  const Data data = is({GPUPRIM_OP_PRODUCT}) ? Data::kSigns : Data::kSmall;
  const gpuprim_dtype dtype = make.dice.pick({make.any_dtype(), make.real_dtype()});
  args.input = make.tensor(dtype, input_shape, Layout::kBroadcast, data);
  const auto result = [&](gpuprim_dtype type) { return make.tensor(type, output_shape, Layout::kStrided, data); };

  const bool is_arg = is({GPUPRIM_OP_ARGMIN, GPUPRIM_OP_ARGMAX});
  const bool is_moment = is({GPUPRIM_OP_MEAN, GPUPRIM_OP_VARIANCE, GPUPRIM_OP_MEAN_VARIANCE});
  const gpuprim_dtype element = is_real(dtype) ? make.real_dtype() : dtype;
  if (is_arg || is({GPUPRIM_OP_COUNT_NONZERO})) {
    args.output = result(make.index_dtype());
  } else if (is_moment || is({GPUPRIM_OP_LOGSUMEXP})) {
    args.output = result(make.real_dtype());
    make.allow_error(1e-5);
  } else {
    const bool widens = is({GPUPRIM_OP_SUM, GPUPRIM_OP_PRODUCT, GPUPRIM_OP_SUM_OF_SQUARES}) && !is_real(dtype);
    args.output = result(widens ? make.index_dtype() : element);
  }
  if (is({GPUPRIM_OP_MIN_MAX, GPUPRIM_OP_MEAN_VARIANCE})) args.second = result(args.output.dtype);
  if (is_arg && make.dice.one_in(2)) args.second = result(element);
  if (!is_arg && !is_moment) args.flags |= make.maybe(GPUPRIM_REDUCE_ACCUMULATE);
  if (is({GPUPRIM_OP_VARIANCE, GPUPRIM_OP_MEAN_VARIANCE})) args.correction = make.maybe(1);
  return args;
}

struct ReducedShape {
  explicit ReducedShape(CallBuilder& make)
      : input(make.shape(make.dice.between(1, 4), make.most_elements)),
        axes(make.dice.between(0, (1 << input.size()) - 1)) {
    const bool keeps_rank = make.dice.one_in(2);
    for (size_t axis = 0; axis < input.size(); ++axis) {
      const bool reduced = axes == 0 || (axes >> axis & 1) != 0;
      if (!reduced || keeps_rank) output.push_back(reduced ? 1 : input[axis]);
    }
  }

  Integers input;
  uint32_t axes;
  Integers output;
};

gpuprim_reduce_args draw_reduce(CallBuilder& make) {
  const ReducedShape shape(make);
  auto args = draw_reduction<gpuprim_reduce_args>(make, shape.input, shape.output);
  args.axes = shape.axes;
  args.length = make.length(shape.input[0]);
  return args;
}

gpuprim_segmented_reduce_args draw_segmented_reduce(CallBuilder& make) {
  const int64_t items = make.size(make.most_elements);
  const int64_t segments = make.size(make.most_elements / 8);
  auto args = draw_reduction<gpuprim_segmented_reduce_args>(make, {items}, {segments});
  args.offsets = make.vector_of(make.index_dtype(), make.offsets(segments, items));
  return args;
}

gpuprim_rescaled_reduce_args draw_rescaled_reduce(CallBuilder& make) {
  const ReducedShape shape(make);
  // Nothing cancels in sums of non-negative terms, so their relative error is small.
  const auto sum = [&] { return make.tensor(make.real_dtype(), shape.output, Layout::kStrided, Data::kNonNegative); };
  gpuprim_rescaled_reduce_args args{.flags = make.maybe(GPUPRIM_REDUCE_SKIP_NAN), .axes = shape.axes};
  args.x = make.tensor(make.real_dtype(), shape.input, Layout::kBroadcast);
  args.anchor = make.tensor(make.dice.pick({args.x.dtype, GPUPRIM_DTYPE_F64}), shape.output, Layout::kStrided);
  if (!make.dice.one_in(4)) args.sum = sum();
  for (int j = 0; j < GPUPRIM_MAX_WEIGHTS; ++j) {
    if (!make.dice.one_in(5)) continue;
    args.weights[j] = make.tensor(args.x.dtype, shape.input, Layout::kBroadcast, Data::kNonNegative);
    args.weighted_sums[j] = sum();
  }
  args.flags |= make.maybe(GPUPRIM_REDUCE_ACCUMULATE);
  args.base = make.maybe(2);
  args.length = make.length(shape.input[0]);
  make.allow_error(1e-7);
  return args;
}

gpuprim_softmax_args draw_softmax(CallBuilder& make) {
  const Integers shape = make.shape(make.dice.between(1, 3), make.most_elements);
  gpuprim_softmax_args args{.flags = static_cast<uint32_t>(make.dice.between(0, 7))};
  args.axes = (1U << make.dice.between(0, std::ssize(shape))) >> 1;
  args.input = make.tensor(make.real_dtype(), shape, Layout::kStrided);
  args.output = make.dice.one_in(4) ? args.input : make.tensor(make.real_dtype(), shape, Layout::kStrided);
  if ((args.flags & GPUPRIM_SOFTMAX_SCALE_GIVEN) != 0) args.scale = make.dice.pick({0.0, 0.125, -1.0});
  args.length = make.length(shape[0]);
  make.allow_error((args.flags & GPUPRIM_SOFTMAX_LOG) != 0 ? 1e-5 : 1e-7);
  return args;
}

template <auto kDraw, auto kRun>
Operation operation(const char* name, std::vector<size_t> inputs, std::vector<size_t> outputs) {
  using Struct = decltype(kDraw(std::declval<CallBuilder&>()));
  const auto draw = [](CallBuilder& make) {
    Struct drawn = kDraw(make);
    drawn.struct_size = sizeof(drawn);
    Args args(sizeof(drawn) / sizeof(uint64_t));
    std::memcpy(args.data(), &drawn, sizeof(drawn));
    return args;
  };
  const auto run = [](gpuprim_queue* queue, const void* args, gpuprim_error* error) {
    return kRun(queue, static_cast<const Struct*>(args), error);
  };
  return {name, draw, run, std::move(inputs), std::move(outputs)};
}

}  // namespace

#define AT(name, field) offsetof(gpuprim_##name##_args, field)

std::span<const Operation> operations() {
  static const std::vector<Operation> all{
      operation<draw_gemm, gpuprim_gemm>(
          "gemm", {AT(gemm, a), AT(gemm, b), AT(gemm, c), AT(gemm, bias), AT(gemm, length), AT(gemm, group_offsets)},
          {AT(gemm, d)}),
      operation<draw_tile_copy, gpuprim_tile_copy>("tile_copy", {AT(tile_copy, source)}, {AT(tile_copy, destination)}),
      operation<draw_compact, gpuprim_compact>("compact", {AT(compact, keys), AT(compact, values), AT(compact, length)},
                                               {AT(compact, out_indices), AT(compact, out_values), AT(compact, count)}),
      operation<draw_partition, gpuprim_partition>("partition", {AT(partition, keys), AT(partition, length)},
                                                   {AT(partition, out_indices), AT(partition, out_offsets)}),
      operation<draw_scan, gpuprim_scan>("scan", {AT(scan, input)}, {AT(scan, output)}),
      operation<draw_rows<gpuprim_gather_args>, gpuprim_gather>(
          "gather", {AT(gather, table), AT(gather, indices), AT(gather, length)}, {AT(gather, rows)}),
      operation<draw_rows<gpuprim_scatter_args>, gpuprim_scatter>(
          "scatter", {AT(scatter, rows), AT(scatter, indices), AT(scatter, length)}, {AT(scatter, table)}),
      operation<draw_reduce, gpuprim_reduce>("reduce", {AT(reduce, input), AT(reduce, length)},
                                             {AT(reduce, output), AT(reduce, second)}),
      operation<draw_segmented_reduce, gpuprim_segmented_reduce>(
          "segmented_reduce", {AT(segmented_reduce, input), AT(segmented_reduce, offsets)},
          {AT(segmented_reduce, output), AT(segmented_reduce, second)}),
      operation<draw_rescaled_reduce, gpuprim_rescaled_reduce>(
          "rescaled_reduce",
          {AT(rescaled_reduce, x), AT(rescaled_reduce, weights[0]), AT(rescaled_reduce, weights[1]),
           AT(rescaled_reduce, weights[2]), AT(rescaled_reduce, weights[3]), AT(rescaled_reduce, length)},
          {AT(rescaled_reduce, anchor), AT(rescaled_reduce, sum), AT(rescaled_reduce, weighted_sums[0]),
           AT(rescaled_reduce, weighted_sums[1]), AT(rescaled_reduce, weighted_sums[2]),
           AT(rescaled_reduce, weighted_sums[3])}),
      operation<draw_softmax, gpuprim_softmax>("softmax", {AT(softmax, input), AT(softmax, length)},
                                               {AT(softmax, output)}),
  };
  return all;
}

}  // namespace gpuprim::test
