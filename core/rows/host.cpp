#include <algorithm>
#include <cstddef>
#include <cstring>

#include "rows/problem.hpp"

namespace gpuprim::rows {
namespace {

int64_t index_at(const Tensor& indices, int64_t position) {
  const int64_t offset = position * indices.strides[0];
  switch (indices.dtype) {
    case Dtype::kI32:
      return indices.data<int32_t>()[offset];
    case Dtype::kU32:
      return indices.data<uint32_t>()[offset];
    case Dtype::kU64:
      return static_cast<int64_t>(std::min<uint64_t>(indices.data<uint64_t>()[offset], INT64_MAX));
    default:
      return indices.data<int64_t>()[offset];
  }
}

std::byte* row_of(const Tensor& tensor, int64_t row) { return tensor.data<std::byte>() + row * leading_stride(tensor); }

}  // namespace

void run_on_host(const Problem& problem, FaultWord faults) {
  if (problem.rows.empty()) return;
  const int64_t length = problem.length.read(faults);
  for (int64_t position = 0; position < length; ++position) {
    const int64_t index = index_at(problem.indices, position);
    if (index < 0) continue;
    if (index >= problem.table.shape[0]) {
      faults.raise(Fault::kIndexOutOfRange, index);
    } else if (problem.gathers()) {
      std::memcpy(row_of(problem.rows, position), row_of(problem.table, index), problem.row_bytes);
    } else {
      std::memcpy(row_of(problem.table, index), row_of(problem.rows, position), problem.row_bytes);
    }
  }
}

}  // namespace gpuprim::rows
