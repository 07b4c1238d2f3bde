// A checked product. All validation happens here, once, for both back ends.
#pragma once

#include "gemm/matrix.hpp"
#include "gemm/row_groups.hpp"
#include "runtime/queue.hpp"

namespace gpuprim::gemm {

struct Extent {
  int64_t batch = 1;
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;

  bool operator==(const Extent&) const = default;
};

struct Problem {
  Extent size;  // K is 0 when alpha is, so that A and B are never read.
  Matrix a;     // M x K.
  Matrix b;     // N x K, so that the operands are alike. Its batch index is the group, where there are groups.
  Epilogue epilogue;
  RowGroups rows;
  int64_t first_row = 0;  // Where a slab of a larger problem starts, in the terms of `rows`.

  bool empty() const { return size.batch == 0 || size.m == 0 || size.n == 0 || rows.groups == 0; }
  // How many different matrices each operand has.
  int64_t a_count() const { return a.batch_stride == 0 ? 1 : size.batch; }
  int64_t b_count() const { return b.batch_stride == 0 ? 1 : size.batch * rows.groups; }
  // The same work as B' * A' = D'. Only for rows that are known on the host.
  Problem transposed() const;
};

Problem describe(Queue& queue, const gpuprim_gemm_args& args);

}  // namespace gpuprim::gemm
