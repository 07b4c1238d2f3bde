// The second half of compaction: a warp writes the outputs for a list of selected items.
#pragma once

#include "compact/plan.hpp"

namespace gpuprim::compact {

struct Emitter {
  const IntegerArray& indices;
  const Rows& rows;
  const Layout& layout;
  uint64_t first_index;          // Both of the span's item 0.
  const std::byte* first_value;  // In global or shared memory.
  const uint16_t* list;
  unsigned share;
  int lane;

  // Writes the first `count` items of the list at `position`, as far as each output has room.
  __device__ void write(int64_t position, int count) const {
    const auto fitting = [&](int64_t capacity) { return static_cast<int>(min(capacity - position, int64_t{count})); };
    if (position < indices.size && share == 0) {
      if (indices.wide) {
        write_indices<uint64_t>(position, fitting(indices.size));
      } else {
        write_indices<uint32_t>(position, fitting(indices.size));
      }
    }
    if (position >= rows.capacity || rows.bytes == 0) return;
    std::byte* const output = rows.output + (position * rows.output_pitch);
    count = fitting(rows.capacity);
    switch (layout.unit_bytes) {
      case 1:
        return write_values(reinterpret_cast<uint8_t*>(output), count);
      case 2:
        return write_values(reinterpret_cast<uint16_t*>(output), count);
      case 4:
        return write_values(reinterpret_cast<uint32_t*>(output), count);
      case 8:
        return write_values(reinterpret_cast<uint64_t*>(output), count);
      default:
        return write_values(reinterpret_cast<uint4*>(output), count);
    }
  }

 private:
  // output[i] = value_of(list[i]). Lanes line up with the output's address, so that stores fill whole sectors.
  template <class T, class ValueOf>
  __device__ void write_run(T* output, int count, ValueOf value_of) const {
    constexpr int kBatch = sizeof(T) == 16 ? 4 : 8;
    const int misalignment = static_cast<int>(reinterpret_cast<uintptr_t>(output) / sizeof(T) % 32);
#pragma unroll 1
    for (int first = -misalignment; first < count; first += 32 * kBatch) {
      const int reach = count - first - lane;
      const auto inside = [&](int offset) { return offset < reach && (offset != 0 || first + lane >= 0); };
      const uint16_t* const from = list + first + lane;
      T* const to = output + first + lane;
      T batch[kBatch];
#pragma unroll
      for (int i = 0; i < kBatch; ++i) batch[i] = inside(32 * i) ? value_of(from[32 * i]) : T{};
#pragma unroll
      for (int i = 0; i < kBatch; ++i) {
        if (inside(32 * i)) __stcs(to + (32 * i), batch[i]);
      }
    }
  }

  template <class Index>
  __device__ void write_indices(int64_t position, int count) const {
    write_run(static_cast<Index*>(indices.data) + position, count,
              [&](unsigned item) { return static_cast<Index>(first_index) + item; });
  }

  template <class Unit>
  __device__ void write_values(Unit* output, int count) const {
    if (rows.output_pitch != sizeof(Unit) || rows.input_pitch > UINT32_MAX || layout.share_bits != 0) {
      write_rows(output, count);
      return;
    }
    const auto pitch = static_cast<uint32_t>(rows.input_pitch);
    write_run(output, count,
              [&](unsigned item) { return *reinterpret_cast<const Unit*>(first_value + (uint64_t{item} * pitch)); });
  }

  // Treats the listed rows as one run of units, of which the warps that share the span take batches in turn.
  template <class Unit>
  __device__ void write_rows(Unit* output, unsigned count) const {
    constexpr unsigned kBatch = 4;
    const auto units = static_cast<unsigned>(rows.bytes / sizeof(Unit));
    const auto locate = [&](unsigned unit) { return uint2{unit / units, unit % units}; };
    const auto advance = [&](uint2 at, uint2 by) {
      return at.y + by.y < units ? uint2{at.x + by.x, at.y + by.y} : uint2{at.x + by.x + 1, at.y + by.y - units};
    };
    const uint2 warp_step = locate(32);
    const uint2 batch_step = locate(32 * kBatch << layout.share_bits);
#pragma unroll 1
    for (uint2 first = locate((share * 32 * kBatch) + lane); first.x < count; first = advance(first, batch_step)) {
      Unit batch[kBatch];
      uint2 at = first;
#pragma unroll
      for (unsigned i = 0; i < kBatch; ++i, at = advance(at, warp_step)) {
        batch[i] =
            at.x < count ? reinterpret_cast<const Unit*>(first_value + (list[at.x] * rows.input_pitch))[at.y] : Unit{};
      }
      at = first;
#pragma unroll
      for (unsigned i = 0; i < kBatch; ++i, at = advance(at, warp_step)) {
        auto* const row = reinterpret_cast<std::byte*>(output) + (at.x * rows.output_pitch);
        if (at.x < count) __stcs(reinterpret_cast<Unit*>(row) + at.y, batch[i]);
      }
    }
  }
};

}  // namespace gpuprim::compact
