// The kernels' test of a key's bits, against the host back end's comparison of its value. Needs no GPU.
#include "compact/key_test.hpp"

#include <cmath>

#include "compact/image.hpp"
#include "runtime/element.hpp"

namespace gpuprim::compact {
namespace {

// Each type's extremes, zeros, infinities and NaNs, with their neighbours, and some keys at random.
template <class Bits>
std::vector<Bits> telling_keys(Dtype dtype, test::Dice& dice) {
  std::vector<Bits> centres{0, 100, static_cast<Bits>(uint64_t{1} << ((8 * sizeof(Bits)) - 1))};
  for (const double value : {1.0, -1.0, HUGE_VAL, -HUGE_VAL}) {
    uint64_t element = 0;
    if (is_floating(dtype)) store_rounded(dtype, &element, 0, value);
    centres.push_back(is_floating(dtype) ? element : dice.bits());
  }
  std::vector<Bits> keys;
  for (const Bits centre : centres) {
    for (const int step : {-1, 0, 1}) keys.push_back(centre + step);
    keys.push_back(dice.bits());
  }
  return keys;
}

std::vector<Number> comparands_for(Dtype dtype, const void* keys, size_t count) {
  std::vector<Number> comparands{NAN, INFINITY, -INFINITY};
  for (size_t i = 0; i < count; ++i) {
    visit_dtype(dtype, [&]<class Key>(std::type_identity<Key>) {
      if constexpr (std::is_integral_v<Key>) {
        const Number value = static_cast<const Key*>(keys)[i];
        comparands.insert(comparands.end(), {value, value + 0.5L, -value - 2});
      } else {
        comparands.push_back(load_as_double(dtype, keys, static_cast<int64_t>(i)));
      }
    });
  }
  return comparands;
}

template <class Bits>
void expect_agreement(const Selection& selection, const std::vector<Bits>& keys) {
  const auto size = static_cast<int64_t>(keys.size());
  std::vector<uint32_t> expected(size);
  int64_t count = 0;
  run_on_host({.selection = selection, .length = {size}, .indices = {expected.data(), size}, .count = {&count}}, {});
  expected.resize(count);

  const KeyTest test = KeyTest::of(selection);
  std::vector<uint32_t> found;
  for (uint32_t i = 0; i < size; ++i) {
    if (test.in_range(keys[i]) != test.invert) found.push_back(i);
  }
  EXPECT_EQ(found, expected) << to_text(selection.dtype) << ", select " << static_cast<int>(selection.select) << ", "
                             << selection.comparand << " to " << selection.upper;
}

template <class Bits>
void check(std::initializer_list<Dtype> dtypes) {
  test::Dice dice(sizeof(Bits));
  for (const Dtype dtype : dtypes) {
    const std::vector<Bits> keys = telling_keys<Bits>(dtype, dice);
    const std::vector<Number> comparands = comparands_for(dtype, keys.data(), keys.size());
    const int last = is_floating(dtype) ? GPUPRIM_SELECT_IN_RANGE : GPUPRIM_SELECT_ANY_BITS;
    for (int select = GPUPRIM_SELECT_EQUAL; select <= last && !testing::Test::HasFailure(); ++select) {
      for (const Number comparand : comparands) {
        expect_agreement({.select = static_cast<Select>(select),
                          .invert = dice.chance(0.5),
                          .dtype = dtype,
                          .keys = keys.data(),
                          .comparand = comparand,
                          .upper = select == GPUPRIM_SELECT_IN_RANGE ? comparands[dice.bits() % comparands.size()] : 0,
                          .mask = keys[dice.bits() % keys.size()]},
                         keys);
      }
    }
  }
}

TEST(KeyTest, AgreesOnBytes) { check<uint8_t>({Dtype::kU8, Dtype::kI8}); }
TEST(KeyTest, AgreesOn16Bits) { check<uint16_t>({Dtype::kU16, Dtype::kI16, Dtype::kF16, Dtype::kBf16}); }
TEST(KeyTest, AgreesOn32Bits) { check<uint32_t>({Dtype::kU32, Dtype::kI32, Dtype::kF32}); }
TEST(KeyTest, AgreesOn64Bits) { check<uint64_t>({Dtype::kU64, Dtype::kI64, Dtype::kF64}); }

}  // namespace
}  // namespace gpuprim::compact
