// Accesses with cache hints. The host's pass gets plain ones, since clang lacks most of these intrinsics.
#pragma once

#include <cstdint>

namespace gpuprim {

#ifdef __CUDA_ARCH__
#define GPUPRIM_HINTED(hinted, plain) hinted
#else
#define GPUPRIM_HINTED(hinted, plain) plain
#endif

// The streaming ones mark their line as the first to be evicted.
template <class T>
__device__ T load_streaming(const T* from) {
  return GPUPRIM_HINTED(__ldcs(from), *from);
}

template <class T>
__device__ void store_streaming(T* to, T value) {
  GPUPRIM_HINTED(__stcs(to, value), *to = value);
}

// These cache as usual, but tell the compiler that the address is global.
template <class T>
__device__ T load_global(const T* from) {
  return GPUPRIM_HINTED(__ldca(from), *from);
}

template <class T>
__device__ void store_global(T* to, T value) {
  GPUPRIM_HINTED(__stwb(to, value), *to = value);
}

#undef GPUPRIM_HINTED

// Starts fetching the whole 16-byte units of a range into L2. One thread calls it. Does nothing before Hopper.
__device__ inline void prefetch_to_l2([[maybe_unused]] const void* first, [[maybe_unused]] unsigned bytes) {
#if __CUDA_ARCH__ >= 900
  const unsigned skipped = -static_cast<unsigned>(reinterpret_cast<uintptr_t>(first)) % 16;
  if (bytes < skipped + 16) return;
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(static_cast<const char*>(first) + skipped),
               "r"((bytes - skipped) / 16 * 16));
#endif
}

}  // namespace gpuprim
