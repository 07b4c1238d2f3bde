// The ABI holds pointers as 64-bit addresses.
#pragma once

#include <cstdint>

namespace gpuprim::cli {

inline uint64_t to_address(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

template <class T = void>
T* to_pointer(uint64_t address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace gpuprim::cli
