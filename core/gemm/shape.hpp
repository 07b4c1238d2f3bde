// All that a plan may know about a problem: no addresses, so that plans can be reused.
#pragma once

#include "gemm/problem.hpp"

namespace gpuprim::gemm {

// How a matrix lies in memory.
struct Layout {
  bool row_major = true;   // For an operand: K is the axis with the smaller stride.
  bool aligned = true;     // That axis is contiguous and every line of it starts on 16 bytes, as TMA needs.
  bool contiguous = true;  // Wherever the lines start.

  bool operator==(const Layout&) const = default;
};

// `count` is how many matrices there are.
bool has_aligned_rows(const Matrix& matrix, int64_t count, int64_t rows, int64_t columns);

// How the wgmma kernels can write D. Rows are of adjacent 16-bit elements, with no C or an aligned one of that type.
enum class Output : uint8_t { kElements, kRows, kAlignedRows };
Output output_of(const Problem& problem);

struct Shape {
  Extent size;
  int64_t groups = 1;
  int64_t a_count = 1;
  int64_t b_count = 1;
  Layout a;
  Layout b;
  Layout d;
  bool f32 = false;
  bool rows_on_device = false;
  int output_bytes = 2;

  static Shape of(const Problem& problem);
  bool operator==(const Shape&) const = default;
  Shape transposed() const;
};

}  // namespace gpuprim::gemm
