// Every comparison, on every dtype, as one test of a key's bits. That leaves one kernel for each key width.
#pragma once

#include "compact/problem.hpp"

namespace gpuprim::compact {

struct KeyTest {
  // The key is first xored with (key >> shift) & flip. With its sign spread by the shift, that puts floating-point
  // numbers in the order of signed integers. With no shift, it clears bits.
  int shift = 0;
  uint64_t flip = 0;
  uint64_t lowest = 0;
  uint64_t span = 0;  // The range may wrap round, so it serves signed and unsigned keys alike.
  bool invert = false;

  static KeyTest of(const Selection& selection);

  // How far the key is above the lowest. `Bits` is the unsigned type of the key's width.
  template <class Bits>
  GPUPRIM_HOST_DEVICE Bits height(Bits key) const {
    const auto shifted = static_cast<Bits>(static_cast<std::make_signed_t<Bits>>(key) >> shift);
    const auto ordered = static_cast<Bits>(key ^ (shifted & static_cast<Bits>(flip)));
    return static_cast<Bits>(ordered - static_cast<Bits>(lowest));
  }

  // Before inversion.
  template <class Bits>
  GPUPRIM_HOST_DEVICE bool in_range(Bits key) const {
    return height(key) <= static_cast<Bits>(span);
  }
};

}  // namespace gpuprim::compact
