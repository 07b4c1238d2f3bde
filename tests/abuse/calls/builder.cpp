#include "abuse/calls/builder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>

#include "runtime/arithmetic.hpp"
#include "runtime/element.hpp"
#include "support/buffer.hpp"

namespace gpuprim::test {
namespace {

constexpr size_t kGuardBytes = 256;

// The element's bytes are the low ones.
uint64_t encode(gpuprim_dtype dtype, int64_t value) {
  if (!is_floating(static_cast<Dtype>(dtype))) return value;
  alignas(uint64_t) std::array<uint8_t, sizeof(uint64_t)> element{};
  store_rounded(static_cast<Dtype>(dtype), element.data(), 0, static_cast<double>(value));
  return std::bit_cast<uint64_t>(element);
}

std::array<uint64_t, 8> palette(gpuprim_dtype dtype, Data data) {
  std::array<uint64_t, 8> elements{};
  for (int i = 0; i < 8; ++i) {
    const int value = data == Data::kSmall ? (i % 7) - 3 : data == Data::kNonNegative ? i % 4 : (i % 2 * 2) - 1;
    elements.at(i) = encode(dtype, value);
  }
  return elements;
}

}  // namespace

CallBuilder::CallBuilder(Call& call, Dice& dice, int64_t most_elements)
    : dice(dice), most_elements(most_elements), call_(call) {
  call.image.assign(kGuardBytes, Buffer::kPoison);
}

int64_t CallBuilder::size(int64_t most) {
  if (dice.one_in(50)) return 0;
  most = std::max<int64_t>(most, 1);
  const int orders = std::bit_width(static_cast<uint64_t>(most));
  const int64_t power = int64_t{1} << dice.between(dice.one_in(2) ? orders / 2 : 0, orders - 1);
  const int64_t any = dice.between(power, (2 * power) - 1);
  return std::clamp<int64_t>(dice.pick({any, round_up(any, 8), power, power + dice.between(-1, 1)}), 1, most);
}

Integers CallBuilder::shape(int rank, int64_t most_elements) {
  Integers sizes(rank);
  for (int axis = 0; axis < rank; ++axis) {
    sizes[axis] = size(most_elements >> (rank - 1 - axis));
    most_elements /= std::max<int64_t>(sizes[axis], 1);
    std::swap(sizes[axis], sizes[dice.between(0, axis)]);
  }
  return sizes;
}

Integers CallBuilder::offsets(int64_t count, int64_t last) {
  const bool crowded = dice.one_in(2);
  Integers positions(count + 1);
  for (int64_t& position : positions) position = dice.between(0, last) >> (crowded ? dice.between(0, 12) : 0);
  std::ranges::sort(positions);
  return positions;
}

// Empty for row-major.
Integers CallBuilder::strides(const Integers& shape, Layout layout) {
  if (layout == Layout::kDense || shape.empty() || dice.one_in(2)) return {};
  const int rank = static_cast<int>(shape.size());
  std::vector<int> order(rank);
  std::iota(order.rbegin(), order.rend(), 0);
  if (layout != Layout::kDenseRows) std::swap(dice.pick(order), dice.pick(order));
  const int padded = layout == Layout::kDenseRows ? 0 : dice.pick(order);

  Integers steps(rank);
  int64_t step = 1;
  for (const int axis : order) {
    if (axis == padded) step = dice.pick({step, step + 1, step + std::min<int64_t>(step, 8)});
    steps[axis] = step;
    step *= std::max<int64_t>(shape[axis], 1);
  }
  if (layout == Layout::kBroadcast && dice.one_in(6)) dice.pick(steps) = 0;
  return steps;
}

uint8_t* CallBuilder::place(gpuprim_tensor& tensor) {
  const uint32_t element_bytes = gpuprim_dtype_size(tensor.dtype);
  tensor.address = call_.image.size() + (dice.one_in(4) ? dice.between(1, 15) * element_bytes : 0);
  const size_t end = tensor.address + (span_elements(tensor) * element_bytes);
  call_.image.resize(round_up(end, kGuardBytes) + kGuardBytes, Buffer::kPoison);
  return &call_.image[tensor.address];
}

gpuprim_tensor CallBuilder::tensor(gpuprim_dtype dtype, const Integers& shape, Layout layout, Data data) {
  gpuprim_tensor view = view_of(0, dtype, shape, strides(shape, layout));
  uint8_t* memory = place(view);
  const int64_t span = span_elements(view);
  const uint32_t bytes = gpuprim_dtype_size(dtype);
  const auto elements = palette(dtype, data);
  for (int64_t i = 0; i < span; ++i) std::memcpy(memory + (i * bytes), &dice.pick(elements), bytes);
  for (int outliers = 0; outliers < 4 && span > 0 && data == Data::kSmall; ++outliers) {
    const uint64_t element = encode(dtype, dice.between(-12, 12));
    std::memcpy(memory + (dice.between(0, span - 1) * bytes), &element, bytes);
  }
  return view;
}

gpuprim_tensor CallBuilder::vector_of(gpuprim_dtype dtype, const Integers& values) {
  gpuprim_tensor view = view_of(0, dtype, {static_cast<int64_t>(values.size())});
  uint8_t* memory = place(view);
  const uint32_t bytes = gpuprim_dtype_size(dtype);
  for (size_t i = 0; i < values.size(); ++i) std::memcpy(memory + (i * bytes), &values[i], bytes);
  return view;
}

gpuprim_tensor CallBuilder::length(int64_t bound) {
  return dice.one_in(4) ? vector_of(GPUPRIM_DTYPE_I64, {dice.between(0, bound)}) : gpuprim_tensor{};
}

}  // namespace gpuprim::test
