#include "gemm/shape.hpp"

#include <utility>

namespace gpuprim::gemm {
namespace {

Layout layout_of(const Matrix& matrix, int64_t count, int64_t rows, int64_t columns) {
  if (has_aligned_rows(matrix, count, rows, columns)) return {true, true};
  if (has_aligned_rows(matrix.transposed(), count, columns, rows)) return {false, true};
  const bool row_major = rows == 1 || (columns > 1 && matrix.column_stride <= matrix.row_stride);
  return {row_major, false, row_major ? columns <= 1 || matrix.column_stride == 1 : matrix.row_stride == 1};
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

Output output_of(const Problem& problem) {
  const auto aligned = [&](const Matrix& matrix) {
    return has_aligned_rows(matrix, matrix.batch_stride == 0 ? 1 : problem.size.batch, problem.size.m, problem.size.n);
  };
  const Matrix& c = problem.epilogue.c;
  const Matrix& d = problem.epilogue.d;
  if (size_of(d.dtype) != 2 || d.column_stride != 1) return Output::kElements;
  if (c.data != nullptr && (c.dtype != d.dtype || !aligned(c))) return Output::kElements;
  return aligned(d) ? Output::kAlignedRows : Output::kRows;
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
  if (problem.rows.offsets != nullptr && !shape.a.row_major) shape.a = {true, false, false};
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
