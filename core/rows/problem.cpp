#include "rows/problem.hpp"

#include <algorithm>

#include "runtime/error.hpp"
#include "runtime/overlap.hpp"

namespace gpuprim::rows {
namespace {

void require_contiguous_rows(const Tensor& tensor) {
  int64_t elements = 1;
  for (int axis = tensor.rank - 1; axis > 0; --axis) {
    require(tensor.empty() || tensor.shape[axis] == 1 || tensor.strides[axis] == elements, tensor,
            " has rows that are not contiguous; only the leading stride is free, so use gpuprim_tile_copy first");
    elements *= tensor.shape[axis];
  }
}

template <class Args>
Problem check(const Args& args, Operation operation) {
  Problem problem{operation, Tensor::required("table", args.table), Tensor::required("rows", args.rows),
                  Tensor::required("indices", args.indices), Tensor::optional("length", args.length)};
  const Tensor& table = problem.table;
  const Tensor& rows = problem.rows;
  const Tensor& indices = problem.indices;
  indices.require_rank(1);
  indices.require_dtype({Dtype::kI32, Dtype::kI64, Dtype::kU32, Dtype::kU64});
  require(table.rank > 0, "table.rank is 0; it needs a leading axis to index");
  rows.require_rank(table.rank);
  rows.require_dtype({table.dtype});
  require(rows.shape[0] == indices.shape[0], rows, " must have one row for each of ", indices);
  require(std::equal(&rows.shape[1], &rows.shape[0] + rows.rank, &table.shape[1]), rows, " and ", table,
          " must have the same shape after the leading axis");
  require_contiguous_rows(table);
  require_contiguous_rows(rows);
  problem.row_bytes = rows.empty() ? 0 : rows.elements / rows.shape[0] * size_of(rows.dtype);
  problem.length = Length::of(problem.length_tensor, indices.shape[0]);
  require_separate_output(problem.destination(), {problem.source(), indices, problem.length_tensor});
  return problem;
}

}  // namespace

Problem Problem::checked(const gpuprim_gather_args& args) {
  require_known_flags("args", args.flags, 0);
  return check(args, Operation::kGather);
}

Problem Problem::checked(const gpuprim_scatter_args& args) {
  require_known_flags("args", args.flags, GPUPRIM_SCATTER_UNIQUE);
  return check(args, args.flags == GPUPRIM_SCATTER_UNIQUE ? Operation::kScatterUnique : Operation::kScatterLastWins);
}

}  // namespace gpuprim::rows
