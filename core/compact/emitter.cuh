// The second half of compaction: a warp writes the outputs for a list of selected items.
#pragma once

#include "compact/plan.hpp"
#include "compact/runs.cuh"
#include "runtime/realign.cuh"

namespace gpuprim::compact {

struct Emitter {
  const IntegerArray& indices;
  const Rows& rows;
  const Layout& layout;
  uint64_t first_index;  // Both of the span's item 0.
  const std::byte* first_value;
  const uint16_t* list;
  unsigned share;
  int lane;

  // Writes the first `count` items of the list at `position`, as far as each output has room.
  __device__ void write(int64_t position, int count) const {
    if (position < indices.size && share == 0) write_indices(indices, position, count, first_index, list);
    if (position >= rows.capacity || rows.bytes == 0) return;
    std::byte* const output = rows.output + (position * rows.output_pitch);
    count = fitting(position, count, rows.capacity);
    if (layout.realign) write_row_middles(output, count);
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
  template <class Unit>
  __device__ void write_values(Unit* output, int count) const {
    if (rows.output_pitch != sizeof(Unit) || rows.input_pitch > UINT16_MAX || layout.share_bits != 0) {
      write_row_units<Unit>(reinterpret_cast<std::byte*>(output), count);
      return;
    }
    const auto pitch = static_cast<uint16_t>(rows.input_pitch);
    const std::byte* const first = pinned(first_value);
    write_run(output, list, count,
              [&](unsigned item) { return load_global(reinterpret_cast<const Unit*>(first + (item * pitch))); });
  }

  // Whole rows, or just the two ends of realigned ones.
  template <class Unit>
  __device__ void write_row_units(std::byte* output, unsigned count) const {
    const unsigned skipped = layout.realign ? static_cast<unsigned>(rows.bytes) - (2 * kRowEndBytes) : 0;
    write_rows<4>(
        output, count, (static_cast<unsigned>(rows.bytes) - skipped) / sizeof(Unit),
        [&](const std::byte* /*row*/, unsigned piece) {
          const auto offset = static_cast<unsigned>(piece * sizeof(Unit));
          return offset < kRowEndBytes ? offset : offset + skipped;
        },
        [](const std::byte* from) { return *reinterpret_cast<const Unit*>(from); });
  }

  // Each aligned vector of the output is cut from two aligned vectors of the input, which both lie inside the row.
  __device__ void write_row_middles(std::byte* output, unsigned count) const {
    const unsigned last_offset = static_cast<unsigned>(rows.bytes) - kRowEndBytes;
    write_rows<2>(
        output, count, last_offset / 16,
        [&](const std::byte* row, unsigned piece) {
          const unsigned offset = ((piece + 1) * 16) + (-static_cast<unsigned>(reinterpret_cast<uintptr_t>(row)) % 16);
          return offset <= last_offset ? offset : offset - 16;
        },
        [](const std::byte* from) {
          const unsigned shift = reinterpret_cast<uintptr_t>(from) % 16;
          const auto* const vectors = reinterpret_cast<const uint4*>(from - shift);
          return realign(vectors[0], vectors[1], shift);
        });
  }

  // Treats the listed rows as one run of pieces, of which the warps that share the span take batches in turn.
  // offset_of(output row, piece) gives a piece's place in both rows.
  template <unsigned kBatch, class OffsetOf, class Load>
  __device__ void write_rows(std::byte* output, unsigned count, unsigned pieces, OffsetOf offset_of, Load load) const {
    using Piece = decltype(load(output));
    const auto locate = [&](unsigned piece) { return uint2{piece / pieces, piece % pieces}; };
    const auto advance = [&](uint2 at, uint2 by) {
      return at.y + by.y < pieces ? uint2{at.x + by.x, at.y + by.y} : uint2{at.x + by.x + 1, at.y + by.y - pieces};
    };
    const uint2 warp_step = locate(32);
    const uint2 batch_step = locate(32 * kBatch << layout.share_bits);
#pragma unroll 1
    for (uint2 first = locate((share * 32 * kBatch) + lane); first.x < count; first = advance(first, batch_step)) {
      Piece batch[kBatch];
      Piece* to[kBatch];
      bool exists[kBatch];
      uint2 at = first;
#pragma unroll
      for (unsigned i = 0; i < kBatch; ++i, at = advance(at, warp_step)) {
        const unsigned row = min(at.x, count - 1);  // A branch would make each load wait for the one before.
        std::byte* const output_row = output + (row * rows.output_pitch);
        const unsigned offset = offset_of(output_row, at.y);
        batch[i] = load(first_value + (list[row] * rows.input_pitch) + offset);
        to[i] = reinterpret_cast<Piece*>(output_row + offset);
        exists[i] = at.x < count;
      }
#pragma unroll
      for (unsigned i = 0; i < kBatch; ++i) {
        if (exists[i]) store_output(to[i], batch[i]);
      }
    }
  }
};

}  // namespace gpuprim::compact
