// A warp writes consecutive elements of an output.
#pragma once

#include <gpuprim/async_copy.cuh>
#include <type_traits>

#include "scan/caching.cuh"
#include "scan/integers.hpp"

namespace gpuprim::compact {

// Both make the compiler keep an address in a register. Otherwise it works it out again for each predicated use.
template <class T>
__device__ T* pinned(T* pointer) {
  asm("" : "+l"(pointer));
  return pointer;
}

template <class T>
__device__ T* pinned_shared(T* pointer) {
  unsigned address = shared_address(pointer);
  asm("" : "+r"(address));
  return static_cast<T*>(__cvta_shared_to_generic(address));
}

// Outputs are not read again soon, but narrow stores need their line to stay until its neighbours have come.
template <class T>
__device__ void store_output(T* to, T value) {
  if constexpr (sizeof(T) < 4) {
    store_global(to, value);
  } else {
    store_streaming(to, value);
  }
}

// How many of `count` items an output has room for at `position`.
__device__ inline int fitting(int64_t position, int count, int64_t capacity) {
  return static_cast<int>(max(min(capacity - position, int64_t{count}), int64_t{0}));
}

// output[i] = value_of(items[i]), from shared memory. Lanes line up with the output's address, so that stores fill
// whole sectors.
template <class T, class Item, class ValueOf>
__device__ void write_run(T* output, const Item* items, int count, ValueOf value_of) {
  constexpr int kBatch = sizeof(T) == 16 ? 4 : 8;
  const int lane = static_cast<int>(threadIdx.x % 32);
  const int misalignment = static_cast<int>(reinterpret_cast<uintptr_t>(output) / sizeof(T) % 32);
  if (count == 0) return;
  // For lanes with nothing to do, since unconditional loads take far fewer instructions.
  const std::common_type_t<Item, unsigned> spare = items[0];
#pragma unroll 1
  for (int first = -misalignment; first < count; first += 32 * kBatch) {
    const int mine = first + lane;
    const auto inside = [&](int offset) { return offset < count - mine && (offset != 0 || mine >= 0); };
    const Item* const from = pinned_shared(items + mine);
    T* const to = pinned(output + mine);
    T batch[kBatch];
#pragma unroll
    for (int i = 0; i < kBatch; ++i) batch[i] = value_of(inside(32 * i) ? from[32 * i] : spare);
#pragma unroll
    for (int i = 0; i < kBatch; ++i) {
      if (inside(32 * i)) store_output(to + (32 * i), batch[i]);
    }
  }
}

// Writes first_index + items[i], as far as there is room.
template <class Item>
__device__ void write_indices(const IntegerArray& indices, int64_t position, int count, uint64_t first_index,
                              const Item* items) {
  const auto write = [&]<class Index>(Index first) {
    write_run(static_cast<Index*>(indices.data) + position, items, fitting(position, count, indices.size),
              [&](auto item) { return first + static_cast<Index>(item); });
  };
  if (indices.wide) {
    write(first_index);
  } else {
    write(static_cast<uint32_t>(first_index));
  }
}

}  // namespace gpuprim::compact
