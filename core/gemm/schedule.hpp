// Cuts a product into pieces of work, the same way for every kernel. A tile here is a whole cluster's.
#pragma once

#include <algorithm>
#include <cstdint>

#include "gemm/family.hpp"
#include "runtime/arithmetic.hpp"

namespace gpuprim::gemm {

// One row of tiles, where groups or a length on the device decide the rows.
struct RowBand {
  int row;
  int row_end;
  int group;
  bool is_whole_group;
};

struct RowTable {
  int* count = nullptr;
  RowBand* bands = nullptr;
};

struct Work {
  int batch;
  int b_index;  // The batch or the group.
  int row;
  int row_end;
  int column;
  int column_end;
  int first_step;
  int steps;
  int slot;           // Of its partial sums, or -1 if they do not go to memory.
  bool has_all_rows;  // So no other work reads its part of B.
};

// Whole tiles come first. The tiles of the last wave, which would leave multiprocessors idle, are each cut into slices
// of K, whose partial sums a second kernel adds in order.
struct Schedule {
  TileShape tile;
  int m;
  int n;
  int steps;
  int batch;
  int row_tiles;  // With a table, a bound until resolve().
  int column_tiles;
  int whole_tiles;
  int slices;
  bool gathered;   // All tiles are sliced, and the blocks of a tile form a cluster, which adds their sums itself.
  int band_shift;  // Tiles are walked in bands of 2^band_shift rows, back and forth, so that a wave's operands fit L2.
  RowTable table;
  const bool* splittable = nullptr;  // For f32: if given, the work is only done when it equals `run_if`.
  bool run_if = true;

  constexpr bool known_on_host() const { return table.count == nullptr && splittable == nullptr; }
  constexpr int tiles() const { return batch * row_tiles * column_tiles; }
  constexpr int sliced_tiles() const { return std::max(tiles() - whole_tiles, 0); }
  constexpr int partial_tiles() const { return gathered ? 0 : sliced_tiles(); }
  constexpr int pieces() const { return tiles() + sliced_tiles() * (slices - 1); }

  // With what earlier kernels have decided.
  constexpr Schedule resolve() const {
    Schedule resolved = *this;
    if (table.count != nullptr) resolved.row_tiles = *table.count;
    if (splittable != nullptr && *splittable != run_if) resolved.row_tiles = 0;
    return resolved;
  }

  constexpr Work work(int piece) const {
    Work work{.steps = steps, .slot = -1};
    if (piece >= whole_tiles) {
      work.slot = piece - whole_tiles;
      const int slice = quotient(work.slot, sliced_tiles());
      const int shortest = quotient(steps, slices);
      const int longer = steps - shortest * slices;
      work.first_step = slice * shortest + std::min(slice, longer);
      work.steps = shortest + (slice < longer ? 1 : 0);
      piece -= slice * sliced_tiles();
      if (gathered) work.slot = -1;
    }
    if (batch > 1) {
      work.batch = work.b_index = quotient(piece, row_tiles * column_tiles);
      piece -= work.batch * row_tiles * column_tiles;
    }
    place(work, piece);
    return work;
  }

 private:
  // Unsigned division takes half the instructions.
  static constexpr int quotient(unsigned value, unsigned divisor) { return static_cast<int>(value / divisor); }

  constexpr void place(Work& work, int index) const {
    const int band = quotient(index >> band_shift, column_tiles);
    const int within = index - (band * column_tiles << band_shift);
    const int height = std::min(1 << band_shift, row_tiles - (band << band_shift));
    const int across = height == 1 << band_shift ? within >> band_shift : quotient(within, height);
    const int down = (band << band_shift) + within - across * height;
    work.column = (band % 2 == 0 ? across : column_tiles - 1 - across) * tile.n;
    work.column_end = std::min(work.column + tile.n, n);
    if (table.count == nullptr) {
      work.has_all_rows = row_tiles == 1;
      work.row = down * tile.m;
      work.row_end = std::min(work.row + tile.m, m);
    } else {
      // Large groups are bound by arithmetic and small ones by memory; from both ends, sorted groups mix too.
      const RowBand rows = table.bands[down % 2 == 0 ? down / 2 : row_tiles - 1 - down / 2];
      work.has_all_rows = rows.is_whole_group;
      work.row = rows.row;
      work.row_end = rows.row_end;
      work.b_index += rows.group;
    }
  }
};

}  // namespace gpuprim::gemm
