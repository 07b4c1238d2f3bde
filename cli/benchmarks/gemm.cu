#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "kit/benchmark.hpp"
#include "kit/floats.cuh"
#include "kit/text.hpp"

#pragma weak gpuprim_gemm  // Until the library defines it.

namespace gpuprim::cli {
namespace {

struct Position {
  int64_t row;
  int64_t column;
};

struct Layout {
  explicit Layout(const gpuprim_tensor& matrix) : row_stride(matrix.strides[0]), column_stride(matrix.strides[1]) {}

  [[nodiscard]] __host__ __device__ int64_t offset(Position at) const {
    return (at.row * row_stride) + (at.column * column_stride);
  }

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

struct Expected {
  double value;
  double tolerance;
};

struct Reference {
  // Each f32 addition loses at most 2^-23 of its result (tensor cores truncate), and no sum of consecutive terms
  // exceeds the range that the running sum covers. The textbook bound, on the sum of magnitudes, is sqrt(K) times
  // looser, and passes almost anything at large K.
  [[nodiscard]] __host__ __device__ Expected at(Position position) const {
    double sum = 0;
    double lowest = 0;
    double highest = 0;
    for (int64_t i = 0; i < k; ++i) {
      sum += a.at({position.row, i}) * b.at({i, position.column});
      lowest = fmin(lowest, sum);
      highest = fmax(highest, sum);
    }
    const double addend = beta == 0 ? 0 : beta * c.at(position);
    const double largest_sum = highest - lowest + fabs(addend);
    const double value = sum + addend;
    const double error = (static_cast<double>(k + 2) * 0x1p-23 * largest_sum) +
                         (narrow_roundings * rounding_error(c.dtype, largest_sum));
    return {value, error + rounding_error(c.dtype, fabs(value) + error)};
  }

  Input a;
  Input b;
  Input c;
  int64_t k;
  double beta;
  int narrow_roundings;  // Room for partial sums that were held in the output's type.
};

// Every element of a small output. Of a large one, random elements, with a sixteenth of them on each edge.
struct Sampling {
  [[nodiscard]] __host__ __device__ Position at(int64_t sample) const {
    if (count == m * n) {
      return {sample / n, sample % n};
    }
    return {coordinate(m, sample % 16, 2 * sample), coordinate(n, sample / 16 % 16, (2 * sample) + 1)};
  }

  [[nodiscard]] __host__ __device__ int64_t coordinate(int64_t extent, int64_t turn, int64_t draw) const {
    return turn < 2 ? turn * (extent - 1) : static_cast<int64_t>(random.below(draw, extent));
  }

  Random random;
  int64_t m;
  int64_t n;
  int64_t count;
};

std::optional<std::string> check_all_written(Device& device, Floats d, int64_t elements) {
  const auto offset = find_first(device, elements, [=] __host__ __device__(int64_t at) { return isnan(d.load(at)); });
  if (!offset) {
    return std::nullopt;
  }
  return "the element at offset " + std::to_string(*offset) + " of D is NaN, or was never written";
}

std::optional<std::string> check_samples(Device& device, Floats d, Reference reference, Sampling sampling) {
  const auto sample = find_first(device, sampling.count, [=] __host__ __device__(int64_t index) {
    const Position position = sampling.at(index);
    const Expected expected = reference.at(position);
    return !(fabs(d.load(reference.c.layout.offset(position)) - expected.value) <= expected.tolerance);
  });
  if (!sample) {
    return std::nullopt;
  }
  const Position position = sampling.at(*sample);
  const Expected expected = reference.at(position);
  return "D[" + std::to_string(position.row) + "][" + std::to_string(position.column) + "] is " +
         with_decimals(read_element(device, d, reference.c.layout.offset(position)), 6) + ", not " +
         with_decimals(expected.value, 6) + " +- " + with_decimals(expected.tolerance, 6);
}

gpuprim_dtype output_dtype(const Point& point) {
  return dtype_named(point.choice(point.is("out", "same") ? "dtype" : "out"));
}

gpuprim_tensor allocate_matrix(Device& device, gpuprim_dtype dtype, int64_t rows, int64_t columns, bool row_major) {
  gpuprim_tensor matrix = device.allocate_tensor(dtype, {rows, columns});
  matrix.flags = GPUPRIM_TENSOR_STRIDED;
  matrix.strides[0] = row_major ? columns : 1;
  matrix.strides[1] = row_major ? 1 : rows;
  return matrix;
}

class GemmWorkload final : public Workload {
 public:
  GemmWorkload(Device& device, const Point& point, uint64_t seed)
      : device_(&device), a_(seed, 0), b_(seed, 1), c_(seed, 2), samples_(seed, 3) {
    const int64_t m = point.integer("m");
    const int64_t n = point.integer("n");
    const int64_t k = point.integer("k");
    const gpuprim_dtype dtype = dtype_named(point.choice("dtype"));
    args_.struct_size = sizeof(args_);
    args_.beta = static_cast<float>(point.real("beta"));
    args_.a = allocate_matrix(device, dtype, m, k, point.is("a", "row"));
    args_.b = allocate_matrix(device, dtype, k, n, point.is("b", "row"));
    args_.d = allocate_matrix(device, output_dtype(point), m, n, point.is("d", "row"));
    fill_normal(device, args_.a, a_);
    fill_normal(device, args_.b, b_);
    if (args_.beta != 0) {
      // Apart from D, so that every replay gives the same result.
      args_.c = allocate_matrix(device, args_.d.dtype, m, n, point.is("d", "row"));
      fill_normal(device, args_.c, c_);
    }
  }

  void run() override { call(gpuprim_gemm, device_->queue(), &args_); }

  [[nodiscard]] const void* args() const override { return &args_; }

  void poison() override { device_->poison(args_.d); }

  std::optional<std::string> verify(Author author) override {
    const int64_t m = args_.d.shape[0];
    const int64_t n = args_.d.shape[1];
    const int64_t k = args_.a.shape[1];
    if (auto mistake = check_all_written(*device_, Floats(args_.d), m * n)) {
      return mistake;
    }
    const Reference reference{
        .a = {a_, Layout(args_.a), args_.a.dtype},
        .b = {b_, Layout(args_.b), args_.b.dtype},
        .c = {c_, Layout(args_.d), args_.d.dtype},
        .k = k,
        .beta = args_.beta,
        // By default cuBLAS may add the slices of a split K in the output's type.
        .narrow_roundings = author == Author::kPeer ? 8 : 0,
    };
    const int64_t affordable_terms = int64_t{1} << (device_->is_host() ? 22 : 28);
    const int64_t count = std::min(m * n, std::max<int64_t>(affordable_terms / k, 1024));
    return check_samples(*device_, Floats(args_.d), reference, {samples_, m, n, count});
  }

 private:
  Device* device_;
  Random a_;
  Random b_;
  Random c_;
  Random samples_;
  gpuprim_gemm_args args_{};
};

Cost gemm_cost(const Point& point) {
  const auto m = static_cast<double>(point.integer("m"));
  const auto n = static_cast<double>(point.integer("n"));
  const auto k = static_cast<double>(point.integer("k"));
  const double input_bytes = (m + n) * k * gpuprim_dtype_size(dtype_named(point.choice("dtype")));
  const double output_bytes = m * n * gpuprim_dtype_size(output_dtype(point));
  return {.bytes = input_bytes + (output_bytes * (point.real("beta") == 0 ? 1 : 2)), .flops = 2 * m * n * k};
}

Benchmark describe_gemm() {
  return {
      .name = "gemm",
      .description = "D = A * B + beta * C",
      .axes = {integer_axis("m", "Rows of A and D", 4096, 1, INT32_MAX),
               integer_axis("n", "Columns of B and D", 4096, 1, INT32_MAX),
               integer_axis("k", "Columns of A and rows of B", 4096, 1, INT32_MAX),
               choice_axis("dtype", "Type of A and B", {"bf16", "f16"}),
               choice_axis("out", "Type of C and D", {"same", "bf16", "f16", "f32"}),
               choice_axis("a", "Layout of A", {"row", "col"}), choice_axis("b", "Layout of B", {"col", "row"}),
               choice_axis("d", "Layout of C and D", {"row", "col"}),
               // Larger factors would overflow an f16 output.
               real_axis("beta", "Factor of C", 0, -1000, 1000)},
      .cost = gemm_cost,
      .prepare = make_workload<GemmWorkload>,
  };
}

const bool kRegistered = register_benchmark(describe_gemm);

}  // namespace
}  // namespace gpuprim::cli
