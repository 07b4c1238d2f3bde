// Hints that start fetching global memory into L2.
#pragma once

#include <cstdint>

namespace gpuprim {

// The line that holds `address`.
__device__ inline void prefetch_to_l2(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

// The whole 16-byte units of a range. One thread calls it. Does nothing before Hopper.
__device__ inline void prefetch_to_l2([[maybe_unused]] const void* first, [[maybe_unused]] unsigned bytes) {
#if __CUDA_ARCH__ >= 900
  const unsigned skipped = -static_cast<unsigned>(reinterpret_cast<uintptr_t>(first)) % 16;
  if (bytes < skipped + 16) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(static_cast<const char*>(first) + skipped),
               "r"((bytes - skipped) / 16 * 16));
#endif
}

}  // namespace gpuprim
