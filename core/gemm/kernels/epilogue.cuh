// From sums to D, at any type, strides and alignment.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "gemm/kernels/launch.hpp"

namespace gpuprim::gemm {

// The library's versions of these two spend most of their instructions on subnormals, which do not matter here.
__device__ inline float exponential(float x) {
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(x) : "f"(x * 1.4426950408889634F));
  return x;
}

__device__ inline float reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

// By formula 7.1.26 of Abramowitz and Stegun, within 1e-7, in a third of erff's instructions.
__device__ inline float normal_cdf(float x) {
  const float t = reciprocal(1 + 0.3275911F * 0.70710678F * fabsf(x));
  const float series =
      t * (0.254829592F + t * (-0.284496736F + t * (1.421413741F + t * (-1.453152027F + t * 1.061405429F))));
  const float tail = 0.5F * series * exponential(-0.5F * x * x);
  return x < 0 ? tail : 1 - tail;
}

template <int Count>
__device__ void activate(float (&values)[Count], Activation activation) {
  if (activation == Activation::kNone) return;
  if (activation == Activation::kRelu) {
#pragma unroll
    for (float& x : values) x = x < 0 ? 0 : x;  // Unlike fmaxf, this keeps a NaN.
  } else if (activation == Activation::kSilu) {
#pragma unroll
    for (float& x : values) x *= reciprocal(1 + exponential(-x));
  } else {
#pragma unroll
    for (float& x : values) x *= normal_cdf(x);
  }
}

// Calls visit(T*) with the address of one element of a matrix.
template <class Visit>
__device__ void with_element(const Matrix& matrix, int batch, int row, int column, Visit visit) {
  const int64_t offset = matrix.offset(batch, row, column);
  if (matrix.dtype == Dtype::kBf16) {
    visit(static_cast<__nv_bfloat16*>(matrix.data) + offset);
  } else if (matrix.dtype == Dtype::kF16) {
    visit(static_cast<__half*>(matrix.data) + offset);
  } else {
    visit(static_cast<float*>(matrix.data) + offset);
  }
}

// Evenly spaced elements along a row or a column. Those from `count` on do not exist.
struct Run {
  int row;
  int column;
  int row_step;
  int column_step;
  int count;

  __device__ int64_t stride(const Matrix& matrix) const { return matrix.offset(0, row_step, column_step); }

  // All loads are issued before the first is used.
  template <int Count>
  __device__ void add_to(float (&values)[Count], float factor, const Matrix& matrix, int batch) const {
    with_element(matrix, batch, row, column, [&, step = stride(matrix)]<class T>(const T* element) {
      T loaded[Count]{};
#pragma unroll
      for (int i = 0; i < Count; ++i, element += step) {
        if (i < count) loaded[i] = *element;
      }
#pragma unroll
      for (int i = 0; i < Count; ++i) values[i] = fmaf(factor, static_cast<float>(loaded[i]), values[i]);
    });
  }

  template <int Count>
  __device__ void store(const float (&values)[Count], const Matrix& matrix, int batch) const {
    with_element(matrix, batch, row, column, [&, step = stride(matrix)]<class T>(T* element) {
#pragma unroll
      for (int i = 0; i < Count; ++i, element += step) {
        if (i < count) *element = static_cast<T>(values[i]);
      }
    });
  }
};

template <int Count>
__device__ void finish(float (&sums)[Count], const Epilogue& epilogue, const Work& work, const Run& run) {
#pragma unroll
  for (float& sum : sums) sum *= epilogue.alpha;
  if (epilogue.c.data != nullptr) run.add_to(sums, epilogue.beta, epilogue.c, work.batch);
  if (epilogue.bias.data != nullptr) run.add_to(sums, 1, epilogue.bias, work.b_index);
  activate(sums, epilogue.activation);
  run.store(sums, epilogue.d, work.batch);
}

// The unit in which a warp writes sums from shared memory, with its lanes along whichever axis of D is denser.
inline constexpr int kPatchRows = 16;
inline constexpr int kPatchColumns = 32;
// Added to the width of a tile of sums, so that tensor-core fragments are written without bank conflicts.
inline constexpr int kSumPadding = 8;

// To f32 rows. Those that start on 16 bytes are written in vectors.
template <int Pitch>
__device__ void copy_patch(float* to, int64_t row_stride, const float* patch, int rows) {
  const auto lane = static_cast<int>(threadIdx.x % 32);
  const auto copy = [&]<class Word>(Word) {
    constexpr int kWidth = sizeof(Word) / 4;
    const int first = lane * kWidth / kPatchColumns;
    patch += first * Pitch + lane * kWidth % kPatchColumns;
    to += first * row_stride + lane * kWidth % kPatchColumns;
    Word words[kPatchRows / kWidth];
#pragma unroll
    for (int row = 0; row < kPatchRows; row += kWidth)
      words[row / kWidth] = *reinterpret_cast<const Word*>(patch + row * Pitch);
#pragma unroll
    for (int row = 0; row < kPatchRows; row += kWidth, to += kWidth * row_stride) {
      if (row < rows - first) *reinterpret_cast<Word*>(to) = words[row / kWidth];
    }
  };
  (reinterpret_cast<uintptr_t>(to) / sizeof(float) | row_stride) % 4 == 0 ? copy(float4{}) : copy(float{});
}

// `row` and `column` place the patch within the work's tile.
template <int Pitch>
__device__ void store_patch(const Job& job, const Work& work, const float* patch, int row, int column) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  const int rows = work.row_end - work.row - row;
  const int columns = work.column_end - work.column - column;
  if (rows <= 0 || columns <= 0) return;

  const Epilogue& epilogue = job.epilogue;
  const Matrix& d = epilogue.d;
  if (work.slot >= 0) {
    const TileShape tile = job.schedule.tile;
    return copy_patch<Pitch>(job.partials + (int64_t{work.slot} * tile.m + row) * tile.n + column, tile.n, patch, rows);
  }
  if (job.stores_plain_sums && columns >= kPatchColumns) {
    float* corner = static_cast<float*>(d.data) + d.offset(work.batch, work.row + row, work.column + column);
    return copy_patch<Pitch>(corner, d.row_stride, patch, rows);
  }

  Run run = d.column_stride <= d.row_stride
                ? Run{0, lane, 1, 0, lane < columns ? rows : 0}
                : Run{lane % 16, lane / 16, 0, 2, lane % 16 < rows ? (columns + 1 - lane / 16) / 2 : 0};
  float sums[kPatchRows];
#pragma unroll
  for (int i = 0; i < kPatchRows; ++i) {
    sums[i] = patch[run.row * Pitch + run.column + i * (run.row_step * Pitch + run.column_step)];
  }
  run.row += work.row + row;
  run.column += work.column + column;
  finish(sums, epilogue, work, run);
}

// The whole block writes a tile of sums from shared memory.
template <TileShape Tile>
__device__ void store_sums(const Job& job, const Work& work, const float* sums) {
  constexpr int kPitch = Tile.n + kSumPadding;
  constexpr int kAcross = Tile.n / kPatchColumns;
#pragma unroll 1
  for (unsigned patch = threadIdx.x / 32; patch < ceil_div(Tile.m, kPatchRows) * kAcross; patch += blockDim.x / 32) {
    const int row = static_cast<int>(patch / kAcross * kPatchRows);
    const int column = static_cast<int>(patch % kAcross * kPatchColumns);
    store_patch<kPitch>(job, work, sums + row * kPitch + column, row, column);
  }
}

// Writes one warp's 16 x 8 tensor-core fragment to a tile of sums.
template <int Pitch>
__device__ void spread_fragment(float* corner, const float* fragment) {
  float* pair = corner + threadIdx.x % 32 / 4 * Pitch + threadIdx.x % 4 * 2;
  *reinterpret_cast<float2*>(pair) = {fragment[0], fragment[1]};
  *reinterpret_cast<float2*>(pair + 8 * Pitch) = {fragment[2], fragment[3]};
}

}  // namespace gpuprim::gemm
