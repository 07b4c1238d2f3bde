#include <cstring>

#include "compact/problem.hpp"
#include "runtime/element.hpp"

namespace gpuprim::compact {
namespace {

template <class Key>
bool passes(const Selection& selection, Key key) {
  Number value = 0;
  uint64_t bits = 0;
  if constexpr (std::is_integral_v<Key>) {
    value = key;
    bits = static_cast<std::make_unsigned_t<Key>>(key);
  } else {
    value = static_cast<double>(key);
  }
  switch (selection.select) {
    case Select::kEqual:
      return value == selection.comparand;
    case Select::kNotEqual:
      return value != selection.comparand;
    case Select::kLess:
      return value < selection.comparand;
    case Select::kLessEqual:
      return value <= selection.comparand;
    case Select::kGreater:
      return value > selection.comparand;
    case Select::kGreaterEqual:
      return value >= selection.comparand;
    case Select::kInRange:
      return value >= selection.comparand && value <= selection.upper;
    case Select::kAnyBits:
      return (bits & selection.mask) != 0;
    default:
      return bits != 0;
  }
}

bool is_selected(const Selection& selection, int64_t item) {
  if (selection.select == Select::kBits) {
    const int64_t bit = selection.bit_offset + item;
    return (static_cast<const uint8_t*>(selection.keys)[bit / 8] >> (bit % 8) & 1) != 0;
  }
  return visit_dtype(selection.dtype, [&]<class Key>(std::type_identity<Key>) {
    return passes(selection, static_cast<const Key*>(selection.keys)[item * selection.stride]);
  });
}

}  // namespace

void run_on_host(const Problem& problem, FaultWord faults) {
  const Rows& rows = problem.rows;
  const int64_t items = problem.length.read(faults);
  const int64_t start = problem.count.start();
  int64_t position = start;
  for (int64_t item = 0; item < items && Count::usable(start); ++item) {
    if (is_selected(problem.selection, item) == problem.selection.invert) continue;
    if (position < problem.indices.size)
      problem.indices.store(position, static_cast<uint64_t>(problem.index_base) + item);
    if (position < rows.capacity && rows.bytes != 0) {
      std::memcpy(rows.output + (position * rows.output_pitch), rows.input + (item * rows.input_pitch), rows.bytes);
    }
    ++position;
  }
  problem.count.finish(start, position - start, faults);
}

}  // namespace gpuprim::compact
