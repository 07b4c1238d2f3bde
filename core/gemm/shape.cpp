#include "gemm/shape.hpp"

#include <utility>

namespace gpuprim::gemm {
namespace {

Layout layout_of(const Matrix& matrix, int64_t count, int64_t rows, int64_t columns) {
  if (has_aligned_rows(matrix, count, rows, columns)) return {true, true};
  if (has_aligned_rows(matrix.transposed(), count, columns, rows)) return {false, true};
  return {rows == 1 || (columns > 1 && matrix.column_stride <= matrix.row_stride), false};
}

}  // namespace

bool has_aligned_rows(const Matrix& matrix, int64_t count, int64_t rows, int64_t columns) {
  const auto steps_evenly = [&](int64_t stride) {
    const int64_t bytes = stride * size_of(matrix.dtype);
    return stride >= columns && bytes % 16 == 0 && bytes < int64_t{1} << 40;
  };
  return reinterpret_cast<uintptr_t>(matrix.data) % 16 == 0 && (columns <= 1 || matrix.column_stride == 1) &&
         (rows <= 1 || steps_evenly(matrix.row_stride)) && (count <= 1 || steps_evenly(matrix.batch_stride));
}

bool has_aligned_output(const Problem& problem) {
  const auto aligned = [&](const Matrix& matrix) {
    const int64_t count = matrix.batch_stride == 0 ? 1 : problem.size.batch;
    return matrix.dtype == problem.epilogue.d.dtype && has_aligned_rows(matrix, count, problem.size.m, problem.size.n);
  };
  const Epilogue& epilogue = problem.epilogue;
  return size_of(epilogue.d.dtype) == 2 && aligned(epilogue.d) && (epilogue.c.data == nullptr || aligned(epilogue.c));
}

Shape Shape::of(const Problem& problem) {
  const auto& [batch, m, n, k] = problem.size;
  Shape shape{
      .size = problem.size,
      .groups = problem.rows.groups,
      .a_count = problem.a_count(),
      .b_count = problem.b_count(),
      .a = layout_of(problem.a, problem.a_count(), m, k),
      .b = layout_of(problem.b, problem.b_count(), n, k),
      .d = layout_of(problem.epilogue.d, batch, m, n),
      .f32 = problem.a.dtype == Dtype::kF32,
      .rows_on_device = !problem.rows.known_on_host(),
      .output_bytes = size_of(problem.epilogue.d.dtype),
  };
  // A group starts at any row, which in a column-major A is not on 16 bytes.
  if (problem.rows.offsets != nullptr && !shape.a.row_major) shape.a = {true, false};
  return shape;
}

Shape Shape::transposed() const {
  Shape other = *this;
  std::swap(other.size.m, other.size.n);
  std::swap(other.a_count, other.b_count);
  std::swap(other.a, other.b);
  other.d.row_major = !d.row_major;
  return other;
}

}  // namespace gpuprim::gemm
