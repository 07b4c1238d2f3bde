// Accesses with cache hints. The host's pass gets plain ones, since clang lacks most of these intrinsics.
#pragma once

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

}  // namespace gpuprim
