// How a consumer warp writes its 16 rows of a tile. Warps never wait for each other here.
#pragma once

#include <gpuprim/tile_loader.cuh>

#include "gemm/kernels/epilogue.cuh"
#include "gemm/kernels/fragments.cuh"
#include "runtime/prefetch.cuh"
#include "runtime/realign.cuh"

namespace gpuprim::gemm {

using OutputBox = Tile<uint16_t, kPatchRows, 64, Swizzle::k128B>;

// A warp's own shared memory, for one use at a time.
union Staging {
  OutputBox boxes[2];
  float patch[kPatchRows * (kPatchColumns + kSumPadding)];
  float bias[256];
};

// With `Boxes`, rows of 16-bit outputs are finished in registers and leave by TMA, where it can store them. What does
// not fit the staging area stays in registers until the next tile's products are under way, so the tensor cores do not
// wait for the stores.
template <int Columns, bool Boxes>
class WarpStore {
 public:
  using Sums = float[Columns / 2];

  // `row` and `column` place the warp within its cluster's tile.
  __device__ WarpStore(const Job& job, const TileMap<OutputBox, 3>& map, Staging& staging, int row, int column)
      : job_(job), map_(map), staging_(staging), row_(row), column_(column) {}

  __device__ bool is_outside(const Work& work) const {
    return work.row + row_ >= work.row_end || work.column + column_ >= work.column_end;
  }

  // Call once for each tile, while its products run.
  __device__ void meanwhile(const Work& work) {
    flush();
    if (job_.keeps_sums || work.slot >= 0 || is_outside(work)) return;
    if (job_.epilogue.c.data != nullptr) prefetch_c(work);
    if constexpr (Boxes) {
      if (job_.epilogue.bias.data != nullptr) fetch_bias(work);
    }
  }

  __device__ void store(Sums& sums, const Work& work) {
    if (is_outside(work)) return;
    wait_for_staging();
    if constexpr (Boxes) {
      if (job_.output != Output::kElements && work.slot < 0) return store_boxes(sums, work);
    }
    store_patches(sums, work);
  }

  __device__ void close() {
    flush();
    wait_for_staging();
  }

 private:
  static constexpr int kBoxes = Columns / 64;
  static constexpr int kStagedBoxes = std::min(kBoxes, 2);
  static constexpr int kHeldBoxes = Boxes ? kBoxes - kStagedBoxes : 0;

  __device__ static int lane() { return static_cast<int>(threadIdx.x % 32); }
  // The lane's line of the fragment that holds 16 columns of the staged boxes.
  __device__ uint16_t* line_of(int fragment) const {
    return &staging_.boxes[fragment / 4](lane() % 16, fragment % 4 * 16 + lane() / 16 * 8);
  }

  __device__ void wait_for_staging() const {
    if constexpr (Boxes) wait_until_tiles_read();
    __syncwarp();
  }

  __device__ void store_patches(const Sums& sums, const Work& work) {
    constexpr int kPitch = kPatchColumns + kSumPadding;
    // Rolled, for one copy of the epilogue; the inner test keeps the indices of registers constant.
#pragma unroll 1
    for (int column = 0; column < Columns; column += kPatchColumns) {
#pragma unroll
      for (int first = 0; first < Columns; first += kPatchColumns) {
        if (first != column) continue;
#pragma unroll
        for (int i = 0; i < kPatchColumns; i += 8) spread_fragment<kPitch>(staging_.patch + i, sums + (first + i) / 2);
      }
      __syncwarp();
      store_patch<kPitch>(job_, work, staging_.patch, row_, column_ + column);
      __syncwarp();
    }
  }

  __device__ void apply_epilogue(Sums& sums, const Work& work) {
    const Epilogue& epilogue = job_.epilogue;
    if (epilogue.alpha != 1) {
#pragma unroll
      for (float& sum : sums) sum *= epilogue.alpha;
    }
    if (epilogue.c.data != nullptr) add_c(sums, work);
    if (epilogue.bias.data != nullptr) add_bias(sums);
    activate(sums, epilogue.activation);
  }

  __device__ void store_boxes(Sums& sums, const Work& work) {
    if (!job_.keeps_sums) apply_epilogue(sums, work);  // One jump, where each could miss the instruction cache.
    origin_[0] = work.column + column_;
    origin_[1] = work.row + row_;
    origin_[2] = work.batch;
    row_end_ = work.row_end;
    job_.epilogue.d.dtype == Dtype::kBf16 ? narrow<Dtype::kBf16>(sums) : narrow<Dtype::kF16>(sums);
    send(kStagedBoxes);
    holding_ = kHeldBoxes > 0;
  }

  template <Dtype Type>
  __device__ void narrow(const Sums& sums) {
#pragma unroll
    for (int fragment = 0; fragment < 4 * kBoxes; ++fragment) {
      Fragment packed;
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        packed[i] = pack_pair<Type>(sums[8 * fragment + 2 * i], sums[8 * fragment + 2 * i + 1]);
        if (fragment >= 4 * kStagedBoxes) held_[fragment - 4 * kStagedBoxes][i] = packed[i];
      }
      if (fragment < 4 * kStagedBoxes) store_fragment(line_of(fragment), packed);
    }
  }

  // TMA knows nothing of where a group ends, and would write past a row that ends between two 16-byte boundaries.
  __device__ void send(int boxes) {
    const Schedule& schedule = job_.schedule;
    const int columns = boxes * static_cast<int>(OutputBox::kColumns);
    const bool by_tma = job_.output == Output::kAlignedRows &&
                        (origin_[1] + kPatchRows <= row_end_ || row_end_ == schedule.m) &&
                        (origin_[0] + columns <= schedule.n || schedule.n % 8 == 0);
    fence_tile_writes();
    __syncwarp();
    if (!by_tma) {
      copy_rows(min(columns, schedule.n - origin_[0]));
    } else if (lane() == 0) {
#pragma unroll
      for (int box = 0; box < boxes; ++box) {
        store_tile(staging_.boxes[box], map_, {origin_[0] + 64 * box, origin_[1], origin_[2]});
      }
    }
    origin_[0] += columns;
  }

  // Each half of the warp takes a row, and writes it in aligned vectors with single elements at either end.
  __device__ void copy_rows(int columns) const {
    const Matrix& d = job_.epilogue.d;
    const int place = lane() % 16;
    const int rows = min(row_end_ - origin_[1], kPatchRows);
    auto* to = static_cast<uint16_t*>(d.data) + d.offset(origin_[2], origin_[1] + lane() / 16, origin_[0]);
#pragma unroll 2
    for (int row = lane() / 16; row < rows; row += 2, to += 2 * d.row_stride) {
      const auto staged = [&](unsigned column) { return &staging_.boxes[column / 64 % 2](row, column % 64); };
      const auto vector = [&](int index) { return *reinterpret_cast<const uint4*>(staged(8 * index)); };
      const auto head = static_cast<int>(-reinterpret_cast<uintptr_t>(to) % 16 / 2);
      const int tail = head + (max(columns - head, 0) & ~7);
      const int single = place < 8 ? place : tail + place - 8;
      if (head + 8 * place < tail) {
        *reinterpret_cast<uint4*>(to + head + 8 * place) = realign(vector(place), vector(place + 1), 2 * head);
      }
      if (single < columns && (place >= 8 || place < head)) to[single] = *staged(single);
    }
  }

  __device__ void flush() {
    if (kHeldBoxes == 0 || !holding_) return;
    holding_ = false;
    wait_for_staging();
#pragma unroll
    for (int fragment = 0; fragment < 4 * kHeldBoxes; ++fragment) store_fragment(line_of(fragment), held_[fragment]);
    send(kHeldBoxes);
  }

  __device__ void prefetch_c(const Work& work) const {
    const Matrix& c = job_.epilogue.c;
    const int row = work.row + row_ + lane() / 2;
    const int bytes = c.dtype == Dtype::kF32 ? 4 : 2;
    const int end = std::min(work.column + column_ + Columns, work.column_end);
    if (c.column_stride != 1 || row >= work.row_end) return;
#pragma unroll 1
    for (int column = work.column + column_ + lane() % 2 * 128 / bytes; column < end; column += 256 / bytes) {
      prefetch_to_l2(static_cast<char*>(c.data) + c.offset(work.batch, row, column) * bytes);
    }
  }

  __device__ void add_c(Sums& sums, const Work& work) {
    const Matrix& c = job_.epilogue.c;
    const auto* elements = static_cast<const uint16_t*>(c.data);
#pragma unroll
    for (int first = 0; first < kBoxes; first += kStagedBoxes) {
      const int boxes = std::min(kBoxes - first, 2);
#pragma unroll 1
      for (int i = 0; i < 4 * boxes; ++i) {
        const int row = i % 4 * 4 + lane() / 8;
        const int column = work.column + column_ + (first + i / 4) * 64 + lane() % 8 * 8;
        if (work.row + row_ + row < work.row_end && column < work.column_end) {
          copy_async<16>(&staging_.boxes[i / 4](row, lane() % 8 * 8),
                         elements + c.offset(work.batch, work.row + row_ + row, column),
                         2 * min(work.column_end - column, 8));
        }
      }
      commit_copies();
      wait_for_copies();
      __syncwarp();
#pragma unroll
      for (int fragment = 0; fragment < 4 * boxes; ++fragment) {
        Fragment packed;
        load_fragment(packed, line_of(fragment));
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const float2 pair = unpack_pair(c.dtype, packed[i]);
          float* sum = sums + 32 * first + 8 * fragment + 2 * i;
          sum[0] = fmaf(job_.epilogue.beta, pair.x, sum[0]);
          sum[1] = fmaf(job_.epilogue.beta, pair.y, sum[1]);
        }
      }
      __syncwarp();
    }
  }

  // In a swapped product the bias runs down the rows, and a lane needs it for its two.
  __device__ bool bias_is_by_row() const { return job_.epilogue.bias.column_stride == 0; }

  __device__ void fetch_bias(const Work& work) {
    const int row = work.row + row_ + lane() / 4;
    const int column = work.column + column_ + lane();
    const Run run = bias_is_by_row() ? Run{row, 0, 8, 0, (work.row_end - row + 7) >> 3}
                                     : Run{0, column, 0, 32, (work.column_end - column + 31) >> 5};
#pragma unroll
    for (float& value : bias_) value = 0;
    run.add_to(bias_, 1, job_.epilogue.bias, work.b_index);
  }

  __device__ void add_bias(Sums& sums) {
    if (bias_is_by_row()) {
#pragma unroll
      for (int i = 0; i < Columns / 2; ++i) sums[i] += bias_[i / 2 % 2];
      return;
    }
#pragma unroll
    for (int i = 0; i < Columns / 32; ++i) staging_.bias[32 * i + lane()] = bias_[i];
    __syncwarp();
#pragma unroll
    for (int i = 0; i < Columns / 2; i += 2) {
      const float2 pair = *reinterpret_cast<const float2*>(&staging_.bias[i / 4 * 8 + lane() % 4 * 2]);
      sums[i] += pair.x;
      sums[i + 1] += pair.y;
    }
    __syncwarp();
  }

  const Job& job_;
  const TileMap<OutputBox, 3>& map_;
  Staging& staging_;
  int row_;
  int column_;
  int32_t origin_[3]{};  // Of the next box to send.
  int row_end_ = 0;
  bool holding_ = false;
  Fragment held_[std::max(4 * kHeldBoxes, 1)]{};
  float bias_[Columns / 32]{};
};

}  // namespace gpuprim::gemm
