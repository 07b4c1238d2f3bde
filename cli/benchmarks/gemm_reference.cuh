// What a product's elements should be, in f64, and how far from that f32 arithmetic may land.
#pragma once

#include <cmath>
#include <cstdint>

#include "kit/floats.cuh"

namespace gpuprim::cli::gemm {

struct Position {
  int64_t matrix;  // Of a batch, or of B's groups.
  int64_t row;
  int64_t column;
};

struct Layout {
  explicit Layout(const gpuprim_tensor& tensor)
      : matrix_stride(tensor.rank == 3 ? tensor.strides[0] : 0),
        row_stride(tensor.strides[tensor.rank - 2]),
        column_stride(tensor.strides[tensor.rank - 1]) {}

  [[nodiscard]] __host__ __device__ int64_t offset(Position at) const {
    return (at.matrix * matrix_stride) + (at.row * row_stride) + (at.column * column_stride);
  }

  int64_t matrix_stride;
  int64_t row_stride;
  int64_t column_stride;
};

// An input, recomputed rather than read, so that a call which damages its inputs cannot hide behind them.
struct Input {
  [[nodiscard]] __host__ __device__ double at(Position position) const {
    return round_to(dtype, random.normal(layout.offset(position)));
  }

  Random random;
  Layout layout;
  gpuprim_dtype dtype;
};

// A sum of consecutive terms, and the range that it covered on the way.
struct RunningSum {
  __host__ __device__ void append(const RunningSum& next) {
    lowest = fmin(lowest, sum + next.lowest);
    highest = fmax(highest, sum + next.highest);
    sum += next.sum;
  }

  double sum = 0;
  double lowest = 0;
  double highest = 0;
};

struct Expected {
  double value;
  double tolerance;
};

__host__ __device__ inline double activate(int32_t activation, double x) {
  switch (activation) {
    case GPUPRIM_ACTIVATION_RELU:
      return fmax(x, 0.0);
    case GPUPRIM_ACTIVATION_GELU:
      return 0.5 * x * erfc(-x * 0.7071067811865476);
    case GPUPRIM_ACTIVATION_SILU:
      return x / (1 + exp(-x));
    default:
      return x;
  }
}

struct Reference {
  // Dot products are cut into stretches of this many terms, so that a deep one keeps many threads busy.
  static constexpr int64_t kStretch = 512;

  [[nodiscard]] __host__ __device__ int64_t stretches() const { return (k + kStretch - 1) / kStretch; }

  [[nodiscard]] __host__ __device__ RunningSum stretch_at(Position at, int64_t stretch) const {
    const int64_t b_matrix = offsets == nullptr ? at.matrix : group_of(at.row);
    RunningSum running;
    for (int64_t i = stretch * kStretch; i < k && i < (stretch + 1) * kStretch; ++i) {
      const double term = a.at({at.matrix, at.row, i}) * b.at({b_matrix, i, at.column});
      running.append({term, term, term});
    }
    return running;
  }

  [[nodiscard]] __host__ __device__ Expected finish(Position at, const RunningSum* parts) const {
    RunningSum product;
    for (int64_t stretch = 0; stretch < stretches(); ++stretch) product.append(parts[stretch]);
    const double from_c = beta == 0 ? 0 : beta * c.at(at);
    const double from_bias = has_bias ? round_to(c.dtype, bias.normal(at.column)) : 0;
    const double sum = product.sum + from_c + from_bias;

    // No sum of consecutive terms exceeds the range that the running sum covers. The textbook bound, on the sum of
    // magnitudes, is sqrt(K) times looser, and passes almost anything at large K.
    const double largest_sum = product.highest - product.lowest + fabs(from_c) + fabs(from_bias);
    double error = accumulation_error() * largest_sum;
    if (is_peer) error += 8 * rounding_error(c.dtype, largest_sum);  // cuBLAS may add slices of K in D's type.
    if (activation == GPUPRIM_ACTIVATION_GELU || activation == GPUPRIM_ACTIVATION_SILU) {
      // Their slopes reach 1.13, and cuBLASLt's GELU is the tanh approximation.
      error = (1.13 * error) + rounding_error(c.dtype, fabs(sum)) + ((is_peer ? 1e-3 : 1e-6) * (1 + fabs(sum)));
    }
    const double value = activate(activation, sum);
    return {value, error + rounding_error(c.dtype, fabs(value) + error)};
  }

  // Tensor cores truncate, so each addition may lose 2^-23 the same way. Products of f32 promise f32's own accuracy,
  // whose errors cancel like a random walk. That bound is tight enough to catch TF32.
  [[nodiscard]] __host__ __device__ double accumulation_error() const {
    const auto terms = static_cast<double>(k);
    return a.dtype == GPUPRIM_DTYPE_F32 ? ((8 * sqrt(terms)) + 16) * 0x1p-24 : (terms + 3) * 0x1p-23;
  }

  [[nodiscard]] __host__ __device__ int64_t group_of(int64_t row) const {
    int64_t first = 0;
    for (int64_t end = groups; end - first > 1;) {
      const int64_t middle = (first + end) / 2;
      (offsets[middle] <= row ? first : end) = middle;
    }
    return first;
  }

  Input a;
  Input b;
  Input c;  // Has D's layout and dtype, even when beta is 0.
  Random bias;
  const int32_t* offsets;  // Null without groups.
  int64_t groups;
  int64_t k;
  double beta;
  int32_t activation;
  bool has_bias;
  bool is_peer;
};

// Every element of a small output. Of a large one, random elements, with a sixteenth of them on each edge.
struct Sampling {
  [[nodiscard]] __host__ __device__ Position at(int64_t sample) const {
    if (count == batch * m * n) return {sample / (m * n), sample / n % m, sample % n};
    return {coordinate(batch, sample / 256 % 16, 3 * sample), coordinate(m, sample % 16, (3 * sample) + 1),
            coordinate(n, sample / 16 % 16, (3 * sample) + 2)};
  }

  [[nodiscard]] __host__ __device__ int64_t coordinate(int64_t extent, int64_t turn, int64_t draw) const {
    return turn < 2 ? turn * (extent - 1) : static_cast<int64_t>(random.below(draw, extent));
  }

  Random random;
  int64_t batch;
  int64_t m;
  int64_t n;
  int64_t count;
};

}  // namespace gpuprim::cli::gemm
