#include "compact/problem.hpp"

#include <algorithm>

#include "runtime/element.hpp"

namespace gpuprim::compact {
namespace {

constexpr int64_t kMaxRowBytes = int64_t{1} << 30;

Number exact_value(const char* name, const gpuprim_scalar& scalar) {
  const auto dtype = static_cast<Dtype>(scalar.dtype);
  const bool integer = dtype == Dtype::kI64 || dtype == Dtype::kU64;
  require(integer || dtype == Dtype::kF64 || dtype == Dtype::kNone, name, ".dtype is ", dtype,
          "; it must be i64, u64 or f64");
  require(scalar.reserved == 0, name, ".reserved is ", scalar.reserved, "; it must be 0");
  require(integer || scalar.integer == 0, name, ".integer is ", scalar.integer, " but its dtype is ", dtype,
          "; set the dtype to i64 or u64");
  require(dtype == Dtype::kF64 || scalar.real == 0, name, ".real is ", scalar.real, " but its dtype is ", dtype,
          "; set the dtype to f64");
  if (dtype == Dtype::kU64) return static_cast<uint64_t>(scalar.integer);
  return integer ? static_cast<Number>(scalar.integer) : scalar.real;
}

Number rounded_for(Dtype keys, Number value) {
  if (!is_floating(keys)) return value;
  if (keys == Dtype::kF32) return static_cast<float>(value);
  double element = 0;
  store_rounded(keys, &element, 0, static_cast<double>(value));
  return load_as_double(keys, &element, 0);
}

uint64_t checked_mask(const Tensor& keys, const gpuprim_scalar& scalar, Number value) {
  require(!is_floating(keys.dtype), "keys.dtype is ", keys.dtype, "; GPUPRIM_SELECT_ANY_BITS needs integer keys");
  require(scalar.dtype != GPUPRIM_DTYPE_F64, "comparand.dtype is f64; GPUPRIM_SELECT_ANY_BITS needs i64 or u64");
  const uint64_t all_bits = UINT64_MAX >> (64 - (8 * size_of(keys.dtype)));
  const uint64_t sign_bit = (all_bits / 2) + 1;
  require(value <= all_bits && -value <= sign_bit, "comparand ", Hex{static_cast<uint64_t>(scalar.integer)},
          " has bits that keys of ", keys.dtype, " lack; clear them");
  return static_cast<uint64_t>(scalar.integer) & all_bits;
}

Selection checked_selection(const gpuprim_compact_args& args, const Tensor& keys) {
  require(args.select >= GPUPRIM_SELECT_FLAGS && args.select <= GPUPRIM_SELECT_ANY_BITS, "select is ", args.select,
          ", which is not a GPUPRIM_SELECT_* constant");
  const auto select = static_cast<Select>(args.select);
  const Number comparand = exact_value("comparand", args.comparand);
  const Number upper = exact_value("upper", args.upper);
  keys.require_rank(1);
  if (select == Select::kFlags || select == Select::kBits) {
    keys.require_dtype({Dtype::kU8, Dtype::kI8});
    require(args.comparand.dtype == GPUPRIM_DTYPE_NONE, "comparand is given but select is ", args.select,
            ", which compares nothing; set select to a comparison, or zero the comparand");
  }
  if (select == Select::kInRange) {
    require(args.upper.dtype != GPUPRIM_DTYPE_NONE || !(comparand > 0), "upper is left at 0, below the comparand ",
            static_cast<double>(comparand), "; set the range's upper end");
  } else {
    require(args.upper.dtype == GPUPRIM_DTYPE_NONE, "upper is given but select is ", args.select,
            "; use GPUPRIM_SELECT_IN_RANGE, or zero it");
  }
  return {.select = select,
          .invert = (args.flags & GPUPRIM_COMPACT_INVERT) != 0,
          .dtype = keys.dtype,
          .keys = keys.data(),
          .stride = keys.contiguous() ? 1 : keys.strides[0],
          .bit_offset = args.bit_offset,
          .comparand = rounded_for(keys.dtype, comparand),
          .upper = rounded_for(keys.dtype, upper),
          .mask = select == Select::kAnyBits ? checked_mask(keys, args.comparand, comparand) : 0};
}

int64_t checked_items(const gpuprim_compact_args& args, const Tensor& keys) {
  if (args.select != GPUPRIM_SELECT_BITS) {
    require(args.bit_offset == 0 && args.bit_count == 0, "bit_offset is ", args.bit_offset, " and bit_count ",
            args.bit_count, "; without GPUPRIM_SELECT_BITS both must be 0");
    return keys.elements;
  }
  keys.require_contiguous();
  const int64_t bits = std::min(keys.elements, Count::kLargest / 8) * 8;
  require(args.bit_offset >= 0 && args.bit_count >= 0 && args.bit_count <= bits - args.bit_offset, "bit_offset ",
          args.bit_offset, " and bit_count ", args.bit_count, " must lie within the ", bits, " bits of keys");
  require(args.bit_count != 0 || bits - args.bit_offset < 8, "bit_count is 0 though keys holds ", bits,
          " bits; set it to the number of items, or pass empty keys");
  return args.bit_count;
}

// The bytes under one index of the leading axis, which must be dense.
int64_t row_bytes(const Tensor& tensor) {
  int64_t elements = 1;
  for (int axis = tensor.rank - 1; axis > 0; --axis) {
    require(tensor.empty() || tensor.shape[axis] == 1 || tensor.strides[axis] == elements, tensor,
            " must be contiguous past its leading axis");
    elements *= tensor.shape[axis];
  }
  return elements * size_of(tensor.dtype);
}

int64_t row_pitch(const Tensor& tensor) {
  return tensor.shape[0] > 1 && !tensor.empty() ? tensor.strides[0] * size_of(tensor.dtype) : row_bytes(tensor);
}

Rows checked_rows(const Tensor& values, const Tensor& out_values, int64_t items) {
  require(values.present() == out_values.present(), values.present() ? "values" : "out_values", " is given without ",
          values.present() ? "out_values" : "values", "; give both or neither");
  if (!values.present()) return {};
  require(values.rank >= 1 && values.shape[0] == items, values, " must have a leading axis of ", items,
          ", the number of items");
  const bool same_rows = out_values.dtype == values.dtype && out_values.rank == values.rank &&
                         std::equal(values.shape.begin() + 1, values.shape.end(), out_values.shape.begin() + 1);
  require(same_rows, out_values, " must match ", values, " in dtype, and in shape past the leading axis");
  const int64_t bytes = row_bytes(values);
  require_supported(bytes <= kMaxRowBytes, values, " has items of ", bytes, " bytes; the most is ", kMaxRowBytes);
  row_bytes(out_values);
  return {.input = values.data<const std::byte>(),
          .output = out_values.data<std::byte>(),
          .bytes = bytes,
          .input_pitch = row_pitch(values),
          .output_pitch = row_pitch(out_values),
          .capacity = out_values.shape[0]};
}

IntegerArray checked_indices(const Tensor& out_indices, int64_t index_base, int64_t items) {
  require(index_base >= 0, "index_base is ", index_base, "; it cannot be negative");
  if (!out_indices.present()) return {};
  return IntegerArray::holding(out_indices, items == 0 ? 0 : static_cast<uint64_t>(index_base) + items - 1);
}

Count checked_count(uint32_t flags, const Tensor& count, TensorList outputs) {
  count.require_dtype({Dtype::kI64});
  require(count.elements == 1, count, " must hold exactly one element");
  Count checked{.value = count.data<int64_t>(), .append = (flags & GPUPRIM_COMPACT_APPEND) != 0};
  for (const Tensor& output : outputs) {
    if (output.present() && (flags & GPUPRIM_COMPACT_TRUNCATE) == 0) {
      checked.room = std::min(checked.room, output.shape[0]);
    }
  }
  return checked;
}

}  // namespace

Problem Problem::checked(Queue& queue, const gpuprim_compact_args& args) {
  require_known_flags("args", args.flags, GPUPRIM_COMPACT_INVERT | GPUPRIM_COMPACT_APPEND | GPUPRIM_COMPACT_TRUNCATE);
  require(args.reserved == 0, "args.reserved is ", args.reserved, "; it must be 0");
  const Tensor keys = Tensor::required("keys", args.keys);
  const Tensor values = Tensor::optional("values", args.values);
  const Tensor length = Tensor::optional("length", args.length);
  const Tensor out_indices = Tensor::optional("out_indices", args.out_indices);
  const Tensor out_values = Tensor::optional("out_values", args.out_values);
  const Tensor count = Tensor::required("count", args.count);

  const Selection selection = checked_selection(args, keys);
  const int64_t items = checked_items(args, keys);
  const Problem problem{.selection = selection,
                        .length = Length::of(length, items),
                        .indices = checked_indices(out_indices, args.index_base, items),
                        .index_base = args.index_base,
                        .rows = checked_rows(values, out_values, items),
                        .count = checked_count(args.flags, count, {out_indices, out_values})};
  require_separate_output(out_indices, {keys, values, length, out_values, count});
  require_separate_output(out_values, {keys, values, length, count});
  require_separate_output(count, {keys, values, length});
  queue.check_memory({keys, values, length, out_indices, out_values, count});
  return problem;
}

}  // namespace gpuprim::compact
