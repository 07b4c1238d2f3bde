#include "compact/key_test.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "runtime/element.hpp"

namespace gpuprim::compact {
namespace {

constexpr Number kInfinity = std::numeric_limits<Number>::infinity();

// A key's rank is its value if it is an integer. Otherwise it is its bits as KeyTest orders them, where NaNs lie beyond
// the infinities and the two zeros are neighbours.
class Ranks {
 public:
  explicit Ranks(Dtype dtype) : dtype_(dtype) {}

  // The first and last rank that equal `value`. Where none does, the ranks just above and just below it.
  Number first_from(Number value) const {
    return is_floating(dtype_) ? of_float(value == 0 ? -0.0 : static_cast<double>(value)) : std::ceil(value);
  }
  Number last_to(Number value) const {
    return is_floating(dtype_) ? of_float(value == 0 ? 0.0 : static_cast<double>(value)) : std::floor(value);
  }

  Number highest() const { return is_floating(dtype_) ? last_to(kInfinity) : largest_value(dtype_); }
  Number lowest() const { return is_floating(dtype_) || is_signed_integer(dtype_) ? -highest() - 1 : 0; }

 private:
  Number of_float(double value) const {
    static_assert(std::endian::native == std::endian::little);
    double element = 0;
    store_rounded(dtype_, &element, 0, std::fabs(value));
    const auto magnitude = static_cast<Number>(bits_of(&element));
    return std::signbit(value) ? -magnitude - 1 : magnitude;
  }

  static uint64_t bits_of(const void* element) {
    uint64_t bits = 0;
    std::memcpy(&bits, element, sizeof(bits));
    return bits;
  }

  Dtype dtype_;
};

struct RankRange {
  Number first;
  Number last;
};

// Those that pass, or for kNotEqual those that fail.
RankRange ranks_in_range(const Selection& selection, const Ranks& ranks) {
  const Number from = ranks.first_from(selection.comparand);
  const Number to = ranks.last_to(selection.comparand);
  switch (selection.select) {
    case Select::kLess:
      return {-kInfinity, from - 1};
    case Select::kLessEqual:
      return {-kInfinity, to};
    case Select::kGreater:
      return {to + 1, kInfinity};
    case Select::kGreaterEqual:
      return {from, kInfinity};
    case Select::kInRange:
      return {from, ranks.last_to(selection.upper)};
    default:
      return {from, to};
  }
}

}  // namespace

KeyTest KeyTest::of(const Selection& selection) {
  if (selection.select == Select::kFlags || selection.select == Select::kBits) return {.invert = selection.invert};
  if (selection.select == Select::kAnyBits) return {.flip = ~selection.mask, .invert = !selection.invert};

  const bool invert = selection.invert != (selection.select == Select::kNotEqual);
  const KeyTest nothing{.flip = UINT64_MAX, .lowest = 1, .invert = invert};
  if (std::isnan(selection.comparand) || std::isnan(selection.upper)) return nothing;
  const Ranks ranks(selection.dtype);
  const RankRange range = ranks_in_range(selection, ranks);
  const Number first = std::max(range.first, ranks.lowest());
  const Number last = std::min(range.last, ranks.highest());
  if (first > last) return nothing;
  const int sign_bit = is_floating(selection.dtype) ? (8 * size_of(selection.dtype)) - 1 : 0;
  return {.shift = sign_bit,
          .flip = (uint64_t{1} << sign_bit) - 1,
          .lowest = first < 0 ? static_cast<uint64_t>(static_cast<int64_t>(first)) : static_cast<uint64_t>(first),
          .span = static_cast<uint64_t>(last - first),
          .invert = invert};
}

}  // namespace gpuprim::compact
