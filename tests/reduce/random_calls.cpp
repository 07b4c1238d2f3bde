#include "reduce/random_calls.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace gpuprim::test::reduction {
namespace {

constexpr int64_t kMostItems = 40000;

int32_t operator_at(int turn) { return GPUPRIM_OP_SUM + turn % GPUPRIM_OP_MEAN_VARIANCE; }
gpuprim_dtype dtype_at(int turn) { return GPUPRIM_DTYPE_U8 + turn % GPUPRIM_DTYPE_F64; }
gpuprim_dtype real_at(int turn) { return GPUPRIM_DTYPE_F16 + turn % 4; }
bool is_unsigned(gpuprim_dtype dtype) { return !is_real(dtype) && dtype % 2 == GPUPRIM_DTYPE_U8; }

bool is_among(int32_t op, std::initializer_list<int32_t> ops) { return std::ranges::count(ops, op) > 0; }

bool gives_reals(int32_t op) {
  return is_among(op, {GPUPRIM_OP_MEAN, GPUPRIM_OP_VARIANCE, GPUPRIM_OP_MEAN_VARIANCE, GPUPRIM_OP_LOGSUMEXP});
}

}  // namespace

// Even on a log scale, and often at or beside a power of two.
int64_t RandomCalls::size_up_to(int64_t largest) {
  const int64_t power = int64_t{1} << below(static_cast<int64_t>(std::bit_width<uint64_t>(largest)));
  return std::clamp<int64_t>(one_in(2) ? power + below(power) : power + (one_in(2) ? 0 : below(3) - 1), 1, largest);
}

Sizes RandomCalls::any_shape(int rank) {
  Sizes shape;
  for (int64_t room = kMostItems; std::ssize(shape) < rank; room /= shape.back()) {
    const bool last = std::ssize(shape) + 1 == rank;
    shape.push_back(last && one_in(2) ? room - below(room) / 2
                                      : size_up_to(rank > 4 && !last ? std::min<int64_t>(room, 5) : room));
  }
  std::ranges::shuffle(shape, engine_);
  if (rank > 0 && one_in(30)) shape[below(rank)] = 0;
  return shape;
}

Array RandomCalls::laid_out(gpuprim_dtype dtype, const Sizes& shape, bool may_broadcast) {
  Sizes strides;
  if (one_in(2)) {
    Sizes order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (one_in(2)) std::ranges::shuffle(order, engine_);
    strides.resize(shape.size());
    int64_t stride = one_in(6) ? 2 : 1;
    for (const int64_t axis : order) {
      if (may_broadcast && one_in(10)) continue;
      strides[axis] = stride;
      stride = stride * shape[axis] + (one_in(3) ? 1 + below(4) : 0);
    }
  }
  Array array = Array::blank(dtype, shape, strides);
  array.misalignment = one_in(2) ? 0 : static_cast<int>(below(16));
  return array;
}

Call RandomCalls::dense(Operation operation, gpuprim_dtype dtype, Arrangement arrangement) {
  Call call{.operation = operation};
  if (arrangement == Arrangement::kAny) {
    const int rank = static_cast<int>(one_in(4) ? 1 + below(GPUPRIM_MAX_RANK) : 1 + below(3));
    call.input = laid_out(dtype, any_shape(rank), operation != Operation::kSoftmax);
    call.axes = static_cast<uint32_t>(below(1 << rank));
  } else {
    const bool packed = arrangement == Arrangement::kPackedRows;
    const int64_t length = packed ? size_up_to(256) : 16 + size_up_to(kMostItems / 2);
    const int64_t rows = size_up_to(kMostItems / length);
    const int64_t planes = packed || one_in(2) ? 1 : size_up_to(kMostItems / length / rows);
    const int64_t pitch = packed || one_in(2) ? length : length + below(9);
    call.input = packed ? Array::blank(dtype, {rows, length})
                        : Array::blank(dtype, {planes, rows, length}, {rows * pitch, pitch, 1});
    call.input.misalignment = one_in(2) ? 0 : static_cast<int>(below(16));
    call.axes = packed ? 2 : 4 + static_cast<uint32_t>(below(4));
  }
  if (one_in(5)) call.length = Array::of(GPUPRIM_DTYPE_I64, {static_cast<double>(below(call.input.shape[0] + 1))});
  return call;
}

// Holds small numbers if the call accumulates.
Array RandomCalls::result(const Call& call, gpuprim_dtype dtype) {
  Sizes shape;
  if (call.operation == Operation::kSegmented) {
    shape = {call.offsets.shape[0] - 1};
  } else {
    const bool keep_rank = one_in(2);
    for (size_t axis = 0; axis < call.input.shape.size(); ++axis) {
      const bool reduced = call.axes == 0 || (call.axes >> axis & 1) != 0;
      if (!reduced || keep_rank) shape.push_back(reduced ? 1 : call.input.shape[axis]);
    }
  }
  Array array = one_in(3) ? laid_out(dtype, shape, false) : Array::blank(dtype, shape);
  if ((call.flags & GPUPRIM_REDUCE_ACCUMULATE) != 0) array.fill([&] { return static_cast<double>(below(12)); });
  return array;
}

// Small integers make floating-point totals exact in any order, and ties frequent.
void RandomCalls::fill_items(Array& items, int32_t op) {
  const bool product = op == GPUPRIM_OP_PRODUCT;
  if (!is_real(items.dtype) && !gives_reals(op) && one_in(2)) {
    for (uint8_t& byte : items.bytes) byte = static_cast<uint8_t>(engine_() | (product ? 1 : 0));
    return;
  }
  const int64_t lowest = is_unsigned(items.dtype) ? 0 : -8;
  const int64_t choices = gives_reals(op) || one_in(2) ? 17 : 120;
  items.fill(
      [&] { return static_cast<double>(product ? (lowest < 0 && one_in(2) ? -1 : 1) : lowest + below(choices)); });
  if (items.span() == 0) return;
  if (product) items.set(below(items.span()), 2);
  if (!is_real(items.dtype) || !one_in(3)) return;
  const double special = std::array{kNan, kNan, -kInf, -kInf, kInf}.at(below(5));
  for (int64_t count = size_up_to(2 * items.span()); count > 0; --count) items.set(below(items.span()), special);
}

void RandomCalls::add_operator(Call& call, int32_t op) {
  const gpuprim_dtype dtype = call.input.dtype;
  const bool arg = is_among(op, {GPUPRIM_OP_ARGMIN, GPUPRIM_OP_ARGMAX});
  const bool range = is_among(op, {GPUPRIM_OP_MIN, GPUPRIM_OP_MAX, GPUPRIM_OP_MIN_MAX});
  const bool variance = is_among(op, {GPUPRIM_OP_VARIANCE, GPUPRIM_OP_MEAN_VARIANCE});
  const auto element = [&] { return is_real(dtype) ? any_real() : dtype; };
  call.op = op;
  call.flags = one_in(3) ? GPUPRIM_REDUCE_SKIP_NAN : 0;
  if (!arg && !variance && op != GPUPRIM_OP_MEAN && one_in(4)) call.flags |= GPUPRIM_REDUCE_ACCUMULATE;
  if (variance) call.parameter = static_cast<double>(below(3)) / 2;
  fill_items(call.input, op);

  const bool integer = arg || op == GPUPRIM_OP_COUNT_NONZERO || (!is_real(dtype) && !gives_reals(op));
  const auto wide_integer = static_cast<gpuprim_dtype>(GPUPRIM_DTYPE_U32 + below(4));
  call.output = result(call, range ? element() : (integer ? wide_integer : any_real()));
  if (op == GPUPRIM_OP_MIN_MAX || (arg && one_in(2))) call.second = result(call, element());
  if (op == GPUPRIM_OP_MEAN_VARIANCE) call.second = result(call, any_real());
}

Call RandomCalls::reduce(int turn, Arrangement arrangement) {
  Call call = dense(Operation::kReduce, dtype_at(turn), arrangement);
  // Repeating the one 2 of a product would overflow, and where it does depends on the order.
  while (operator_at(turn) == GPUPRIM_OP_PRODUCT && std::ranges::count(call.input.strides, 0) > 0) {
    call = dense(Operation::kReduce, dtype_at(turn), arrangement);
  }
  add_operator(call, operator_at(turn));
  return call;
}

Call RandomCalls::segmented(int turn) {
  const int64_t items = one_in(20) ? 0 : kMostItems - below(kMostItems);
  const int64_t usual = size_up_to(kMostItems);
  const int64_t style = below(4);
  const auto next_length = [&] {
    if (style == 0) return usual;
    if (style == 1) return below(usual + 1);
    if (style == 2) return one_in(50) ? size_up_to(usual) : int64_t{0};
    return static_cast<int64_t>(1e4 / static_cast<double>(1 + below(10000)));
  };
  Numbers offsets{static_cast<double>(one_in(3) ? below(items / 2 + 1) : 0)};
  for (const int64_t most = size_up_to(kMostItems) * (one_in(3) ? 1 : 100);
       std::ssize(offsets) <= std::min(most, kMostItems);) {
    offsets.push_back(std::min(offsets.back() + static_cast<double>(next_length()), static_cast<double>(items)));
    if (offsets.back() == static_cast<double>(items) && one_in(3)) break;
  }
  Call call{.operation = Operation::kSegmented,
            .input = one_in(6) ? Array::blank(dtype_at(turn), {items}, {2}) : Array::blank(dtype_at(turn), {items}),
            .offsets = Array::of(static_cast<gpuprim_dtype>(GPUPRIM_DTYPE_U32 + below(4)), offsets)};
  call.input.misalignment = static_cast<int>(below(16));
  add_operator(call, operator_at(turn));
  return call;
}

Call RandomCalls::rescaled(int turn) {
  const gpuprim_dtype dtype = real_at(turn);
  const gpuprim_dtype state = dtype == GPUPRIM_DTYPE_F64 ? dtype : GPUPRIM_DTYPE_F32;
  Call call = dense(Operation::kRescaled, dtype, Arrangement::kAny);
  call.flags = static_cast<uint32_t>(below(4));
  call.parameter = std::array{0.0, 2.0, 10.0, 1.01}.at(below(4));
  fill_items(call.input, GPUPRIM_OP_LOGSUMEXP);
  call.output = result(call, one_in(2) ? dtype : state);
  if (!one_in(4)) call.second = result(call, state);
  const gpuprim_dtype weight = one_in(2) ? dtype : state;
  for (int j = 0; j < GPUPRIM_MAX_WEIGHTS; ++j) {
    if (one_in(2)) continue;
    call.weights.at(j) = laid_out(weight, call.input.shape, true);
    call.weights.at(j).fill([&] { return static_cast<double>(1 + below(8)); });
    call.weighted_sums.at(j) = result(call, state);
  }
  return call;
}

Call RandomCalls::softmax(int turn) {
  const auto arrangement = static_cast<Arrangement>(below(3));
  Call call = dense(Operation::kSoftmax, real_at(turn), arrangement);
  call.axes = arrangement == Arrangement::kAny ? 1U << below(std::ssize(call.input.shape)) : 0;
  call.flags = static_cast<uint32_t>(below(8));
  if ((call.flags & GPUPRIM_SOFTMAX_SCALE_GIVEN) != 0) call.parameter = std::array{0.125, 2.0, -0.5, 0.0}.at(below(4));
  fill_items(call.input, GPUPRIM_OP_LOGSUMEXP);
  if (one_in(3)) {
    call.output = laid_out(one_in(2) ? call.input.dtype : any_real(), call.input.shape, false);
  } else if (one_in(2)) {
    call.output = Array::blank(call.input.dtype, call.input.shape, call.input.strides);
    call.output.misalignment = call.input.misalignment;
  }
  return call;
}

Call RandomCalls::softmax_of_columns(int turn) {
  const int64_t columns = 8 * size_up_to(50);
  const int64_t length = size_up_to(kMostItems / columns);
  const Sizes shape{size_up_to(kMostItems / columns / length), length, columns};
  const auto padded = [&] {
    const int64_t pitch = columns + 8 * below(2);
    return Array::blank(real_at(turn), shape, {length * pitch, pitch, 1});
  };
  Call call{.operation = Operation::kSoftmax,
            .flags = static_cast<uint32_t>(below(8)),
            .axes = one_in(3) ? 1U : 2U,
            .input = padded()};
  if ((call.flags & GPUPRIM_SOFTMAX_SCALE_GIVEN) != 0) call.parameter = -0.5;
  if (one_in(5)) call.length = Array::of(GPUPRIM_DTYPE_I64, {static_cast<double>(below(shape[0] + 1))});
  fill_items(call.input, GPUPRIM_OP_LOGSUMEXP);
  if (one_in(2)) call.output = padded();
  return call;
}

}  // namespace gpuprim::test::reduction
